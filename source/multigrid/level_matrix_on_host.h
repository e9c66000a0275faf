#pragma once

#include "multigrid/combine.h"
#include "multigrid/level_matrix.h"

#include <fela/base/half.h>

/// The host's own forms of the operators in level_matrix.h. The asynchronous host takes the GPU's.
namespace fela::multigrid
{
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator_on_host(const BlockCsr &A, Scaling rows,
                                                                     Scaling columns);

/// With one column index for each block, where tiles have one for each value. It takes ghosts like other
/// columns.
std::unique_ptr<const LevelOperator<float>>
half_precision_blocks_on_host(const BlockCsr &A, const Buffer<double> &scale, const Buffer<double> &row_sums);

/// Fills a matrix that has tiles from the values of its CSR pattern.
template <typename Stored>
void fill_scaled_tiles_on_host(ProductMatrix<Stored> &A, const double *values, const Buffer<double> &scale);

/// As multiply_leading(), for a matrix that has tiles, but with the combination in vector instructions too.
template <typename Stored, typename Number>
void multiply_tiles_on_host(const ProductMatrix<Stored> &A, std::size_t n_columns,
                            const Combine<Number> &combine);
} // namespace fela::multigrid
