#include "performance/ilu_baseline.h"

#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/ilu.h>
#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;
using Matrix = CUDAWrappers::SparseMatrix<double>;
using Details = std::map<std::string, double>;

struct Timing
{
  double seconds;
  Details details;
};

/// Times a set-up, after one to warm up, and a solve to 1e-8 by CG or BiCGStab. Solves in natural order take
/// too long to repeat.
Timing time_solution(const Matrix &A, const Vector &b, bool is_symmetric,
                     const std::function<AnyPreconditioner(Details &)> &set_up)
{
  const Executor &executor = A.executor();
  SolverControl control(10000, 1e-8 * b.l2_norm());
  Vector x(A.m(), executor);
  Details details;
  AnyPreconditioner M = set_up(details);
  const auto solve = [&](SolverControl &until) {
    if (is_symmetric)
      SolverCG(until).solve(A, x = 0, b, M);
    else
      SolverBicgstab(until, {false}).solve(A, x = 0, b, M);
  };
  IterationNumberControl warm_up(2, 0);
  solve(warm_up);
  details["vmult_us"] = 1e6 * time_repeated(executor, [&] { M.vmult(x, b); });

  M = {};
  const double set_up_seconds = time_once(executor, [&] { M = set_up(details); });
  const double solve_seconds = time_once(executor, [&] { solve(control); });
  details.insert({{"setup_ms", 1e3 * set_up_seconds},
                  {"steps", control.last_step()},
                  {"residual", residual_norm(A, x, b) / b.l2_norm()}});
  return {set_up_seconds + solve_seconds, details};
}

template <typename Preconditioner>
AnyPreconditioner factorise(const Matrix &A, EliminationOrder order, Details &details)
{
  const Preconditioner M(A, order);
  details["stages"] = M.n_stages();
  details["MB"] = M.memory_consumption() / 1e6;
  details["shift"] = M.shift();
  return {[M](Vector &dst, const Vector &src) { M.vmult(dst, src); }, true};
}

void time_problem(const Run &run, Problem problem)
{
  const Matrix A = problem.matrix();
  const bool is_symmetric = A.is_symmetric();
  const std::string name = (is_symmetric ? "IC " : "ILU ") + problem.name;
  const auto time_order = [&](EliminationOrder order) {
    return time_solution(A, problem.b, is_symmetric, [&](Details &details) {
      return is_symmetric ? factorise<CUDAWrappers::PreconditionIC<>>(A, order, details)
                          : factorise<CUDAWrappers::PreconditionILU<>>(A, order, details);
    });
  };

  const Timing natural = time_order(EliminationOrder::natural),
               multicolour = time_order(EliminationOrder::multicolour);
  Baseline baseline{"natural order", natural.seconds};
  if (run.executor.is_cuda())
  {
    const Timing cusparse = time_solution(
        A, problem.b, is_symmetric, [&](Details &) { return factorise_with_cusparse(A, is_symmetric); });
    baseline = {"cuSPARSE with SpSV", cusparse.seconds};
    run.report(compare(name + " cuSPARSE", cusparse.seconds, baseline, cusparse.details));
  }
  run.report(compare(name + " natural", natural.seconds, baseline, natural.details));
  run.report(compare(name + " multicolour", multicolour.seconds, baseline, multicolour.details));
}

const Suite ilu("ilu", "set-up and solve with IC or ILU in both orders, beside cuSPARSE", [](const Run &run) {
  for (const std::string &name : run.problems({"poisson-q1-64", "poisson-q1-128", "convection-q1-128"}))
    time_problem(run, load_problem(run, name));
});
} // namespace
} // namespace fela::benchmark
