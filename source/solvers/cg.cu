#include "solvers/iteration.h"

#include <fela/solvers/solver_cg.h>

#include <cmath>

namespace fela::internal
{
namespace
{
struct CgScalars : Progress
{
  double rz = 0;    ///< r · z, z being the preconditioned residual.
  double pq = 0;    ///< p · q, q being A p.
  double alpha = 0; ///< The step along p that x has yet to take.
  double beta = 0;
  bool rz_changed_sign = false;
  bool flexible = false;

  /// Across ranks: the next r · r, and with a pointwise preconditioner r · z.
  Forecast next[2]{};

  FELA_HOST_DEVICE void choose_direction(double new_rz, double zq)
  {
    rz_changed_sign = rz != 0 && new_rz / rz < 0;
    beta = rz == 0 ? 0 : flexible ? -zq / pq : new_rz / rz;
    rz = new_rz;
  }

  /// Only signs are tested, so units do not matter. A negative definite matrix is as good as a positive one.
  FELA_HOST_DEVICE void choose_step_length(double new_pq)
  {
    if (!std::isfinite(new_pq) || !std::isfinite(rz))
      break_down(Verdict::not_finite);
    else if (rz == 0 || rz_changed_sign || (rz < 0 && new_pq > 0 && pq == 0))
      break_down(Verdict::indefinite_preconditioner);
    else if (new_pq == 0 || (pq != 0 && new_pq / pq < 0) || !std::isfinite(rz / new_pq))
      break_down(Verdict::indefinite_matrix);
    pq = new_pq;
    alpha = is_running() ? rz / pq : 0;
  }
};

/// Takes the sums of a kernel below to the scalars.
struct Finish
{
  CgScalars *s;

  /// One thread does this while the GPU waits, so it fetches all scalars at once and not one after another.
  template <typename Change>
  FELA_HOST_DEVICE void update(const Change &change) const
  {
    CgScalars scalars = *s;
    change(scalars);
    *s = scalars;
  }
};

struct ChooseDirection : Finish
{
  FELA_HOST_DEVICE void operator()(const Terms<2> &sums) const { s->choose_direction(sums[0], sums[1]); }
};

struct ChooseStepLength : Finish
{
  FELA_HOST_DEVICE void operator()(double pq) const
  {
    update([&](CgScalars &scalars) { scalars.choose_step_length(pq); });
  }
};

struct FinishStep : Finish
{
  FELA_HOST_DEVICE void operator()(double rr) const { s->finish_step(std::sqrt(rr)); }
  FELA_HOST_DEVICE void operator()(const Terms<2> &sums) const
  {
    update([&](CgScalars &scalars) {
      scalars.finish_step(std::sqrt(sums[0]));
      scalars.choose_direction(sums[1], 0);
    });
  }
};

struct ForgetStep : Finish
{
  FELA_HOST_DEVICE void operator()(std::size_t) const { s->alpha = 0; }
};

template <typename Number>
struct PreconditionedDots
{
  const Number *r;
  const Number *q; // none unless flexible
  FELA_HOST_DEVICE Terms<2> operator()(Index i, double z) const
  {
    return {r[i] * z, q == nullptr ? 0 : q[i] * z};
  }
};

/// x += α p, and p = z + β p.
template <typename Number>
struct Advance
{
  const CgScalars *s;

  FELA_HOST_DEVICE void operator()(Number &x, Number p) const
  {
    if (s->alpha != 0) // after a breakdown p may not be finite
      x += static_cast<Number>(s->alpha * s->unit) * p;
  }

  FELA_HOST_DEVICE void operator()(Number &x, Number &p, Number z) const
  {
    (*this)(x, p);
    p = z + static_cast<Number>(s->beta) * p;
  }

  FELA_HOST_DEVICE void operator()(Number &x, Number &p, Number r, Number factor) const
  {
    (*this)(x, p, factor *r);
  }
};

template <typename Number>
struct StoreAndDot
{
  Number *q;
  const Number *p;
  FELA_HOST_DEVICE double operator()(Index i, Number product) const
  {
    q[i] = product;
    return double{p[i]} * product;
  }
};

/// r -= α q, and r · r. Given a pointwise preconditioner's factor, also the next r · z.
template <typename Number>
struct UpdateResidual
{
  const CgScalars *s;

  FELA_HOST_DEVICE double operator()(Number &r, Number q) const
  {
    r -= static_cast<Number>(s->alpha) * q;
    return double{r} * r;
  }

  FELA_HOST_DEVICE Terms<2> operator()(Number &r, Number q, Number factor) const
  {
    const double rr = (*this)(r, q);
    return {rr, rr * factor};
  }
};

/// p · q; then r · r, r · q and q · q; then those three weighted by a pointwise preconditioner.
template <typename Number>
struct DotsForForecast
{
  const Number *p, *r;
  Pointwise<Number> M;

