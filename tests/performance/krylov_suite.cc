#include "performance/krylov_baselines.h"

#include <fela/lac/product_matrix.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_gmres.h>
#include <fela/solvers/solver_minres.h>
#include <fela/solvers/solver_richardson.h>

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;
using Matrix = CUDAWrappers::SparseMatrix<double>;

/// A step's bytes are those of the matrix in its product layout, once for each product, and those of a vector
/// for each time that a kernel reads or writes one. Nothing is counted twice within a kernel, so a product's
/// gathers from its argument are one pass; and nothing is taken off for caches.
struct Method
{
  std::string name;
  bool needs_symmetry;
  double products;
  double vector_passes;
  std::function<void(SolverControl &, const Matrix &, Vector &, const Vector &, const PreconditionJacobi<> &)>
      solve;
};

template <typename Solver>
auto solve_with(const typename Solver::AdditionalData &data = {})
{
  return [data](SolverControl &control, const auto &A, auto &x, const auto &b, const auto &jacobi) {
    Solver(control, data).solve(A, x, b, jacobi);
  };
}

/// Averaged over a cycle. A step with k basis vectors takes 2 passes in its product, k + 2 for the dot
/// products and, unless it is the last, k + 4 for the next vector. A restart takes m + 2 for x and 10 for the
/// residual.
constexpr double gmres_passes(double m)
{
  return (m * (m + 1) + 8 * m - (m + 4) + (m + 12)) / m;
}

const std::vector<Method> methods{
    {"CG", true, 1, 6 + 2 + 4, solve_with<SolverCG<>>()},
    {"MINRES", true, 1, 3 + 11, solve_with<SolverMinRes<>>()},
    {"BiCGStab", false, 2, 3 + 5 + 4 + 9, solve_with<SolverBicgstab<>>({false})},
    {"GMRES", false, 1 + 1.0 / gmres_cycle, gmres_passes(gmres_cycle),
     solve_with<SolverGMRES<>>({gmres_cycle + 2})},
    {"Richardson", false, 1, 4 + 3, solve_with<SolverRichardson<>>({richardson_damping})}};

/// A whole solve's time over its steps. Small problems are set beside NVIDIA's libraries, large ones beside
/// their bytes.
void time_steps(const Run &run, const Problem &problem, const Matrix &A, const Method &method)
{
  const bool is_small = A.m() < 100'000;
  const PreconditionJacobi jacobi(A);
  IterationNumberControl control(is_small ? 10 * gmres_cycle : 4 * gmres_cycle, 1e-8 * problem.b.l2_norm());
  Vector x(A.m(), run.executor), x_of_baseline = x;
  const double seconds = time_best(run.executor, [&] { method.solve(control, A, x = 0, problem.b, jacobi); });
  const unsigned steps = control.last_step();

  const double matrix_bytes = A.product_form().values.bytes() + A.product_form().layout->bytes();
  const double bytes = method.products * matrix_bytes + method.vector_passes * sizeof(double) * A.m();
  Baseline baseline = bandwidth_floor(run.executor, bytes);
  std::map<std::string, double> details{{"steps", steps}, {"MB", bytes / 1e6}};
  if (const auto composed =
          is_small ? time_composed(method.name, steps, A, x_of_baseline, problem.b) : std::nullopt)
  {
    baseline = {composed->name, composed->seconds / steps};
    details["difference"] = (x_of_baseline -= x).l2_norm() / x.l2_norm();
  }
  run.report(compare(method.name + " step " + problem.name, seconds / steps, baseline, details));
}

void time_bicgstab_solve(const Run &run, const Problem &problem, const Matrix &A)
{
  SolverControl control(10000, 1e-8 * problem.b.l2_norm());
  Vector x(A.m(), run.executor);
  const double seconds = time_best(run.executor, [&] {
    SolverBicgstab(control, {false}).solve(A, x = 0, problem.b, PreconditionJacobi(A));
  });
  run.report(compare("BiCGStab solve " + problem.name, seconds, {"Ginkgo on an H100", 143e-3},
                     {{"steps", control.last_step()},
                      {"residual", residual_norm(A, x, problem.b) / problem.b.l2_norm()},
                      {"b.x", problem.b * x}}));
}

const Suite krylov("krylov", "a step of each method with Jacobi's preconditioner, and a solve by BiCGStab",
                   [](const Run &run) {
                     for (const std::string &name :
                          run.problems({"poisson-q1-32", "poisson-q1-128", "convection-q1-128"}))
                     {
                       Problem problem = load_problem(run, name);
                       const Matrix A = problem.matrix();
                       const bool is_symmetric = A.is_symmetric();
                       for (const Method &method : methods)
                         if (is_symmetric || !method.needs_symmetry)
                           time_steps(run, problem, A, method);
                       if (name == "convection-q1-128")
                         time_bicgstab_solve(run, problem, A);
                     }
                   });
} // namespace
} // namespace fela::benchmark
