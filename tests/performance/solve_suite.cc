#include "performance/solve_suite.h"

#include "performance/problems.h"

#include <fela/base/reduction_operators.h>
#include <fela/driver/linear_solver.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace fela::benchmark
{
namespace
{
struct Peer
{
  const char *name;
  double total_ms;
  double best_solve_ms; ///< Of any peer, whatever its set-up took.
};

/// Each tuned to its problem, and measured separately on an H100 80GB HBM3; see doc/performance.md.
const std::map<std::string, Peer> best_peers{
    {"poisson-q1-32", {"Ginkgo", 5.7, 2.0}},    {"poisson-q1-64", {"hypre", 13.2, 4.4}},
    {"poisson-q1-128", {"hypre", 60.1, 20.5}},  {"poisson-q1-200", {"hypre", 200.8, 70.3}},
    {"poisson-p1-160", {"hypre", 104.0, 39.5}}, {"poisson-q2-64", {"hypre", 89.1, 29.9}},
    {"jump-q1-128", {"AMGX", 64.6, 22.4}},      {"elasticity-q1-80", {"hypre", 173.9, 129.6}},
    {"convection-q1-128", {"AMGX", 93.2, 57.9}}};

const Suite suite("solve",
                  "set-up plus solve through LinearSolver with default settings, beside the best peer",
                  [](const Run &run) {
                    Terms<4> logarithms{}; // of our total, the peer's, our solve and the peers' best
                    int n_compared = 0;
                    for (const std::string &name : run.problems(standard_problems))
                    {
                      Row row = time_solve(run, name);
                      if (const auto peer = best_peers.find(name); peer != best_peers.end())
                      {
                        row.baseline = concatenate(peer->second.name, " on an H100");
                        row.baseline_seconds = 1e-3 * peer->second.total_ms;
                        logarithms =
                            logarithms + Terms<4>{std::log(row.seconds), std::log(row.baseline_seconds),
                                                  std::log(1e-3 * row.details["solve_ms"]),
                                                  std::log(1e-3 * peer->second.best_solve_ms)};
                        ++n_compared;
                      }
                      run.report(row);
                    }
                    if (n_compared < 2)
                      return;
                    const auto mean = [&](int i) { return std::exp(logarithms[i] / n_compared); };
                    run.report({"geometric mean", mean(0), "best peers on an H100", mean(1)});
                    run.report({"geometric mean, solve alone", mean(2), "best peers on an H100", mean(3)});
                  });
} // namespace

Row time_solve(const Run &run, const std::string &name)
{
  const Executor &executor = run.executor;
  MemoryPool &pool = executor.memory_pool();
  const std::size_t bytes_before = pool.statistics().bytes_in_use;
  Problem problem = load_problem(run, name);
  SolverSettings<double> settings;
  if (problem.block_size > 1)
  {
    settings.block_size = problem.block_size;
    settings.coordinates = std::move(problem.coordinates);
  }
  problem.coordinates = {};

  Row row{name, HUGE_VAL, "none", 0};
  DeviceVector<double> x(problem.n_rows(), executor);
  for (int round = 0; round < 4; ++round)
  {
    x = 0;
    pool.reset_peak();
    CUDAWrappers::SparseMatrix<double> A;
    std::optional<LinearSolver<double>> solver;
    SolveReport report;
    const double setup = time_once(executor, [&] { solver.emplace(A = problem.matrix(), settings); });
    const double solve = time_once(executor, [&] { report = solver->solve(x, problem.b); });
    const double peak = pool.statistics().peak_bytes_in_use - bytes_before;
    const double update = time_once(executor, [&] {
      A.update_values(A.csr().values);
      solver->update(A);
    });
    if (round == 0 || setup + solve > row.seconds)
      continue;
    row.seconds = setup + solve;
    row.details = {{"setup_ms", 1e3 * setup},
                   {"solve_ms", 1e3 * solve},
                   {"update_ms", 1e3 * update},
                   {"steps", report.steps},
                   {"residual", report.relative_residual},
                   {"b.x", problem.b * x},
                   {"memory/CSR", peak / (problem.csr.pattern->bytes() + problem.csr.values.bytes())}};
  }
  return row;
}
} // namespace fela::benchmark
