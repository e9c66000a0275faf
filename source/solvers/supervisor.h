#pragma once

#include <fela/base/device_loop.h>
#include <fela/solvers/solver_base.h>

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
             bool operators_are_replayable);

  /// Judges the start vector. Returns the method's initial Progress, or none if it has converged already.
  std::optional<Progress> start(double value, double unit);

  /// Queues `step` until `progress`, on the device, clears keep_going or the control says stop. Every call
  /// must pass the same step. `update_solution` brings x up to date; it is called for watchers and before
  /// returning, and must do no harm when called twice. Returns true if the solve goes on, false if it has
  /// converged, and throws NoConvergence if it has failed.
  bool run(
      const Progress *progress, const std::function<void()> &step,
      const std::function<void()> &update_solution = [] {});

private:
  Verdict judge(unsigned step, double value);
  bool goes_on(unsigned step, double value, Verdict verdict);

  Executor executor;
  SolverControl &control;
  const Watchers &watchers;
  bool host_judges;
  bool may_replay;
  std::optional<DeviceLoop> loop;
};
} // namespace fela::internal
