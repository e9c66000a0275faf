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

/// One system, solved to 1e-8 by IC and CG if it is symmetric, and else by ILU and BiCGStab.
class Contest
{
public:
  Contest(const Matrix &matrix, const Vector &right_side)
      : A(matrix.share()), b(right_side), is_symmetric(A.is_symmetric())
  {}

  const char *method() const { return is_symmetric ? "IC " : "ILU "; }

  Timing fela(EliminationOrder order, unsigned max_steps) const
  {
    return is_symmetric ? fela<CUDAWrappers::PreconditionIC<>>(order, max_steps)
                        : fela<CUDAWrappers::PreconditionILU<>>(order, max_steps);
  }

  Timing cusparse(unsigned max_steps) const
  {
    AnyPreconditioner M;
    const double set_up = time_once(A.executor(), [&] { M = factorise_with_cusparse(A, is_symmetric); });
    return solve(M, max_steps, set_up);
  }

private:
  template <typename Preconditioner>
  Timing fela(EliminationOrder order, unsigned max_steps) const
  {
    Preconditioner M;
    const double set_up = time_once(A.executor(), [&] { M.initialize(A, order); });
    Timing timing = solve(M, max_steps, set_up);
    timing.details.insert(
        {{"stages", M.n_stages()}, {"MB", M.memory_consumption() / 1e6}, {"shift", M.shift()}});
    if (Vector x = b; order == EliminationOrder::multicolour)
      timing.details["vmult_us"] = 1e6 * time_repeated(A.executor(), [&] { M.vmult(x, b); });
    return timing;
  }

  template <typename Preconditioner>
  Timing solve(const Preconditioner &M, unsigned max_steps, double set_up) const
  {
    IterationNumberControl control(max_steps, 1e-8 * b.l2_norm());
    Vector x(A.m(), A.executor());
    const double seconds = time_once(A.executor(), [&] {
      if (is_symmetric)
        SolverCG(control).solve(A, x, b, M);
      else
        SolverBicgstab(control, {false}).solve(A, x, b, M);
    });
    return {set_up + seconds,
            {{"setup_ms", 1e3 * set_up},
             {"steps", control.last_step()},
             {"step_ms", 1e3 * seconds / control.last_step()},
             {"residual", residual_norm(A, x, b) / b.l2_norm()}}};
  }

  Matrix A;
  const Vector &b;
  bool is_symmetric;
};

// Natural order is too slow to solve a million rows in the time that a suite may take. So those solves are
// cut short, at the same step for both libraries, and the multicolour solve's speed-up over that part is a
// lower bound.
void time_problem(const Run &run, Problem problem)
{
  constexpr unsigned enough = 10000;
  const bool is_cut_short = problem.n_rows() > 1'000'000;
  const unsigned natural_steps = is_cut_short ? 2 : enough;
  const Contest contest(problem.matrix(), problem.b);
  const std::string name = contest.method() + problem.name;

  contest.fela(EliminationOrder::multicolour, 2); // fills the memory pool
  const Timing multicolour = contest.fela(EliminationOrder::multicolour, enough);
  const Timing natural = contest.fela(EliminationOrder::natural, natural_steps);
  Baseline baseline{"natural order", natural.seconds};
  if (run.executor.is_cuda())
  {
    const Timing cusparse = contest.cusparse(natural_steps);
    baseline = {"cuSPARSE", cusparse.seconds};
    run.report(compare(name + " cuSPARSE", cusparse.seconds, baseline, cusparse.details));
  }
  if (is_cut_short)
    baseline.name += concatenate(", ", natural_steps, " steps");
  run.report(compare(name + " natural", natural.seconds, baseline, natural.details));
  run.report(compare(name + " multicolour", multicolour.seconds, baseline, multicolour.details));
}

/// Loads the kernels, since natural order is too slow to run twice.
void warm_up(const Run &run)
{
  for (const double corner : {1.0, 2.0})
  {
    const Matrix A(2, 2, std::vector{0, 2, 4}, std::vector{0, 1, 0, 1}, std::vector{4.0, corner, 1.0, 4.0},
                   run.executor);
    const Vector b(std::vector{1.0, 2.0}, run.executor);
    const Contest contest(A, b);
    contest.fela(EliminationOrder::natural, 2);
    if (run.executor.is_cuda())
      contest.cusparse(2);
  }
}

const Suite ilu("ilu", "set-up and solve with IC or ILU in both orders, beside cuSPARSE", [](const Run &run) {
  warm_up(run);
  for (const std::string &name : run.problems({"poisson-q1-64", "convection-q1-128"}))
    time_problem(run, load_problem(run, name));
});
} // namespace
} // namespace fela::benchmark
