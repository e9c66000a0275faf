#include "interop/diagonal_first.h"
#include "performance/problems.h"

#include <fela/interop/solvers.h>

#include <optional>

namespace fela::benchmark
{
namespace
{
/// The best of three, after a warm-up.
Row time_from_host(const Run &run, const std::string &name)
{
  const Executor &executor = run.executor;
  Problem problem = load_problem(run, name);
  const CsrPattern &pattern = *problem.csr.pattern;
  const test::DiagonalFirst A(pattern.n_columns, pattern.row_starts.to_host(), pattern.columns.to_host(),
                              problem.csr.values.to_host());
  const std::vector<double> b = problem.b.to_host();
  SolverSettings<double> settings;
  if (problem.block_size > 1)
  {
    settings.block_size = problem.block_size;
    settings.coordinates = problem.coordinates;
  }

  DeviceVector<double> device_x(b.size(), executor);
  Row row{name, HUGE_VAL, "from device arrays", time_best(executor, [&] {
            LinearSolver(problem.matrix(), settings).solve(device_x = 0, problem.b);
          })};
  const double import = time_best(executor, [&] { import_matrix(A, executor); });
  for (int round = 0; round < 4; ++round)
  {
    std::vector<double> x(b.size());
    std::optional<LinearSolver<test::DiagonalFirst>> solver;
    unsigned steps = 0;
    const double total =
        time_once(executor, [&] { steps = solver.emplace(A, settings, executor).solve(x, b).steps; });
    const double update = time_once(executor, [&] { solver->update(A); });
    if (round > 0 && total < row.seconds)
    {
      row.seconds = total;
      row.details = {{"import_ms", 1e3 * import}, {"update_ms", 1e3 * update}, {"steps", steps}};
    }
  }
  return row;
}

const Suite suite("interop", "from diagonal-first arrays on the host to the solution on the host",
                  [](const Run &run) {
                    for (const std::string &name :
                         run.problems({"poisson-q1-64", "poisson-q1-128", "elasticity-q1-80"}))
                      run.report(time_from_host(run, name));
                  });
} // namespace
} // namespace fela::benchmark
