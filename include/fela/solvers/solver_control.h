#pragma once

#include <fela/base/exceptions.h>
#include <fela/solvers/stopping_rule.h>

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace fela
{
namespace internal
{
class Supervisor;
}

/// Stops a solver when its value, usually the residual's norm, is at most an absolute tolerance.
///
/// Solvers apply the three controls here on the device, without waiting between steps. A history, or a class
/// of your own that overrides check(), makes them wait for the host after every step.
class SolverControl
{
public:
  /// What check() says of a step.
  enum State : std::uint8_t
  {
    iterate,
    success,
    failure
  };

  /// Thrown by a solver that fails. The solution vector keeps the last iterate.
  class NoConvergence : public Error
  {
  public:
    NoConvergence(unsigned step, double residual, Verdict cause = Verdict::out_of_steps);
    NoConvergence(unsigned step, double residual, Verdict cause, const std::string &message);

    unsigned last_step;
    double last_residual;
    Verdict verdict;
  };

  /// Success at `tolerance`, and failure after `max_steps`.
  explicit SolverControl(unsigned max_steps = 100, double tolerance = 1e-10);
  virtual ~SolverControl() = default;

  /// Judges one step; step 0 is the start vector. A value that is not finite always fails.
  virtual State check(unsigned step, double value);

  /// Of the latest solve. The verdict also gives the cause of a failure.
  /// @{
  State last_check() const { return state_of(verdict); }
  Verdict last_verdict() const { return verdict; }
  unsigned last_step() const { return latest_step; }
  double last_value() const { return latest_value; }
  double initial_value() const { return rule.first_value; }
  /// @}

  unsigned max_steps() const { return rule.max_steps; }
  double tolerance() const { return rule.tolerance; }

  /// These return the earlier setting.
  /// @{
  unsigned set_max_steps(unsigned n) { return std::exchange(rule.max_steps, n); }
  double set_tolerance(double tolerance) { return std::exchange(rule.tolerance, tolerance); }
  /// @}

  /// Fails once the value exceeds this multiple of the first.
  void set_failure_criterion(double growth) { rule.failure_growth = growth; }
  void clear_failure_criterion() { rule.failure_growth = 0; } ///< Undoes that.

  /// Fails once this many steps have passed without halving the value; 0 for never.
  void set_stall_criterion(unsigned steps) { rule.patience = steps; }

  /// Keeps the value of every step. As in deal.II, a new solve adds to what is there.
  void enable_history_data() { keeps_history = true; }
  /// The values that have been kept, from step 0 on.
  const std::vector<double> &get_history_data() const { return history; }

protected:
  StoppingRule rule;

private:
  friend class internal::Supervisor;

  static State state_of(Verdict verdict);

  Verdict verdict = Verdict::iterate;
  unsigned latest_step = 0;
  double latest_value = std::numeric_limits<double>::quiet_NaN();
  bool keeps_history = false;
  std::vector<double> history;
};

/// Also succeeds once the value has fallen to a fraction of the first, which is not ‖b‖ unless x starts at 0.
class ReductionControl : public SolverControl
{
public:
  explicit ReductionControl(unsigned max_steps = 100, double tolerance = 1e-10, double reduction = 1e-2);

  double reduction() const { return rule.reduction; }
  double set_reduction(double reduction); ///< Returns the earlier setting.
};

/// Also succeeds when the steps are used up.
class IterationNumberControl : public SolverControl
{
public:
  explicit IterationNumberControl(unsigned max_steps = 100, double tolerance = 1e-12);
};

/// A short name for what solvers throw.
using NoConvergence = SolverControl::NoConvergence;
} // namespace fela
