#include "solvers/supervisor.h"

#include <fela/base/parallel.h>

#include <typeinfo>

namespace fela::internal
{
namespace
{

struct PostProgress
{
  const Progress *progress;
  PostToHost post;
  FELA_HOST_DEVICE void operator()(std::size_t) const { post(*progress); }
};

bool is_library_control(const SolverControl &control)
{
  const std::type_info &type = typeid(control);
  return type == typeid(SolverControl) || type == typeid(ReductionControl) ||
         type == typeid(IterationNumberControl);
}
} // namespace

Supervisor::Supervisor(const Executor &solve_executor, SolverControl &solver_control,
                       const Watchers &step_watchers, bool operators_are_replayable,
                       const Communicator &communicator)
    : executor(solve_executor), ranks(communicator), control(solver_control), watchers(step_watchers),
      host_judges(!is_library_control(control) || control.keeps_history || !watchers.empty()),
      may_replay(operators_are_replayable && !host_judges)
{}

Verdict Supervisor::judge(unsigned step, double value)
{
  const Verdict own = judge_here(step, value);
  if (is_library_control(control) && watchers.empty())
    return own;
  // The caller's code may judge otherwise on another rank. A failure anywhere counts, and success needs all.
  return ranks.reduce(own, [](Verdict a, Verdict b) {
    return a == Verdict::converged || (a == Verdict::iterate && b != Verdict::converged) ? b : a;
  });
}

Verdict Supervisor::judge_here(unsigned step, double value)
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

void Supervisor::queue(const Progress *progress, const std::function<void()> &step)
{
  if (!may_replay)
    return step();
  if (!loop)
    loop.emplace(executor, &progress->keep_going, step);
  loop->run();
}

Progress Supervisor::await_step(const Progress *progress, const std::function<void()> &update_solution)
{
  Progress now = Utilities::CUDA::read_value(progress, executor);
  if (host_judges && now.is_running() && !now.step_is_open)
  {
    if (!watchers.empty())
      update_solution();
    now.verdict = judge(now.step, now.value);
  }
  return now;
}

Progress Supervisor::run_ahead(const Progress *progress, const std::function<void()> &step)
{
  constexpr int steps_per_test = 6;
  for (int n_queued = 0;; n_queued = 1)
  {
    for (; n_queued < steps_per_test; ++n_queued)
      step();
    const auto now = wait_for_result<Progress>(executor, [&](const PostToHost &post) {
      parallel_for(executor, 1, PostProgress{progress, post});
      step(); // keeps the device busy until the host has seen the result
    });
    if (!now.is_running() || now.keep_going == 0)
      return now;
  }
}

Progress Supervisor::advance(const Progress *progress, const std::function<void()> &step,
                             const std::function<void()> &update_solution)
{
  if (may_replay && may_run_ahead)
    return run_ahead(progress, step);
  Progress now;
  do
  {
    queue(progress, step);
    now = await_step(progress, update_solution);
  } while (now.is_running() && now.keep_going != 0);
  return now;
}

bool Supervisor::run(const Progress *progress, const std::function<void()> &step,
                     const std::function<void()> &update_solution)
{
  const Progress now = advance(progress, step, update_solution);
  update_solution();
  return goes_on(now);
}
} // namespace fela::internal