  FELA_HOST_DEVICE Terms<7> operator()(Index i, double q) const
  {
    const double r_i = r[i], factor = M[i], rr = r_i * r_i, rq = r_i * q, qq = q * q;
    return {p[i] * q, rr, rq, qq, factor * rr, factor * rq, factor * qq};
  }
};

struct ChooseStepLengthAndForecast : Finish
{
  bool is_pointwise;

  FELA_HOST_DEVICE void operator()(const Terms<7> &sums) const
  {
    if (is_pointwise)
      s->rz = sums[4];
    s->choose_step_length(sums[0]);
    s->next[0] = {sums[1], sums[2], sums[3], s->alpha};
    s->next[1] = {sums[4], sums[5], sums[6], s->alpha};
  }
};

struct FinishUnpreconditionedStep : Finish
{
  FELA_HOST_DEVICE void operator()(double rr) const { FinishStep{s}(Terms<2>{rr, rr}); }
};
} // namespace

// Each step starts with the preconditioner, so that none is wasted on the final residual, and x trails by one
// update, so that p is read once. A pointwise preconditioner needs no pass of its own: three kernels a step.
// Across ranks, forecasts leave one reduction a step, and another for a preconditioner that is not pointwise.
template <typename Number>
void solve_cg(const SolveTask<Number> &task, bool flexible)
{
  using Vector = DeviceVector<Number>;
  const OperatorRef<Number> &M = task.preconditioner;
  const bool is_pointwise = M.is_identity || M.factors != nullptr;

  Iteration<Number, CgScalars> iteration(task);
  CgScalars initial;
  initial.flexible = flexible && !is_pointwise;
  if (!iteration.start(std::nullopt, initial))
    return;

  const Executor &executor = task.b.executor();
  const std::size_t n = task.b.size();
  CgScalars *s = iteration.scalars();
  Vector &x = task.x, &r = iteration.r;
  Vector p(n, executor), q = initial.flexible ? p : uninitialised_like(r);
  Vector z = is_pointwise ? Vector() : uninitialised_like(r);
  const Number *factors = M.factors != nullptr ? M.factors->data() : nullptr;

  const GlobalSums &sums = iteration.sums;

  const auto precondition = [&] {
    sums.apply_unfused(M, z, r, PreconditionedDots<Number>{r.data(), initial.flexible ? q.data() : nullptr},
                       Sum<Terms<2>>{}, ChooseDirection{s});
  };
  const auto step = [&] {
    if (!is_pointwise)
      precondition();

    if (M.factors != nullptr)
      parallel_for(executor, n, entrywise(Advance<Number>{s}, x.data(), p.data(), r.const_data(), factors));
    else
      parallel_for(executor, n,
                   entrywise(Advance<Number>{s}, x.data(), p.data(), (is_pointwise ? r : z).const_data()));

    const auto update = entrywise(UpdateResidual<Number>{s}, r.data(), q.const_data());
    if (!sums.span_ranks())
      apply(task.A, q, p, StoreAndDot<Number>{q.data(), p.data()}, Sum<double>{}, ChooseStepLength{s});
    else
    {
      sums.apply_unfused(task.A, q, p, DotsForForecast<Number>{p.data(), r.data(), {M, r}}, Sum<Terms<7>>{},
                         ChooseStepLengthAndForecast{{s}, is_pointwise});
      const auto [rr, rz] = Utilities::CUDA::read_value(s, executor).next;
      if (rr.is_reliable && rz.is_reliable)
      {
        parallel_for(executor, n, update);
        return is_pointwise ? sums.finish_with(FinishStep{s}, Terms<2>{rr.square, rz.square})
                            : sums.finish_with(FinishStep{s}, rr.square);
      }
    }

    if (M.factors != nullptr)
      sums.reduce(n, entrywise(update.function, r.data(), q.const_data(), factors), Sum<Terms<2>>{},
                  FinishStep{s});
    else if (is_pointwise)
      sums.reduce(n, update, Sum<double>{}, FinishUnpreconditionedStep{s});
    else
      sums.reduce(n, update, Sum<double>{}, FinishStep{s});
  };
  const auto update_solution = [&] {
    parallel_for(executor, n, entrywise(Advance<Number>{s}, x.data(), p.const_data()));
    parallel_for(executor, 1, ForgetStep{s});
  };

  if (is_pointwise)
    precondition();
  iteration.supervisor.may_run_ahead = has_short_steps(task);
  iteration.run(step, update_solution);
}

template void solve_cg(const SolveTask<float> &, bool);
template void solve_cg(const SolveTask<double> &, bool);
} // namespace fela::internal
