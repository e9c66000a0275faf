#include "solvers/iteration.h"

#include <fela/base/atomics.h>
#include <fela/solvers/solver_richardson.h>

#include <cmath>

namespace fela::internal
{
namespace
{
struct RichardsonScalars : Progress
{
  int left_out_an_entry = 0; ///< On this rank, as it would not have been finite.

  /// A square of the step's norm, with that flag once, so that ranks need one reduction for both.
  FELA_HOST_DEVICE Terms<2> with_flag(std::size_t i, double square) const
  {
    return {square, i == 0 && left_out_an_entry > 0 ? 1.0 : 0.0};
  }
};

template <typename Number>
struct Correct
{
  RichardsonScalars *s;
  AddIfFinite<Number> add;

  FELA_HOST_DEVICE void operator()(Number &x, Number d, Number factor = 1) const
  {
    if (s->is_running() && add(x, d, factor) > 0)
      atomic_max(s->left_out_an_entry, 1);
  }
};

template <typename Number>
struct Residual
{
  const RichardsonScalars *s;
  SubtractFromRightHandSide subtract;
  const Number *b;
  Number *r;

  FELA_HOST_DEVICE Terms<2> operator()(Index i, Number product) const
  {
    const double square = subtract(product, b[i]);
    r[i] = product;
    return s->with_flag(i, square);
  }
};

template <typename Number>
struct Square
{
  const RichardsonScalars *s;
  const Number *d;
  FELA_HOST_DEVICE Terms<2> operator()(std::size_t i) const { return s->with_flag(i, double{d[i]} * d[i]); }
};

struct FinishStepIf
{
  bool counts;
  RichardsonScalars *s;

  FELA_HOST_DEVICE void operator()(const Terms<2> &sums) const
  {
    if (!counts)
      return;
    FailIfAny{s}(static_cast<int>(sums[1]));
    s->finish_step(std::sqrt(sums[0]));
  }
};
} // namespace

template <typename Number>
void solve_by(const RichardsonSettings &settings, const SolveTask<Number> &task)
{
  using Vector = DeviceVector<Number>;
  require(std::isfinite(settings.omega) && settings.omega != 0, "the damping factor cannot be ",
          settings.omega);
  const Executor &executor = task.b.executor();
  const std::size_t n = task.b.size();
  const bool judges_d = settings.use_preconditioned_residual;

  Iteration<Number, RichardsonScalars> iteration(task);
  Vector &x = task.x, &r = iteration.r;
  const auto M = judges_d ? Pointwise<Number>() : Pointwise<Number>(task.preconditioner, r);
  Vector d = M.is_complete ? Vector() : uninitialised_like(r);
  if (judges_d)
    apply_plainly(task.preconditioner, d, r);
  if (!iteration.start(judges_d ? std::optional<double>(l2_norm(task.A.communicator, d)) : std::nullopt))
    return;

  RichardsonScalars *s = iteration.scalars();
  const GlobalSums residual_sums(judges_d ? Communicator() : task.A.communicator, executor);
  const auto correct = [&](const auto *...arrays) {
    parallel_for(executor, n,
                 entrywise(Correct<Number>{s, {settings.omega * iteration.unit}}, x.data(), arrays...));
  };
  iteration.supervisor.may_run_ahead = has_short_steps(task) && !judges_d;
  iteration.run([&] {
    if (!M.is_complete && !judges_d)
      apply_plainly(task.preconditioner, d, r);
    if (M.factors != nullptr)
      correct(r.data(), M.factors);
    else
      correct((M.is_complete ? r : d).data());

    residual_sums.apply(task.A, r, x, Residual<Number>{s, {1 / iteration.unit}, task.b.data(), r.data()},
                        Sum<Terms<2>>{}, FinishStepIf{!judges_d, s});
    if (!judges_d)
      return;
    apply_plainly(task.preconditioner, d, r);
    iteration.sums.reduce(n, Square<Number>{s, d.data()}, Sum<Terms<2>>{}, FinishStepIf{true, s});
  });
}

template void solve_by(const RichardsonSettings &, const SolveTask<float> &);
template void solve_by(const RichardsonSettings &, const SolveTask<double> &);
} // namespace fela::internal
