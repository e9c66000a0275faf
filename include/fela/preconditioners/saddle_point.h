#pragma once

#include <fela/lac/block_linear_operator.h>

/// @file
/// Preconditioners for a saddle point (A B; C D), in which A is positive definite and so is
/// S = C A⁻¹ B - D. They take approximate inverses of A and S: for Stokes flow, multigrid for the first and
/// the inverse of the pressure mass matrix, times the viscosity, for the second.

namespace fela
{
/// The inverse of (A 0; 0 S). It is positive definite, as SolverMinRes needs. With exact inverses and D = 0,
/// that takes three steps.
template <typename Number>
LinearOperator<BlockVector<Number>>
block_diagonal_schur_preconditioner(const LinearOperator<DeviceVector<Number>> &A_inverse,
                                    const LinearOperator<DeviceVector<Number>> &S_inverse)
{
  return block_diagonal_operator<Number>({A_inverse, S_inverse});
}

/// The inverse of (A B; 0 -S), for SolverFGMRES. With exact inverses, that takes two steps.
template <typename Number>
LinearOperator<BlockVector<Number>>
block_triangular_schur_preconditioner(const LinearOperator<DeviceVector<Number>> &A_inverse,
                                      const LinearOperator<DeviceVector<Number>> &B,
                                      const LinearOperator<DeviceVector<Number>> &S_inverse)
{
  return block_back_substitution(block_operator<Number>({{std::nullopt, B}, {std::nullopt, std::nullopt}}),
                                 block_diagonal_operator<Number>({A_inverse, -1 * S_inverse}));
}
} // namespace fela
