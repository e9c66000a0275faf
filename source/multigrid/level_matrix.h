#pragma once

#include "multigrid/row_facts.h"

#include <fela/lac/product_matrix.h>
#include <fela/multigrid/cycle.h>

#include <cmath>

/// Turns the set-up's matrices into the scaled operators that the cycle applies.
namespace fela::multigrid
{
/// A factor for each row or column, made from a level's scale. Right-hand sides take the scale with its sign,
/// and unknowns without.
struct Scaling
{
  const double *scale;
  bool is_signed;
  bool is_inverse;

  FELA_HOST_DEVICE double operator()(Index i) const { return of(scale[i]); }
  FELA_HOST_DEVICE double of(double s) const
  {
    s = is_signed ? s : std::abs(s);
    return is_inverse && s != 0 ? 1 / s : s;
  }
};

inline Scaling of_right_side(const Buffer<double> &scale, bool is_inverse = false)
{
  return {scale.data(), true, is_inverse};
}

inline Scaling of_unknowns(const Buffer<double> &scale, bool is_inverse = false)
{
  return {scale.data(), false, is_inverse};
}

/// rows(i) A[i][j] columns(j), with the pattern of A. It treats ghosts like any other rows and columns.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator(const BlockCsr &A, Scaling rows,
                                                             Scaling columns);

/// A rank's rows of a level's matrix, with a layout for products.
struct SquareMatrix
{
  std::shared_ptr<const ProductLayout> layout;
  const double *values; ///< In the order of the layout's pattern.
  Nodes nodes;
  int block_size;
};

/// The scaled matrix, which fetches its own ghosts.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator(const SquareMatrix &A,
                                                             const Buffer<double> &scale);

/// The same in half precision. What rounding takes from a row's sum is put back on its diagonal, so
/// that smooth vectors keep their low energy.
std::unique_ptr<const LevelOperator<float>>
half_precision_operator(const SquareMatrix &A, const Buffer<double> &scale, const Buffer<double> &row_sums);

/// Compares the rounded and the exact matrix on the constant vector, which is 1 / |scale| in scaled unknowns.
struct FindLoss
{
  const double *scale;
  const double *row_sums;
  float *loss;

  FELA_HOST_DEVICE void operator()(Index row, double rounded) const
  {
    // More than rounding explains comes from a neighbour that a penalty fixes, whose coupling is rightly
    // lost.
    const auto difference = static_cast<float>((scale[row] * row_sums[row] - rounded) * std::abs(scale[row]));
    loss[row] = std::abs(difference) < 2e-3F ? difference : 0;
  }
};

/// A dense matrix, by rows. It stays in double precision.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> dense_operator(Buffer<double> values, std::size_t n);
} // namespace fela::multigrid
