#include "solvers/arnoldi.h"

#include <fela/lac/entry_functions.h>
#include <fela/solvers/solver_gmres.h>

#include <algorithm>

namespace fela::internal
{
namespace
{
using namespace arnoldi;

/// A team's scratch memory holds a few numbers for each basis vector.
constexpr unsigned longest_cycle = 900;
static_assert(DotProducts<double>::scratch_bytes(longest_cycle) <= max_scratch_bytes);

/// Enough to fill a large GPU, and few enough for one team to add up their sums.
constexpr std::size_t most_teams = 768;

constexpr std::size_t round_up(std::size_t n, std::size_t multiple)
{
  return (n + multiple - 1) / multiple * multiple;
}

enum class Side
{
  left,
  right,
  flexible
};

template <typename Number>
struct StartCycle
{
  Scalars *s;
  double *rotated_rhs;
  double norm;
  const Number *residual;
  Pointwise<Number> right;
  Number *first_vector, *argument;
  std::size_t n;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    if (i < n) // a rank without entries needs the scalars too
    {
      const Number factor = right[i], v = norm == 0 ? 0 : static_cast<Number>(residual[i] / norm);
      first_vector[i] = v;
      argument[i] = factor * v;
    }
    if (i > 0)
      return;
    rotated_rhs[0] = norm;
    s->column = 0;
    s->keep_going = 1;
    s->verdict = Verdict::iterate;
  }
};

/// Finds the weights of the basis vectors that minimise the residual.
struct SubstituteBack
{
  const Scalars *s;
  Projection small;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t) const
  {
    auto *rhs = team.scratch<double>();
    for (int k = team.rank; k < s->column; k += team.size)
      rhs[k] = small.rotated_rhs[k];
    for (int j = s->column - 1; j >= 0; --j)
    {
      team.sync();
      const double *column = small.triangle + j * small.m;
      const double weight = rhs[j] / column[j];
      for (int k = team.rank; k < j; k += team.size)
        rhs[k] -= weight * column[k];
      if (team.is_leader())
        small.weights[j] = weight;
    }
  }
};

/// result = start + unit M (V y), for a pointwise M.
template <typename Number>
struct Combine
{
  const Scalars *s;
  Basis<Number> V;
  const double *y;
  double unit;
  Pointwise<Number> M;
  const Number *start; // none for zero
  Number *result;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const Number old = start != nullptr ? start[i] : 0;
    result[i] =
        s->column == 0 ? old : old + static_cast<Number>(unit * M[i] * V.combination(y, s->column, i));
  }
};

template <typename Number>
class Gmres
{
public:
  using Vector = DeviceVector<Number>;

  Gmres(const SolveTask<Number> &solve_task, Side preconditioned_side, unsigned cycle_length,
        bool judges_other_residual, bool repeats)
      : task(solve_task), side(preconditioned_side),
        m(static_cast<int>(std::clamp<std::size_t>(ranks.sum(n), 1, cycle_length))),
        measures_each_step(judges_other_residual), always_repeats(repeats)
  {}

  void solve()
  {
    double norm = minimised_norm(iteration.residual_norm / unit, 0), first_value = norm;
    if (measures_each_step)
      first_value = side == Side::left ? iteration.residual_norm / unit : l2_norm(ranks, precondition(w));
    Scalars initial;
    initial.epsilon = epsilon<Number>;
    initial.always_repeats = always_repeats;
    initial.caller_finishes_step = measures_each_step;
    if (!iteration.start(first_value, initial))
      return;

    supervisor.may_run_ahead = has_short_steps(task) && !measures_each_step && !always_repeats;
    for (;;)
    {
      const Progress now = cycle(norm);
      const bool has_converged = !supervisor.goes_on(now);
      if (has_converged && !estimate_may_deceive(now))
        return;
      const double earlier_norm = std::exchange(norm, recomputed_norm(now.step));
      // A cycle that gains nothing has met round-off, and another would do no better.
      if (has_converged && (norm * unit <= 2 * goal(now.rule) || !(norm < earlier_norm / 2)))
        return;
    }
  }

private:
  static double goal(const StoppingRule &rule)
  {
    return std::max(rule.tolerance, rule.reduction * rule.first_value);
  }

