#pragma once

#include "matrix_free/space.h"

namespace fela::matrix_free
{
/// A coefficient in the order and precision in which the kernels of one space read it.
template <typename Number>
struct StoredCoefficient
{
  /// Throws InvalidInput if it does not fit the space, or is not finite.
  static StoredCoefficient of(const Physics::Coefficient &given, const Space &space);

  /// For another space on the same cells or on their parents. Each value is a mean of those near it, so
  /// bounds that hold for all values still hold.
  StoredCoefficient<float> averaged(const Space &from, const Space &to) const;

  CoefficientView<Number> view(int dim) const
  {
    return {constant, n_1d == 0 ? nullptr : values.data(), power(n_1d, dim), n_1d > 1 ? 1 : 0};
  }

  Number constant = 0;
  int n_1d = 0; ///< Values along each axis of a cell: none for a constant, one, or one for each point.
  Buffer<Number> values = {};
};
} // namespace fela::matrix_free
