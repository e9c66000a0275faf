#include "solvers/iteration.h"

#include <fela/solvers/solver_bicgstab.h>

#include <algorithm>
#include <cmath>

// In the textbook's letters, with M the preconditioner, the two halves of a step are
//
//     v = A M p,   s = r - α v
//     t = A M s,   r = s - ω t,   p = r + β (p - ω v)
//
// They share their kernels, so that a replayed loop can end after either. Progress::step_is_open tells them
// apart.
namespace fela::internal
{
namespace
{
/// The dot products of w, which is v or t, that Product returns.
enum Dot
{
  shadow_w,
  w_w,
  s_w,
  shadow_s
};

struct BicgstabScalars : Progress
{
  double rho = 0; ///< shadow · r
  double alpha = 0;
  double omega = 0;
  double beta = 0;
  double shadow_norm = 0;
  double residual_norm = 0; ///< Of r or s, whichever is newer.
  double least_cosine = 0;  ///< A dot product below this, relative to its vectors' norms, counts as zero.
  bool restarts = false;    ///< With the next r as shadow residual and direction.
  bool exact_residual = false;
  Forecast next_residual{}; ///< Across ranks.

  FELA_HOST_DEVICE void take_shadow(double norm)
  {
    shadow_norm = residual_norm = norm;
    rho = norm * norm;
  }

  FELA_HOST_DEVICE bool vanishes(double dot, double norms) const
  {
    return std::abs(dot) <= least_cosine * norms;
  }

  FELA_HOST_DEVICE void choose_alpha(const Terms<4> &dots)
  {
    const bool is_undefined = !is_running() || vanishes(dots[shadow_w], shadow_norm * std::sqrt(dots[w_w]));
    alpha = is_undefined ? 0 : rho / dots[shadow_w];
  }

  FELA_HOST_DEVICE void choose_omega_and_beta(const Terms<4> &dots)
  {
    const double t_norm = std::sqrt(dots[w_w]);
    const bool stagnates = vanishes(dots[s_w], t_norm * residual_norm);
    if (stagnates && residual_norm > 0 && (alpha == 0 || t_norm == 0))
      break_down(Verdict::breakdown);

    // Where the minimising ω is zero, another must serve (Sleijpen and van der Vorst, 1995).
    if (!is_running() || t_norm == 0)
      omega = 0;
    else
      omega = stagnates ? 0.7 * residual_norm / t_norm : dots[s_w] / dots[w_w];

    // Finding ρ before r exists lets one pass update both r and p.
    const double new_rho = dots[shadow_s] - omega * dots[shadow_w];
    restarts = alpha == 0 || omega == 0 || vanishes(new_rho, shadow_norm * residual_norm);
    beta = restarts ? 0 : new_rho / rho * (alpha / omega);
    rho = new_rho;
  }

  FELA_HOST_DEVICE void finish_half(double norm)
  {
    residual_norm = norm;
    step_is_open = !step_is_open;
    if (step_is_open ? meets_tolerance(norm) : !exact_residual)
      finish_step(norm);
    if (!step_is_open && restarts)
      take_shadow(norm);
  }
};

struct ChooseCoefficients
{
  BicgstabScalars *c;

  FELA_HOST_DEVICE void operator()(const Terms<4> &dots) const
  {
    if (!std::isfinite(dots[w_w]))
      c->break_down(Verdict::not_finite);
    if (c->step_is_open)
      c->choose_omega_and_beta(dots);
    else
      c->choose_alpha(dots);
  }
};

struct FinishHalf
{
  BicgstabScalars *c;
  FELA_HOST_DEVICE void operator()(double square) const { c->finish_half(std::sqrt(square)); }
};

template <typename Number>
struct Product
{
  const BicgstabScalars *c;
  const Number *shadow, *s;
  Number *v, *t;

  FELA_HOST_DEVICE Terms<4> operator()(Index i, Number w) const
  {
    const double shadow_i = shadow[i], s_i = c->step_is_open ? s[i] : 0;
    (c->step_is_open ? t : v)[i] = w;
    return {shadow_i * w, double{w} * w, s_i * w, shadow_i * s_i};
  }
};

/// Across ranks, also the current residual's dot products with itself and with w.
template <typename Number>
struct ProductForForecast
{
  Product<Number> product;
  const Number *r;

  FELA_HOST_DEVICE Terms<6> operator()(Index i, Number w) const
  {
    const double residual = (product.c->step_is_open ? product.s : r)[i];
    const Terms<4> dots = product(i, w);
    return {dots[0], dots[1], dots[2], dots[3], residual * residual, residual * w};
  }
};

struct ChooseAndForecast
{
  BicgstabScalars *c;