  /// The estimate holds only as far as the preconditioner is linear, and one in float is so to 7 digits.
  bool estimate_may_deceive(const Progress &now) const
  {
    return !pointwise.is_complete && side != Side::flexible && !measures_each_step &&
           now.value <= goal(now.rule) && now.step < now.rule.max_steps;
  }

  double recomputed_norm(unsigned step)
  {
    const double norm = compute_residual(task.A, w, task.x, task.b) / unit;
    if (unit != 1)
      w /= static_cast<Number>(unit);
    return minimised_norm(norm, step);
  }

  const Vector &precondition(const Vector &src)
  {
    apply_plainly(task.preconditioner, z, src);
    return z;
  }

  /// Given the residual in w and its norm. From the left, what is minimised is then in z.
  double minimised_norm(double norm, unsigned step)
  {
    if (side != Side::left)
      return norm;
    const double preconditioned_norm = l2_norm(ranks, precondition(w));
    if (preconditioned_norm == 0 && norm > 0)
      supervisor.fail(step, norm * unit, Verdict::breakdown);
    return preconditioned_norm;
  }

  Progress cycle(double norm)
  {
    if (is_observed)
      cycle_start = task.x;
    parallel_for(executor, std::max<std::size_t>(n, 1),
                 StartCycle<Number>{s, small.rotated_rhs, norm, (side == Side::left ? z : w).data(), right,
                                    V[0], argument.data(), n});

    const auto for_watchers = [this] { update_solution(); };
    Progress now;
    do
    {
      now = supervisor.advance(s, [this] { step(); }, for_watchers);
      if (now.is_running() && now.step_is_open)
      {
        orthogonalise(true);
        measure();
        now = supervisor.await_step(s, for_watchers);
      }
    } while (now.is_running() && now.keep_going != 0);

    update_solution();
    if (preconditions_correction &&
        Utilities::CUDA::read_value<Progress>(s, executor).verdict == Verdict::not_finite)
      now.verdict = Verdict::not_finite;
    return now;
  }

  void step()
  {
    if (pointwise.is_complete)
      apply_plainly(task.A, w, argument);
    else if (side == Side::left)
    {
      apply_plainly(task.A, z, argument);
      apply_plainly(task.preconditioner, w, z);
    }
    else
      apply_plainly(task.A, w, precondition(argument));
    orthogonalise(false);
    if (always_repeats)
      orthogonalise(true);
    measure();
  }

  void orthogonalise(bool is_repeat)
  {
    using Dots = DotProducts<Number>;
    const auto candidate = is_repeat ? Candidate<Number>{nullptr, {}} : Candidate<Number>{w.data(), left};
    parallel_teams(executor, n_teams, Block<Dots::team_size>{Dots::scratch_bytes(m)},
                   Dots{s, V, candidate, rows_per_team, n_teams, partial_sums.data()});
    NewColumn new_column{s, small, n_teams, partial_sums.data(), is_repeat};
    if (ranks.size() > 1)
    {
      parallel_teams(executor, dots.size(), Lanes{32},
                     AddUpTeams{s, n_teams, partial_sums.data(), dots.data()});
      sum_over_ranks(ranks, dots);
      new_column = {s, small, 1, dots.data(), is_repeat};
    }
    parallel_teams(executor, 1, Block<NewColumn::team_size>{NewColumn::scratch_bytes(m)}, new_column);
    parallel_for(executor, n,
                 NextVector<Number>{s, V, candidate, small.weights, right, argument.data(),
                                    keeps_z && !is_repeat ? z.data() : nullptr, Z});
  }

  /// Ends the step with the residual that the method does not minimise, if that is asked for.
  void measure()
  {
    if (!measures_each_step)
      return;
    update_solution();
    apply_plainly(task.A, w, task.x);
    parallel_for(executor, n, entrywise(SubtractFromRightHandSide{1 / unit}, w.data(), task.b.data()));
    iteration.sums.reduce(n, entrywise(entry::Dot{}, (side == Side::left ? w : precondition(w)).data()),
                          Sum<double>{}, FinishStepWithSquare{s});
  }

