#pragma once

#include <fela/driver/inspection.h>
#include <fela/driver/settings.h>
#include <fela/solvers/solver_control.h>

#include <iosfwd>
#include <string>
#include <vector>

namespace fela
{
/// What a call of LinearSolver::solve() did, and why.
struct SolveReport
{
  /// One method that was tried.
  struct Attempt
  {
    SolverKind solver;
    PreconditionerKind preconditioner;
    const char *reason; ///< Why it was chosen.
    unsigned steps = 0;
    std::string outcome{};
  };

  bool converged = false;
  unsigned steps = 0; ///< Of all attempts.

  /// Those of the last attempt that ran.
  /// @{
  SolverKind solver = SolverKind::automatic;
  PreconditionerKind preconditioner = PreconditionerKind::automatic;
  /// @}

  /// ‖b - A x‖ / ‖b‖, recomputed from x.
  double relative_residual = 0;
  /// The same with each row divided by its scale.
  double scaled_residual = 0;

  /// The part of b in the declared null space, relative to ‖b‖. The residuals leave it out.
  double dropped_part = 0;

  MatrixFacts matrix;
  bool renumbered = false;
  std::vector<Attempt> attempts;
  std::string failure; ///< Why it did not converge.
};

/// A few lines for people.
std::ostream &operator<<(std::ostream &out, const SolveReport &report);

/// The NoConvergence that LinearSolver throws.
class SolveFailure : public NoConvergence
{
public:
  SolveFailure(SolveReport failed_report, double residual, Verdict cause);

  SolveReport report;
};
} // namespace fela
