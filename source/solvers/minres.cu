#include "solvers/lanczos.h"
#include "solvers/rotation.h"

#include <fela/solvers/solver_minres.h>

#include <cmath>

// After Paige and Saunders (1975). Rotations turn the Lanczos matrix into a triangular one with three
// diagonals, so each direction follows from the two before it. A direction's pivot is known only at the end
// of its step: it is stored undivided, and x takes it in during the next step, which reads it anyway.
namespace fela::internal
{
namespace
{
struct MinResScalars : Progress, LanczosScalars
{
  double epsilon = 0;
  double residual = 0; ///< The rotated right-hand side's last entry.

  /// Of the last step, and of the one before.
  Rotation rotation[2];
  double inverse_pivot[2]{};

  double weight[2]{}; ///< How much of those steps' stored directions to subtract from the new one.
  double rotated_diagonal = 0;
  double column_squares = 0;
  double pending = 0; ///< The multiple of the last direction that x has yet to take.
  int last = 0;       ///< Which of the two arrays holds the last direction.

  FELA_HOST_DEVICE void use_diagonal()
  {
    double column[3] = {0, off_diagonal, diagonal};
    column_squares = off_diagonal * off_diagonal + diagonal * diagonal;
    rotation[1].apply(column[0], column[1]);
    rotation[0].apply(column[1], column[2]);
    weight[1] = column[0] * inverse_pivot[1];
    weight[0] = column[1] * inverse_pivot[0];
    rotated_diagonal = column[2];
  }

  FELA_HOST_DEVICE void use_off_diagonal(bool preconditioner_is_indefinite)
  {
    pending = 0;
    if (!is_running())
      return;
    const double pivot = std::hypot(rotated_diagonal, off_diagonal);
    if (preconditioner_is_indefinite)
      return break_down(Verdict::indefinite_preconditioner);
    if (!std::isfinite(pivot))
      return break_down(Verdict::not_finite);
    if (residual == 0) // only a caller's check goes on from here
      return finish_step(0);
    if (is_dependent(pivot, std::sqrt(column_squares + off_diagonal * off_diagonal), epsilon))
      return break_down(Verdict::breakdown);

    rotation[1] = rotation[0];
    rotation[0] = Rotation::onto_first(rotated_diagonal, off_diagonal, pivot);
    inverse_pivot[1] = inverse_pivot[0];
    inverse_pivot[0] = 1 / pivot;
    pending = rotation[0].cosine * residual * unit / pivot;
    residual *= -rotation[0].sine;
    last = 1 - last;
    finish_step(std::abs(residual));
  }
};

template <typename Number>
struct Advance
{
  const MinResScalars *s;
  Number *x;
  Number *directions[2];

  FELA_HOST_DEVICE Number *direction(int which) const { return which == 0 ? directions[0] : directions[1]; }

  /// Brings x up to date.
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    if (s->pending != 0)
      x[i] += static_cast<Number>(s->pending * direction(s->last)[i]);
  }

  /// Also makes the new direction of the Lanczos vector z, in the place of the oldest.
  FELA_HOST_DEVICE void operator()(std::size_t i, double z) const
  {
    Number &oldest = direction(1 - s->last)[i];
    const double newest = z - s->weight[0] * direction(s->last)[i] - s->weight[1] * oldest;
    (*this)(i);
    oldest = static_cast<Number>(newest);
  }
};

struct ForgetStep
{
  MinResScalars *s;
  FELA_HOST_DEVICE void operator()(std::size_t) const { s->pending = 0; }
};
} // namespace

template <typename Number>
void solve_by(MinResSettings, const SolveTask<Number> &task)
{
  const Executor &executor = task.b.executor();
  const std::size_t n = task.b.size();

  Iteration<Number, MinResScalars> iteration(task);
  Lanczos<Number> lanczos(task.A, task.preconditioner, iteration.r);
  const auto squares =
      wait_for_result<LanczosLengths>(executor, [&](const auto &post) { lanczos.measure(post); });
  if (shows_indefiniteness(squares))
    iteration.supervisor.fail(0, iteration.residual_norm, Verdict::indefinite_preconditioner);

  MinResScalars initial;
  initial.epsilon = epsilon<Number>;
  initial.residual = std::sqrt(squares[0]);
  initial.inverse_length = initial.residual > 0 ? 1 / initial.residual : 0;
  if (!iteration.start(initial.residual, initial))
    return;

  MinResScalars *s = iteration.scalars();
  DeviceVector<Number> even(n, executor), odd(n, executor);
  const Advance<Number> advance{s, task.x.data(), {even.data(), odd.data()}};
  iteration.supervisor.may_run_ahead = has_short_steps(task);
  iteration.run([&] { lanczos.step(s, advance); },
                [&] {
                  parallel_for(executor, n, advance);
                  parallel_for(executor, 1, ForgetStep{s});
                });
}

template void solve_by(MinResSettings, const SolveTask<float> &);
template void solve_by(MinResSettings, const SolveTask<double> &);
} // namespace fela::internal
