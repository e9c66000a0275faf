#include "solvers/supervisor.h"

#include <typeinfo>

namespace fela::internal
{
namespace
{
bool is_library_control(const SolverControl &control)
{
  const std::type_info &type = typeid(control);
  return type == typeid(SolverControl) || type == typeid(ReductionControl) ||
         type == typeid(IterationNumberControl);
}
} // namespace

Supervisor::Supervisor(const Executor &solve_executor, SolverControl &solver_control,
                       const Watchers &step_watchers, bool operators_are_replayable)
    : executor(solve_executor), control(solver_control), watchers(step_watchers),
      host_judges(!is_library_control(control) || control.keeps_history || !watchers.empty()),
      may_replay(operators_are_replayable && !host_judges)
{}

Verdict Supervisor::judge(unsigned step, double value)
{
  SolverControl::State state = control.check(step, value);
  const bool failed_by_rule =
      state == SolverControl::failure && control.last_check() == SolverControl::failure;
  for (const auto &watcher : watchers)
    if (const auto opinion = watcher(step, value);
        state == SolverControl::success || opinion == SolverControl::failure)
      state = opinion;

  if (state == SolverControl::failure)
    return failed_by_rule ? control.last_verdict() : Verdict::stopped_by_caller;
  return state == SolverControl::success ? Verdict::converged : Verdict::iterate;
}

bool Supervisor::goes_on(unsigned step, double value, Verdict verdict)
{
  control.latest_step = step;
  control.latest_value = value;
  control.verdict = verdict;
  if (control.last_check() == SolverControl::failure)
    throw NoConvergence(step, value, verdict);
  return verdict == Verdict::iterate;
}

std::optional<Progress> Supervisor::start(double value, double unit)
{
  if (!goes_on(0, value, judge(0, value)))
    return std::nullopt;
  Progress progress;
  progress.rule = control.rule;
  progress.value = value;
  progress.host_judges = host_judges;
  progress.unit = unit;
  return progress;
}

bool Supervisor::run(const Progress *progress, const std::function<void()> &step,
                     const std::function<void()> &update_solution)
{
  if (may_replay && !loop)
    loop.emplace(executor, &progress->keep_going, step);

  Progress now;
  do
  {
    if (loop)
      loop->run();
    else
      step();
    if (loop || !watchers.empty())
      update_solution();
    now = Utilities::CUDA::read_value(progress, executor);
    if (host_judges && now.is_running())
      now.verdict = judge(now.step, now.value);
  } while (now.is_running() && now.keep_going != 0);

  if (!loop)
    update_solution();
  return goes_on(now.step, now.value, now.verdict);
}
} // namespace fela::internal
