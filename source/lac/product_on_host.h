#pragma once

#include <fela/lac/matrix_product.h>

/// The sparse matrix-matrix product for host threads. Each has a table as wide as the product, which no team
/// on a GPU could have, and so need not search. The asynchronous host runs the GPU's kernels instead.
namespace fela::internal
{
/// If no row has more than one entry, as in a tentative prolongation: each row's column, or the number of
/// columns if it has none. Else empty.
Buffer<Index> find_single_columns(const CsrPattern &B);

ProductPattern multiply_patterns_on_host(const CsrPattern &A, const CsrPattern &B, const EntryFilter &filter);

void multiply_values_on_host(const BlockCsr &A, const BlockCsr &B, const EntryFilter &filter, BlockCsr &C);
} // namespace fela::internal
