#include "performance/baselines.h"
#include "performance/model_problem.h"

#include <fela/driver/linear_solver.h>

namespace fela::benchmark
{
namespace
{
/// The problem is assembled on the host, so that the device has loaded no kernel and the pool is empty.
void time_first_solve(const Run &run)
{
  const Executor &executor = run.executor;
  const std::vector<std::string> names = run.problems({"poisson-q1-128"});
  require(names.size() == 1, "a process has only one first call, so name one problem");
  const Problem given = ModelProblem(names.front(), run.seed, Executor::host()).system();
  const auto upload = [&](const auto &array) {
    return Buffer(std::span(array.data(), array.size()), executor);
  };
  const CsrPattern &pattern = *given.csr.pattern;
  Problem problem{given.name,
                  {std::make_shared<CsrPattern>(pattern.n_rows, pattern.n_columns, upload(pattern.row_starts),
                                                upload(pattern.columns)),
                   upload(given.csr.values)},
                  DeviceVector<double>(upload(given.b)),
                  1,
                  {}};
  SolverSettings<double> settings;
  if (given.block_size > 1)
  {
    settings.block_size = given.block_size;
    settings.coordinates = DeviceVector<double>(upload(given.coordinates));
  }

  const auto solve = [&] {
    DeviceVector<double> x(problem.n_rows(), executor);
    LinearSolver(problem.matrix(), settings).solve(x, problem.b);
  };
  const double first = time_once(executor, solve);
  const MemoryPool::Statistics pool = executor.memory_pool().statistics();
  const double warm = time_best(executor, solve);
  executor.memory_pool().garbage_collect();
  run.report(compare(problem.name, first, {"a warm call", warm},
                     {{"first/warm", first / warm},
                      {"with an empty pool/warm", time_once(executor, solve) / warm},
                      {"allocations", pool.misses},
                      {"GB held", 1e-9 * static_cast<double>(pool.bytes_in_use + pool.cached_bytes)}}));
}

const Suite suite("first-call", "the first set-up and solve of a process; name it before any other suite",
                  time_first_solve);
} // namespace
} // namespace fela::benchmark
