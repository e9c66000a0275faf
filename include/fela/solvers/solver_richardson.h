#pragma once

#include <fela/solvers/solver_base.h>

namespace fela
{
/// The AdditionalData of SolverRichardson.
struct RichardsonSettings
{
  RichardsonSettings(double damping = 1, bool preconditioned = false)
      : omega(damping), use_preconditioned_residual(preconditioned)
  {}

  double omega; ///< The damping ω.
  bool use_preconditioned_residual;
};

namespace internal
{
template <typename Number>
void solve_by(const RichardsonSettings &settings, const SolveTask<Number> &task);
} // namespace internal

/// The iteration x += ω P (b - A x). It stops on the l2 norm of b - A x, or if asked of P (b - A x).
template <typename VectorType = DeviceVector<double>>
class SolverRichardson : public SolverWith<VectorType, RichardsonSettings>
{
public:
  explicit SolverRichardson(SolverControl &solver_control, const RichardsonSettings &data = {})
      : SolverRichardson::SolverWith(solver_control, data)
  {}
};
} // namespace fela