  FELA_HOST_DEVICE void operator()(const Terms<6> &dots) const
  {
    ChooseCoefficients{c}({dots[0], dots[1], dots[2], dots[3]});
    c->next_residual = {dots[4], dots[5], dots[w_w], c->step_is_open ? c->omega : c->alpha};
  }
};

/// Everything that follows a product. With a pointwise M, it keeps M p in place of p, and leaves M s in y.
/// Otherwise it leaves M's next argument in s. Each half loads before it stores, so that the loads overlap.
template <typename Number>
struct Update
{
  const BicgstabScalars *c;
  Pointwise<Number> M;
  const Number *v, *t;
  Number *x, *r, *s, *p, *y, *shadow;

  FELA_HOST_DEVICE double operator()(std::size_t i) const
  {
    const double residual = c->step_is_open ? second_half(i) : first_half(i);
    return residual * residual;
  }

  /// After a breakdown the coefficient is zero, and the direction may not be finite.
  FELA_HOST_DEVICE Number correction(double coefficient, Number direction) const
  {
    return coefficient == 0 ? 0 : static_cast<Number>(coefficient * c->unit * direction);
  }

  FELA_HOST_DEVICE Number first_half(std::size_t i) const
  {
    const Number s_i = r[i] - static_cast<Number>(c->alpha) * v[i];
    if (M.is_complete)
      y[i] = M[i] * s_i;
    else
      x[i] += correction(c->alpha, y[i]);
    return s[i] = s_i;
  }

  FELA_HOST_DEVICE Number second_half(std::size_t i) const
  {
    const auto omega = static_cast<Number>(c->omega), beta = static_cast<Number>(c->beta);
    const Number factor = M[i], s_i = s[i], old_p = p[i];
    const Number r_i = s_i - omega * t[i], p_i = factor * r_i + beta * (old_p - omega * (factor * v[i]));
    if (M.is_complete)
      x[i] += correction(c->alpha, old_p) + correction(c->omega, factor * s_i);
    else
    {
      x[i] += correction(c->omega, y[i]);
      s[i] = p_i;
    }
    p[i] = p_i;
    if (c->restarts)
      shadow[i] = r_i;
    return r[i] = r_i;
  }
};
} // namespace

template <typename Number>
void solve_by(const BicgstabSettings &settings, const SolveTask<Number> &task)
{
  using Vector = DeviceVector<Number>;
  const Executor &executor = task.b.executor();
  const std::size_t n = task.b.size();

  Iteration<Number, BicgstabScalars> iteration(task);
  BicgstabScalars initial;
  initial.take_shadow(iteration.residual_norm / iteration.unit);
  initial.least_cosine =
      std::max(settings.breakdown, 4 * epsilon<Number> / std::sqrt(task.A.communicator.sum(n) + 1.0));
  initial.exact_residual = settings.exact_residual;
  if (!iteration.start(std::nullopt, initial))
    return;

  BicgstabScalars *c = iteration.scalars();
  Vector &x = task.x, &r = iteration.r;
  const Pointwise<Number> M(task.preconditioner, r);
  Vector shadow = r, p = r, y = uninitialised_like(r), v = uninitialised_like(r), t = uninitialised_like(r);
  Vector argument = M.is_complete ? Vector() : r;
  Vector &s = M.is_complete ? r : argument;

  const GlobalSums &sums = iteration.sums;

  const auto half_step = [&](const Vector &preconditioned) {
    if (!M.is_complete)
      apply_plainly(task.preconditioner, y, s);
    const Product<Number> product{c, shadow.data(), s.data(), v.data(), t.data()};
    const Update<Number> update{c,        M,        v.data(), t.data(), x.data(),
                                r.data(), s.data(), p.data(), y.data(), shadow.data()};
    if (!sums.span_ranks())
      apply(task.A, t, preconditioned, product, Sum<Terms<4>>{}, ChooseCoefficients{c});
    else
    {
      sums.apply_unfused(task.A, t, preconditioned, ProductForForecast<Number>{product, r.data()},
                         Sum<Terms<6>>{}, ChooseAndForecast{c});
      if (const Forecast next = Utilities::CUDA::read_value(&c->next_residual, executor); next.is_reliable)
      {
        parallel_for(executor, n, update);
        return sums.finish_with(FinishHalf{c}, next.square);
      }
    }
    sums.reduce(n, update, Sum<double>{}, FinishHalf{c});
  };
  const auto whole_step = [&] {
    half_step(M.is_complete ? p : y);
    half_step(y);
    if (!settings.exact_residual)
      return;
    apply_plainly(task.A, t, x);
    sums.reduce(n, entrywise(SubtractFromRightHandSide{1 / iteration.unit}, t.data(), task.b.data()),
                Sum<double>{}, FinishStepWithSquare{c});
  };

  if (M.is_complete)
    apply_plainly(task.preconditioner, p, r);
  iteration.supervisor.may_run_ahead = has_short_steps(task) && !settings.exact_residual;
  if (M.is_complete || settings.exact_residual)
    iteration.run(whole_step);
  else
    iteration.run([&] { half_step(y); });
}

template void solve_by(const BicgstabSettings &, const SolveTask<float> &);
template void solve_by(const BicgstabSettings &, const SolveTask<double> &);
} // namespace fela::internal
