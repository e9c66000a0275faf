#pragma once

#include "matrix_free/cell_operator.h"

namespace fela::matrix_free
{
/// The diagonal of Cᵀ A C at every local unknown. A constrained row has the magnitude of A's entry, or 1 for
/// zero. Collective.
template <typename Number>
Buffer<Number> compute_diagonal(const CellOperator<Number> &A);

/// Gives the operator its constrained rows, and returns the whole diagonal.
template <typename Number>
Buffer<Number> complete_with_diagonal(CellOperator<Number> &A);
} // namespace fela::matrix_free
