#include "solvers/iteration.h"

#include <fela/lac/entry_functions.h>
#include <fela/solvers/solver_richardson.h>

#include <cmath>

namespace fela::internal
{
namespace
{
template <typename Number>
struct Residual
{
  SubtractFromRightHandSide subtract;
  const Number *b;
  Number *r;

  FELA_HOST_DEVICE double operator()(Index i, Number product) const
  {
    const double square = subtract(product, b[i]);
    r[i] = product;
    return square;
  }
};

struct FinishStepIf
{
  bool counts;
  FinishStepWithSquare finish;

  FELA_HOST_DEVICE void operator()(double square) const
  {
    if (counts)
      finish(square);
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

  Iteration<Number, Progress> iteration(task);
  Vector &x = task.x, &r = iteration.r;
  const auto M = judges_d ? Pointwise<Number>() : Pointwise<Number>(task.preconditioner, r);
  Vector d = M.is_complete ? Vector() : uninitialised_like(r);
  if (judges_d)
    apply_plainly(task.preconditioner, d, r);
  if (!iteration.start(judges_d ? std::optional<double>(d.l2_norm()) : std::nullopt))
    return;

  Progress *progress = iteration.scalars();
  const auto correct = [&](const auto *...arrays) {
    parallel_reduce(executor, n,
                    entrywise(AddIfFinite<Number>{settings.omega * iteration.unit}, x.data(), arrays...),
                    Sum<int>{}, FailIfAny{progress});
  };
  iteration.run([&] {
    if (!M.is_complete && !judges_d)
      apply_plainly(task.preconditioner, d, r);
    if (M.factors != nullptr)
      correct(r.data(), M.factors);
    else
      correct((M.is_complete ? r : d).data());

    apply(task.A, r, x, Residual<Number>{{1 / iteration.unit}, task.b.data(), r.data()}, Sum<double>{},
          FinishStepIf{!judges_d, {progress}});
    if (!judges_d)
      return;
    apply_plainly(task.preconditioner, d, r);
    parallel_reduce(executor, n, entrywise(entry::Dot{}, d.const_data()), Sum<double>{},
                    FinishStepWithSquare{progress});
  });
}

template void solve_by(const RichardsonSettings &, const SolveTask<float> &);
template void solve_by(const RichardsonSettings &, const SolveTask<double> &);
} // namespace fela::internal
