#pragma once

#include <fela/lac/linear_operator.h>

namespace fela
{
/// A⁻¹, applied by a solve from zero whose NoConvergence passes on to the caller. A ReductionControl suits it
/// best. Unless the solve is nearly exact, a solver that it preconditions should be a flexible one.
template <typename V, typename Solver, typename Preconditioner>
LinearOperator<V> inverse_operator(const LinearOperator<V> &A, Solver &&solver,
                                   Preconditioner &&preconditioner)
{
  internal::require_shape(A.domain(), A.range(), "the domain of an operator to invert");
  const auto held_solver = internal::hold(std::forward<Solver>(solver));
  const auto P = internal::hold_unless_operator<V>(std::forward<Preconditioner>(preconditioner));
  return LinearOperator<V>::overwriting(
      A.range(), A.range(), false, [A, held_solver, P](V &x, const V &b, bool transposed) {
        x = 0;
        if (transposed)
          held_solver->solve(transpose_operator(A), x, b, transpose_operator(linear_operator(A, *P)));
        else
          held_solver->solve(A, x, b, *P);
      });
}

/// Without a preconditioner.
template <typename V, typename Solver>
LinearOperator<V> inverse_operator(const LinearOperator<V> &A, Solver &&solver)
{
  return inverse_operator(A, std::forward<Solver>(solver), identity_operator(A));
}

/// @name Elimination of x from the system (A B; C D) (x; y) = (f; g)
/// @{

/// D - C A⁻¹ B, the matrix of the system for y.
template <typename V>
LinearOperator<V> schur_complement(const LinearOperator<V> &A_inverse, const LinearOperator<V> &B,
                                   const LinearOperator<V> &C, const LinearOperator<V> &D)
{
  return D - C * A_inverse * B;
}

/// g - C A⁻¹ f, its right-hand side.
template <typename V>
V condense_schur_rhs(const LinearOperator<V> &A_inverse, const LinearOperator<V> &C, const V &f, const V &g)
{
  V rhs = C * (A_inverse * f);
  rhs.sadd(-1, g);
  return rhs;
}

/// x = A⁻¹ (f - B y).
template <typename V>
V postprocess_schur_solution(const LinearOperator<V> &A_inverse, const LinearOperator<V> &B, const V &y,
                             const V &f)
{
  V rhs = B * y;
  rhs.sadd(-1, f);
  return A_inverse * rhs;
}
/// @}
} // namespace fela
