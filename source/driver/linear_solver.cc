#include "base/shared_errors.h"
#include "driver/residuals.h"
#include "driver/strategy.h"

#include <fela/driver/linear_solver.h>
#include <fela/solvers/solver_base.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fela
{
namespace internal
{
namespace
{
/// One call of solve(). Each run of a method finds a correction for the recomputed residual, so whatever its
/// own stopping test is worth, running it again refines the answer.
template <typename Number>
class Solve
{
public:
  using Vector = DeviceVector<Number>;

  Solve(Strategy<Number> &solve_strategy, Vector &solution, const Vector &rhs)
      : strategy(solve_strategy), system(strategy.system), x(solution), b(&rhs)
  {
    report.matrix = system.facts();
    report.renumbered = system.order.has_value();
    report.solver = strategy.recipe().solver;
    report.preconditioner = strategy.recipe().preconditioner;
  }

  SolveReport run()
  {
    start();
    Verdict verdict = Verdict::breakdown;
    while (!is_solved())
    {
      if (steps_left() == 0)
        fail(Verdict::out_of_steps, describe(Verdict::out_of_steps));
      const bool is_ready = strategy.prepare();
      std::ranges::move(std::exchange(strategy.refused, {}), std::back_inserter(report.attempts));
      if (!is_ready)
        fail(verdict, summarise_attempts());
      try
      {
        verdict = attempt(strategy.recipe());
      }
      catch (const OutOfMemory &shortage)
      {
        rethrow_unless_shared(shortage, system.ranks());
        report.attempts.back().outcome = shortage.what();
        if (x_is_zero)
          x = 0;
      }
      if (!is_solved())
        strategy.give_up(verdict);
    }
    report.converged = true;
    return finish();
  }

private:
  static constexpr double epsilon = std::numeric_limits<Number>::epsilon();

  /// The two norms weigh the rows differently, so without this margin ordinary systems would need more steps.
  static constexpr double scaled_margin = 10;

  double error(const Norms &norms) const
  {
    return std::max(norms.plain / b_norms.plain, norms.scaled / b_norms.scaled / scaled_margin);
  }
  bool is_solved() const { return residual.plain == 0 || error(residual) <= system.settings.tolerance; }
  unsigned steps_left() const { return system.settings.max_steps - report.steps; }

  void start()
  {
    const StartNorms norms = measure_start(system, x, *b);
    b_norms = norms.b;
    residual = {b_norms, b_norms.plain};
    x_is_zero = norms.x == 0;
    if (!x_is_zero && (b_norms.plain == 0 || !std::isfinite(norms.x)))
    {
      x = 0;
      x_is_zero = true;
    }
    if (!std::isfinite(b_norms.plain))
      fail(Verdict::not_finite, "the right-hand side is not finite");

    const bool drops_a_part = !system.null_space.empty() && system.facts().symmetric && b_norms.plain > 0;
    if (drops_a_part)
      drop_null_space_from_b();
    if (!x_is_zero)
      system.null_space.project(x);
    if (!x_is_zero || drops_a_part)
      residual = measure_residual(system, r, x, *b);
  }

  void drop_null_space_from_b()
  {
    for (const Vector &direction : system.null_space.basis())
      report.dropped_part =
          std::hypot(report.dropped_part, system.ranks().sum(direction * *b) / b_norms.plain);
    projected_b.reinit(*b, true);
    system.null_space.project(projected_b, *b);
    b = &projected_b;
  }

  /// Runs a recipe for as long as that helps.
  Verdict attempt(Recipe recipe)
  {
    report.solver = recipe.solver;
    report.preconditioner = recipe.preconditioner;
    auto &record = report.attempts.emplace_back(recipe.solver, recipe.preconditioner, recipe.reason);
    system.announce("solving by ", name_of(recipe.solver));
    recipe.max_steps = std::min(recipe.max_steps, steps_left());

    Verdict verdict = Verdict::converged;
    for (double aim = 1; verdict == Verdict::converged && !is_solved(); aim = 0.25)
    {
      const Residual before = residual;
      const RunResult run =
          correct(recipe, std::max(aim * system.settings.tolerance / error(residual), 8 * epsilon));
      recipe.max_steps -= run.steps;
      record.steps += run.steps;
      report.steps += run.steps;
      verdict = run.verdict == Verdict::converged && !is_below(residual, before, 0.5) ? Verdict::stalled
                                                                                      : run.verdict;
    }

    record.outcome = describe(is_solved() ? Verdict::converged : verdict);
    if (!is_solved() && verdict != Verdict::out_of_steps && only_round_off_is_left())
      fail(Verdict::stalled,
           concatenate("what is left is round-off, so ", sizeof(Number) == 4 ? "single" : "double",
                       " precision cannot reach the tolerance of ", system.settings.tolerance));
    return verdict;
  }

  bool only_round_off_is_left() const
  {
    const Norms noise = estimate_round_off(system, x);
    return error({std::fdim(residual.plain, noise.plain), std::fdim(residual.scaled, noise.scaled)}) <=
           system.settings.tolerance;
  }

  /// While penalty rows settle, only the significant part of the residual falls.
  bool is_below(const Residual &a, const Residual &other, double factor) const
  {
    return error(a) < factor * error(other) || (a.significant < factor * other.significant &&
                                                a.plain / b_norms.plain <= system.settings.tolerance);
  }

  /// Runs the method once, and keeps the result if it is better.
  RunResult correct(const Recipe &recipe, double reduction)
  {
    Vector other_x, new_r;
    if (!x_is_zero)
      other_x.reinit(x);
    Vector &new_x = x_is_zero ? x : other_x;
    const RunResult run = strategy.method().run(recipe, reduction, new_x, x_is_zero ? *b : r);
    if (!x_is_zero)
      new_x += x;
    const Residual result = measure_residual(system, new_r, new_x, *b);

    // The error of conjugate gradients falls even while the residual grows.
    const bool was_cut_short = recipe.solver == SolverKind::cg && run.verdict == Verdict::out_of_steps;
    if (std::isfinite(result.plain) &&
        (is_below(result, residual, 1) || (was_cut_short && error(result) < 1e3 * error(residual))))
    {
      if (!std::exchange(x_is_zero, false))
        x = new_x;
      r.swap(new_r);
      residual = result;
    }
    else if (x_is_zero)
      x = 0;
    return run;
  }

  std::string summarise_attempts() const
  {
    const SolveReport::Attempt &first = report.attempts.front();
    if (report.attempts.size() == 1)
      return first.outcome;
    return concatenate("all ", report.attempts.size(), " methods failed; for the first, ", first.outcome);
  }

  SolveReport finish()
  {
    if (residual.plain != 0)
    {
      report.relative_residual = residual.plain / b_norms.plain;
      report.scaled_residual = residual.scaled / b_norms.scaled;
    }
    return std::move(report);
  }

  [[noreturn]] void fail(Verdict verdict, const std::string &cause)
  {
    strategy.rewind();
    report.failure = cause;
    throw SolveFailure(finish(), residual.plain, verdict);
  }

  Strategy<Number> &strategy;
  const System<Number> &system;
  Vector &x;
  const Vector *b;
  Vector projected_b;
  Norms b_norms;

  bool x_is_zero = false; ///< Then the residual is b itself, and a method can work in x.
  Vector r;
  Residual residual;
  SolveReport report;
};
} // namespace
} // namespace internal

template <typename Number>
LinearSolver<Number>::LinearSolver(const Matrix &A, SolverSettings<std::type_identity_t<Number>> settings)
    : LinearSolver(internal::on_one_process(A), std::move(settings))
{}

template <typename Number>
LinearSolver<Number>::LinearSolver(const DistributedMatrix<Number> &A,
                                   SolverSettings<std::type_identity_t<Number>> settings)
    : state(std::make_unique<internal::Strategy<Number>>(A, std::move(settings)))
{}

template <typename Number>
LinearSolver<Number>::LinearSolver(LinearSolver &&) noexcept = default;

template <typename Number>
LinearSolver<Number> &LinearSolver<Number>::operator=(LinearSolver &&) noexcept = default;

template <typename Number>
LinearSolver<Number>::~LinearSolver() = default;

template <typename Number>
internal::Strategy<Number> &LinearSolver<Number>::strategy() const
{
  require(state != nullptr, "the solver has been moved from");
  return *state;
}

template <typename Number>
SolveReport LinearSolver<Number>::solve(Vector &x, const Vector &b)
{
  const Matrix &A = strategy().system.matrix.local();
  strategy().system.ranks().fail_together([&] {
    b.require_layout(A.m(), A.executor(), "the right-hand side");
    x.require_layout(A.m(), A.executor(), "the solution vector");
    require(x.size() == 0 || x.data() != b.data(), "the solution cannot overwrite the right-hand side");
  });
  return internal::Solve<Number>(strategy(), x, b).run();
}

template <typename Number>
SolveReport LinearSolver<Number>::solve(DistributedVector<Number> &x, const DistributedVector<Number> &b)
{
  const Partitioner &rows = *strategy().system.matrix.row_partitioner();
  b.require_owners(rows, "the right-hand side");
  x.require_owners(rows, "the solution vector");
  SolveReport report;
  internal::solve_on_entries(x, [&](Vector &owned) { report = solve(owned, b.owned()); });
  return report;
}

template <typename Number>
void LinearSolver<Number>::update(const Matrix &A)
{
  update(internal::on_one_process(A));
}

template <typename Number>
void LinearSolver<Number>::update(const DistributedMatrix<Number> &A)
{
  strategy().update(A);
}

template <typename Number>
const MatrixFacts &LinearSolver<Number>::facts() const
{
  return strategy().system.facts();
}

template class LinearSolver<float>;
template class LinearSolver<double>;
} // namespace fela
