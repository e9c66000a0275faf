#include "performance/baselines.h"

#include <fela/lac/product_matrix.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_cg.h>

#include <algorithm>

namespace fela::benchmark
{
namespace
{
void time_product(const Run &run, Problem problem)
{
  const Executor &executor = run.executor;
  const auto A = problem.matrix();
  const auto x = random_vector<double>(A.n(), executor);
  DeviceVector<double> y(A.m(), executor), y_of_baseline(A.m(), executor);
  const double seconds = time_repeated(executor, [&] { A.vmult(y, x); });

  std::map<std::string, double> details{{"tiled", A.product_form().layout->tiles.has_value()}};
  const auto cusparse = time_cusparse_product(A, y_of_baseline, x);
  if (cusparse)
    details["difference"] = (y_of_baseline -= y).l2_norm() / y.l2_norm();
  run.report(compare(
      "vmult " + problem.name, seconds,
      cusparse.value_or(bandwidth_floor(executor, 12.0 * A.n_nonzero_elements() + 20.0 * A.m())), details));
  run.report({"layout " + problem.name, time_best(executor, [&] { problem.matrix(); }),
              "10 products or 0.3 ms", std::max(10 * seconds, 3e-4)});
}

const Suite products("vmult", "the sparse product beside cuSPARSE, and the cost of its layout",
                     [](const Run &run) {
                       std::vector<std::string> usual = standard_problems;
                       usual.insert(usual.end(), {"poisson-q1-128-lexicographic", "poisson-q1-128-random",
                                                  "ragged", "dense-row"});
                       for (const std::string &name : run.problems(usual))
                         time_product(run, load_problem(run, name));
                     });

/// The best of hypre 3.1, AMGX 2.5, AMGCL 1.4.9 and Ginkgo, measured separately on an H100 80GB HBM3.
const std::map<std::string, double> best_peer_step{{"poisson-q1-32", 86e-6},    {"poisson-q1-64", 125e-6},
                                                   {"poisson-q1-128", 457e-6},  {"poisson-q1-200", 1390e-6},
                                                   {"poisson-p1-160", 546e-6},  {"poisson-q2-64", 782e-6},
                                                   {"elasticity-q1-80", 675e-6}};

const Suite cg("cg", "a step of Jacobi-CG, as a whole solve's time over its steps", [](const Run &run) {
  std::vector<std::string> usual = standard_problems;
  std::erase_if(usual, [](const std::string &name) { return !best_peer_step.contains(name); });
  for (const std::string &name : run.problems(usual))
  {
    Problem problem = load_problem(run, name);
    const auto A = problem.matrix();
    const PreconditionJacobi jacobi(A);
    SolverControl control(10000, 1e-8 * problem.b.l2_norm());
    DeviceVector<double> x(A.m(), run.executor);
    const double seconds =
        time_best(run.executor, [&] { SolverCG(control).solve(A, x = 0, problem.b, jacobi); });
    run.report(compare("Jacobi-CG step " + name, seconds / control.last_step(),
                       best_peer_step.contains(name)
                           ? Baseline{"best peer on an H100", best_peer_step.at(name)}
                           : bandwidth_floor(run.executor, 12.0 * A.n_nonzero_elements() + 100.0 * A.m()),
                       {{"steps", control.last_step()}, {"b.x", problem.b * x}}));
  }
});
} // namespace
} // namespace fela::benchmark
