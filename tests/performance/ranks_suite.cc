#include "performance/problems.h"

#include <fela/driver/linear_solver.h>
#include <fela/lac/distributed/distribution.h>

#include <algorithm>
#include <limits>

namespace fela::benchmark
{
namespace
{
using Traffic = Communicator::Traffic;

/// The best times of a few rounds, and what the busiest rank needed in one.
struct Measurement
{
  double setup_seconds = std::numeric_limits<double>::infinity();
  double solve_seconds = std::numeric_limits<double>::infinity();
  std::map<std::string, double> details;

  double seconds() const { return setup_seconds + solve_seconds; }
};

/// `make_matrix` builds the layout, for the problem's arrays and without copying them.
template <typename MakeMatrix>
Measurement measure(const Problem &problem, const Communicator &ranks, int rounds,
                    const MakeMatrix &make_matrix)
{
  const Executor &executor = problem.csr.executor();
  Measurement found;
  const auto time = [&](const std::string &stage, double &best, const std::function<void()> &work) {
    ranks.all(true);
    const Traffic before = ranks.traffic();
    const double seconds = time_once(executor, work);
    const Traffic after = ranks.traffic();
    best = std::min(best, ranks.max(seconds));
    found.details[stage + "_ms"] = 1e3 * best;
    if (ranks.size() == 1)
      return;
    found.details[stage + "_collectives"] = ranks.max(after.collectives - before.collectives);
    found.details[stage + "_exchanges"] = ranks.max(after.exchanges - before.exchanges);
    found.details[stage + "_messages"] = ranks.max(after.messages - before.messages);
    found.details[stage + "_kB"] = 1e-3 * ranks.max(after.bytes - before.bytes);
  };

  for (int round = 0; round < rounds; ++round)
  {
    executor.memory_pool().reset_peak();
    SolverSettings<double> settings;
    settings.block_size = problem.block_size;
    if (problem.block_size > 1)
      settings.coordinates = problem.coordinates;
    DeviceVector<double> x(problem.n_rows(), executor);
    std::optional<LinearSolver<double>> solver;
    time("setup", found.setup_seconds, [&] { solver.emplace(make_matrix(), std::move(settings)); });
    time("solve", found.solve_seconds, [&] { found.details["steps"] = solver->solve(x, problem.b).steps; });
    found.details["peak_MB"] = 1e-6 * ranks.max(executor.memory_pool().statistics().peak_bytes_in_use);
  }
  return found;
}

/// Leaves this rank's part in the problem, and returns the partitioner of its columns. The problems' own
/// order follows a space-filling curve, so only a random one needs partitioning.
std::shared_ptr<const Partitioner> share_out(Problem &problem, const Communicator &world,
                                             const Executor &executor)
{
  problem.block_size = world.broadcast(problem.block_size);
  const Distribution distribution(
      *problem.csr.pattern, world,
      {static_cast<unsigned>(problem.block_size), !problem.name.ends_with("random")}, executor);
  const DistributedMatrix<double> A = distribution.scatter(problem.csr);
  problem.csr = {A.local().csr().pattern, A.local().csr().values.clone()};
  problem.b = distribution.scatter(problem.b.to_host());
  problem.coordinates = distribution.scatter(problem.coordinates.to_host());
  return A.column_partitioner();
}

void solve_across_ranks(const Run &run, bool with_baseline)
{
  const Communicator world = Communicator::world();
  const int rounds = run.executor.is_cuda() ? 5 : 2;
  for (const std::string &name : run.problems({"poisson-q1-64", "poisson-q1-64-random", "elasticity-q1-40"}))
  {
    Problem problem{name, {std::make_shared<CsrPattern>(), {}}, {}, 1, {}};
    Measurement serial;
    world.fail_together([&] {
      if (world.rank() == 0)
        problem = load_problem(run, name);
      if (world.rank() == 0 && with_baseline)
        serial = measure(problem, {}, run.executor.is_cuda() ? rounds : 1, [&] { return problem.matrix(); });
    });
    const auto columns =
        world.size() > 1 ? share_out(problem, world, run.executor)
                         : std::make_shared<Partitioner>(
                               problem.n_rows(), std::vector<types::global_dof_index>(), world, run.executor);
    Measurement found =
        measure(problem, world, rounds, [&] { return DistributedMatrix<double>(problem.matrix(), columns); });
    found.details["ranks"] = world.size();
    found.details["ghosts"] = world.max(columns->n_ghost_indices());
    found.details["neighbours"] = world.max(columns->ghost_targets().size());
    if (with_baseline)
    {
      found.details["serial_steps"] = serial.details["steps"];
      found.details["peak_over_share"] = found.details["peak_MB"] * world.size() / serial.details["peak_MB"];
    }
    run.report({"ranks " + name, found.seconds(), with_baseline ? "rank 0 alone" : "none",
                with_baseline ? serial.seconds() : 0, found.details});
  }
}

const Suite compared("ranks", "under mpirun: LinearSolver across the ranks, beside rank 0 alone",
                     [](const Run &run) { solve_across_ranks(run, true); });
const Suite alone("ranks-only", "the same without the baseline",
                  [](const Run &run) { solve_across_ranks(run, false); });
} // namespace
} // namespace fela::benchmark
