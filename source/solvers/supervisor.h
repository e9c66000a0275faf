#pragma once

#include <fela/base/device_loop.h>
#include <fela/solvers/solver_base.h>

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

namespace fela::internal
{
/// The part of a method's scalars that says how far it has come. It lives on the device, where the kernel
/// that finds a step's residual also judges it.
struct Progress
{
  StoppingRule rule;
  unsigned step = 0;
  int keep_going = 1; ///< A method may clear this by itself to return to the host, as GMRES does to restart.
  double value = 0;
  Verdict verdict = Verdict::iterate;
  bool host_judges = false;
  bool step_is_open = false; ///< The method is in the middle of a step, so there is no new value to judge.

  /// Round-off allows no recovery from a value above this, and stopping there keeps x from overflowing.
  double hopeless_value = 0;

  /// The method works on the residual divided by this power of two, so that its squares stay in range
  /// whatever the units. It multiplies corrections of x by it.
  double unit = 1;

  FELA_HOST_DEVICE bool is_running() const { return verdict == Verdict::iterate; }

  /// Ends a step with the norm of the divided residual.
  FELA_HOST_DEVICE void finish_step(double norm)
  {
    if (!is_running())
      return;
    ++step;
    value = norm * unit;
    if (!host_judges)
      stop_unless_iterating(rule.check(step, value));
    if (value > hopeless_value && std::isfinite(value))
      break_down(Verdict::diverged);
  }

  /// Whether the step may end early with this norm. The host's judges see whole steps only.
  FELA_HOST_DEVICE bool meets_tolerance(double norm) const
  {
    StoppingRule trial = rule;
    trial.max_steps_is_success = false;
    return !host_judges && trial.check(step + 1, norm * unit) == Verdict::converged;
  }

  /// The rest of the step still runs, and must leave x as it is.
  FELA_HOST_DEVICE void break_down(Verdict cause)
  {
    if (is_running())
      stop_unless_iterating(cause);
  }

private:
  FELA_HOST_DEVICE void stop_unless_iterating(Verdict latest)
  {
    verdict = latest;
    if (!is_running())
      keep_going = 0;
  }
};

/// Runs a method's steps for the caller's control and watchers: replayed on the device where all allow it,
/// and else one by one.
class Supervisor
{
public:
  using Watchers = std::vector<std::function<SolverControl::State(unsigned, double)>>;

  Supervisor(const Executor &executor, SolverControl &control, const Watchers &watchers,
             bool operators_are_replayable, const Communicator &communicator);

  /// Judges the start vector. Returns the method's initial Progress, or none if it has converged already.
  std::optional<Progress> start(double value, double unit);

  /// Throws NoConvergence for a cause that the method has found on the host.
  void fail(unsigned step, double value, Verdict cause) { goes_on(step, value, cause); }

  /// Queues `step` until `progress`, on the device, clears keep_going or the control says stop. Every call
  /// must pass the same step. `update_solution` brings x up to date; it is called for watchers and before
  /// returning, and must do no harm when called twice. Returns true if the solve goes on, false if it has
  /// converged, and throws NoConvergence if it has failed.
  bool run(
      const Progress *progress, const std::function<void()> &step,
      const std::function<void()> &update_solution = [] {});

  /// Whether steps may be launched plainly, a few ahead of the tests of keep_going. For short steps that is
  /// quicker than recording a loop and testing in it. Those past the end must change nothing that matters.
  bool may_run_ahead = false;

  /// @name The parts of run(), for a method that has work to do between them
  /// @{

  /// Leaves x up to date only for watchers, and reports a failure without throwing.
  Progress advance(const Progress *progress, const std::function<void()> &step,
                   const std::function<void()> &update_solution);

  /// Waits for what is queued, and judges the step that it ends.
  Progress await_step(const Progress *progress, const std::function<void()> &update_solution);

  bool goes_on(const Progress &now) { return goes_on(now.step, now.value, now.verdict); }
  /// @}

private:
  Verdict judge(unsigned step, double value);
  Verdict judge_here(unsigned step, double value);
  void queue(const Progress *progress, const std::function<void()> &step);
  Progress run_ahead(const Progress *progress, const std::function<void()> &step);
  bool goes_on(unsigned step, double value, Verdict verdict);

  Executor executor;
  Communicator ranks;
  SolverControl &control;
  const Watchers &watchers;
  bool host_judges;
  bool may_replay;
  std::optional<DeviceLoop> loop;
};
} // namespace fela::internal