  void update_solution()
  {
    parallel_teams(executor, 1, Lanes{32, m * sizeof(double)}, SubstituteBack{s, small});
    const Number *start = (is_observed ? cycle_start : task.x).data();
    if (!preconditions_correction)
      return parallel_for(
          executor, n, Combine<Number>{s, keeps_z ? Z : V, small.weights, unit, right, start, task.x.data()});
    parallel_for(executor, n, Combine<Number>{s, V, small.weights, 1, {}, nullptr, w.data()});
    if (is_observed)
      task.x = cycle_start;
    iteration.sums.reduce(n, entrywise(AddIfFinite<Number>{unit}, task.x.data(), precondition(w).data()),
                          Sum<int>{}, FailIfAny{s});
  }

  const SolveTask<Number> &task;
  const Executor &executor = task.b.executor();
  const Communicator &ranks = task.A.communicator;
  const std::size_t n = task.b.size();
  const Side side;
  const int m;
  const bool measures_each_step, always_repeats;

  Iteration<Number, Scalars> iteration{task};
  Supervisor &supervisor = iteration.supervisor;
  Scalars *const s = iteration.scalars();
  const double unit = iteration.unit;

  const Pointwise<Number> pointwise{task.preconditioner, task.b};
  const Pointwise<Number> left = side == Side::left ? pointwise : Pointwise<Number>();
  const Pointwise<Number> right = side == Side::left ? Pointwise<Number>() : pointwise;
  const bool keeps_z = side == Side::flexible && !pointwise.is_complete;
  const bool preconditions_correction = side == Side::right && !pointwise.is_complete;
  const bool is_observed = measures_each_step || !task.watchers.empty(); ///< x is updated within a cycle.

  Vector &w = iteration.r;
  Vector z = uninitialised_like(w), argument = uninitialised_like(w), cycle_start;
  const std::size_t stride = round_up(n, 32);
  Buffer<Number> bases{(keeps_z ? 2 * m + 1 : m + 1) * stride, executor};
  const Basis<Number> V{bases.data(), n, stride}, Z{V[m + 1], n, stride};

  const std::size_t rows_per_team = round_up(n / most_teams + 1, DotProducts<Number>::team_size);
  const std::size_t n_teams = round_up(n, rows_per_team) / rows_per_team;
  Buffer<Terms<2>> partial_sums{(m + 1) * n_teams, executor};
  Buffer<Terms<2>> dots{ranks.size() > 1 ? m + std::size_t{1} : 0, executor};
  Buffer<double> numbers{Projection::n_numbers(m), executor};
  Buffer<Rotation> rotations{static_cast<std::size_t>(m), executor};
  const Projection small{m, numbers.data(), rotations.data()};
};

unsigned cycle_length(const char *setting, unsigned n_vectors, unsigned spare)
{
  require(n_vectors > spare && n_vectors <= longest_cycle + spare, setting, " must be between ", spare + 1,
          " and ", longest_cycle + spare, ", not ", n_vectors);
  return n_vectors - spare;
}
} // namespace

template <typename Number>
void solve_by(const GmresSettings &settings, const SolveTask<Number> &task)
{
  Gmres<Number>(task, settings.right_preconditioning ? Side::right : Side::left,
                cycle_length("max_n_tmp_vectors", settings.max_n_tmp_vectors, 2),
                !settings.use_default_residual, settings.force_re_orthogonalization)
      .solve();
}

template <typename Number>
void solve_by(const FlexibleGmresSettings &settings, const SolveTask<Number> &task)
{
  Gmres<Number>(task, Side::flexible, cycle_length("max_basis_size", settings.max_basis_size, 1), false,
                false)
      .solve();
}

template void solve_by(const GmresSettings &, const SolveTask<float> &);
template void solve_by(const GmresSettings &, const SolveTask<double> &);
template void solve_by(const FlexibleGmresSettings &, const SolveTask<float> &);
template void solve_by(const FlexibleGmresSettings &, const SolveTask<double> &);
} // namespace fela::internal
