#include <fela/solvers/solver_control.h>

namespace fela
{
const char *describe(Verdict verdict)
{
  switch (verdict)
  {
  case Verdict::iterate:
    return "the iteration is under way";
  case Verdict::converged:
    return "the tolerance was met";
  case Verdict::out_of_steps:
    return "the step limit was reached";
  case Verdict::not_finite:
    return "the residual is not finite";
  case Verdict::diverged:
    return "the residual grew";
  case Verdict::stalled:
    return "the residual stopped falling";
  case Verdict::stopped_by_caller:
    return "the caller's check stopped the iteration";
  case Verdict::indefinite_matrix:
    return "the matrix is indefinite or singular";
  case Verdict::indefinite_preconditioner:
    return "the preconditioner is not positive definite";
  case Verdict::breakdown:
    break;
  }
  return "the method broke down";
}

SolverControl::NoConvergence::NoConvergence(unsigned step, double residual, Verdict cause)
    : NoConvergence(step, residual, cause,
                    concatenate("no convergence after ", step, " steps, at a residual of ", residual, ": ",
                                describe(cause)))
{}

SolverControl::NoConvergence::NoConvergence(unsigned step, double residual, Verdict cause,
                                            const std::string &message)
    : Error(message), last_step(step), last_residual(residual), verdict(cause)
{}

SolverControl::SolverControl(unsigned max_steps, double tolerance)
{
  set_max_steps(max_steps);
  set_tolerance(tolerance);
}

SolverControl::State SolverControl::state_of(Verdict verdict)
{
  if (verdict == Verdict::iterate)
    return iterate;
  return verdict == Verdict::converged ? success : failure;
}

SolverControl::State SolverControl::check(unsigned step, double value)
{
  latest_step = step;
  latest_value = value;
  if (keeps_history)
    history.push_back(value);
  verdict = rule.check(step, value);
  return last_check();
}

ReductionControl::ReductionControl(unsigned max_steps, double tolerance, double reduction)
    : SolverControl(max_steps, tolerance)
{
  set_reduction(reduction);
}

double ReductionControl::set_reduction(double reduction)
{
  require(reduction >= 0, "the reduction cannot be ", reduction);
  return std::exchange(rule.reduction, reduction);
}

IterationNumberControl::IterationNumberControl(unsigned max_steps, double tolerance)
    : SolverControl(max_steps, tolerance)
{
  rule.max_steps_is_success = true;
}
} // namespace fela
