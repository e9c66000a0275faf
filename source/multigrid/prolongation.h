#pragma once

#include "multigrid/near_null_space.h"

namespace fela::multigrid
{
/// Turns a tentative prolongation T into (I - ω D⁻¹ A) T by one damped Jacobi step, and keeps that sparse.
/// For a constant mode A is filtered first; otherwise the result is truncated. Rows of A longer than
/// `longest_row` stay empty. If A is a mirror(), `facts` are those of the original.
BlockCsr smooth_prolongation(const BlockCsr &A, const RowFacts &facts, const Buffer<double> &row_sums,
                             const Tentative &tentative, double damping, Index longest_row);
} // namespace fela::multigrid
