#pragma once

#include <fela/solvers/solver_base.h>

namespace fela
{
/// The AdditionalData of SolverBicgstab.
struct BicgstabSettings
{
  BicgstabSettings(bool exact = true, double breakdown_cosine = 0)
      : exact_residual(exact), breakdown(breakdown_cosine)
  {}

  /// Stops on the recomputed b - A x instead of the updated residual, for a third product in each step.
  bool exact_residual;

  /// Restarts when the cosine behind a dot product that it must divide by is this small, or lost in
  /// round-off.
  double breakdown;
};

namespace internal
{
template <typename Number>
void solve_by(const BicgstabSettings &settings, const SolveTask<Number> &task);
} // namespace internal

/// Stabilised biconjugate gradients, for any nonsingular matrix. A step takes two products and preconditions
/// twice, from the right. It stops on the residual's l2 norm, also halfway through a step.
template <typename VectorType = DeviceVector<double>>
class SolverBicgstab : public SolverWith<VectorType, BicgstabSettings>
{
public:
  explicit SolverBicgstab(SolverControl &solver_control, const BicgstabSettings &data = {})
      : SolverBicgstab::SolverWith(solver_control, data)
  {}
};
} // namespace fela
