#pragma once

#include "preconditioners/incomplete/stages.h"

namespace fela::internal
{
/// L D U, with rows and columns numbered by slot.
template <typename Number>
struct IncompleteFactors
{
  CsrMatrix<Number> triangles; ///< L and U in one, with their common unit diagonal.
  Buffer<Number> pivots;       ///< D; 1 in empty slots.
  double shift = 0;
};

/// Gaussian elimination that drops all fill, repeated with a growing diagonal until every pivot is usable.
template <typename Number>
IncompleteFactors<Number> eliminate(const CsrMatrix<Number> &A, const Stages &stages, bool positive_pivots);
} // namespace fela::internal
