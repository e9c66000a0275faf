#pragma once

#include <fela/solvers/solver_base.h>

namespace fela
{
/// The AdditionalData of SolverMinRes.
struct MinResSettings
{};

namespace internal
{
template <typename Number>
void solve_by(MinResSettings settings, const SolveTask<Number> &task);
} // namespace internal

/// MINRES, for a symmetric matrix that may be indefinite. The preconditioner P must be symmetric and positive
/// definite. It stops on √(r · P r).
template <typename VectorType = DeviceVector<double>>
class SolverMinRes : public SolverWith<VectorType, MinResSettings>
{
public:
  explicit SolverMinRes(SolverControl &solver_control, const MinResSettings &data = {})
      : SolverMinRes::SolverWith(solver_control, data)
  {}
};
} // namespace fela
