#pragma once

#include "solvers/iteration.h"
#include "solvers/rotation.h"

#include <fela/base/parallel_teams.h>

#include <algorithm>
#include <cmath>

/// The kernels that orthogonalise a vector w against a basis V in two passes over V, however long it is.
///
/// The first pass finds c = Vᵀ w, and the newest basis vector's dot products with the others, which fill the
/// Gram matrix G. Then h = 2 c - G c is what classical Gram-Schmidt would subtract in two rounds, so errors
/// do not build up, and w · w - h · c is the squared length of what remains. The second pass stores w - V h,
/// normalised. Only when nearly all of w cancels are both passes repeated.
namespace fela::internal::arnoldi
{
struct Scalars : Progress
{
  int column = 0;            ///< The number of finished steps in this cycle.
  int n_to_subtract = 0;     ///< Basis vectors for the second pass; 0 if no new vector is needed.
  int n_in_product = 0;      ///< Basis vectors so far, counting the one that was just multiplied.
  double remainder = 0;      ///< The Hessenberg matrix's entry below the diagonal.
  double inverse_length = 0; ///< Of w - V h.
  double epsilon = 0;
  bool always_repeats = false;
  bool caller_finishes_step = false;

  /// False in a round that was queued before it was known to be needless.
  FELA_HOST_DEVICE bool needs_round(bool is_repeat) const
  {
    return is_running() && step_is_open == is_repeat && (is_repeat || keep_going != 0);
  }
};

template <typename Number>
struct Basis
{
  Number *entries;
  std::size_t n;
  std::size_t stride;

  FELA_HOST_DEVICE Number *operator[](int k) const { return entries + k * stride; }

  /// Entry i of the sum of the first `count` vectors with these weights.
  FELA_HOST_DEVICE double combination(const double *weights, int count, std::size_t i) const
  {
    constexpr int batch = 8; // loads that are under way at once
    double sum = 0;
    for (int first = 0; first < count; first += batch)
    {
      Number entry[batch];
      for (int k = 0; k < batch; ++k)
        entry[k] = first + k < count ? load_once((*this)[first + k] + i) : 0;
      for (int k = 0; k < batch; ++k)
        if (first + k < count)
          sum += weights[first + k] * entry[k];
    }
    return sum;
  }
};

/// The vector to orthogonalise: a product, with a pointwise left preconditioner still to be applied; or in a
/// repeat, what the first round left in the basis.
template <typename Number>
struct Candidate
{
  const Number *product; // none in a repeat
  Pointwise<Number> left;

  FELA_HOST_DEVICE const Number *entries(const Basis<Number> &V, int n_vectors) const
  {
    return product != nullptr ? product : V[n_vectors];
  }
};

/// The small dense arrays of a cycle of at most m steps. Matrices are m × m, column by column.
struct Projection
{
  static std::size_t n_numbers(int steps) { return 2 * steps * steps + 2 * steps + 1; }

  Projection(int steps, double *numbers, Rotation *rotation_array)
      : m(steps), gram(numbers), triangle(gram + m * m), rotated_rhs(triangle + m * m),
        weights(rotated_rhs + m + 1), rotations(rotation_array)
  {}

  int m;
  double *gram;
  double *triangle; ///< The Hessenberg matrix after its rotations.
  double *rotated_rhs;
  double *weights; ///< Of the basis vectors in the next combination.
  Rotation *rotations;
};

/// The first pass. Each team sums over its own rows: for basis vector k the pair (w · v_k, newest · v_k), and
/// after those w · w.
template <typename Number>
struct DotProducts
{
  static constexpr int team_size = 128;
  static constexpr int n_rows = 4;    ///< That a thread keeps in registers,
  static constexpr int n_vectors = 4; ///< and the basis vectors that it loads at once.

  const Scalars *s;
  Basis<Number> V;
  Candidate<Number> candidate;
  std::size_t rows_per_team;
  std::size_t n_teams;
  Terms<2> *partial_sums;

  static constexpr std::size_t scratch_bytes(int m) { return team_size / 32 * (m + 1) * sizeof(Terms<2>); }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    if (!s->needs_round(candidate.product == nullptr))
      return;
    const int n_sums = s->column + 2;
    const Team warp = team.split(32);
    const int n_warps = team.size / warp.size;
    auto *sums = team.scratch<Terms<2>>();
    for (int k = team.rank; k < n_warps * n_sums; k += team.size)
      sums[k] = {};
    team.sync();

    const std::size_t end = std::min(V.n, (number + 1) * rows_per_team);
    for (std::size_t first = number * rows_per_team; first < end; first += n_rows * team.size)
      add_rows(warp, first + team.rank, team.size, end, sums + team.rank / warp.size * n_sums);
    team.sync();

    for (int k = team.rank; k < n_sums; k += team.size)
    {
      Terms<2> total{};
      for (int w = 0; w < n_warps; ++w)
        total = total + sums[w * n_sums + k];
      partial_sums[k * n_teams + number] = total;
    }
  }

  FELA_HOST_DEVICE void add_rows(const Team &warp, std::size_t first, int stride, std::size_t end,
                                 Terms<2> *sums) const
  {
    const int count = s->column + 1;
    const auto load = [&](const Number *vector, Number(&entries)[n_rows]) {
      for (int r = 0; r < n_rows; ++r)
        entries[r] = vector != nullptr && first + r * stride < end ? vector[first + r * stride] : 0;
    };
    Number w[n_rows], newest[n_rows];
    const auto add = [&](int k, const Number(&v)[n_rows]) {
      Terms<2> dots{};
      for (int r = 0; r < n_rows; ++r)
        dots = dots + Terms<2>{double{w[r]} * v[r], double{newest[r]} * v[r]};
      dots = warp.reduce(dots, Sum<Terms<2>>{});
      if (warp.is_leader())
        sums[k] = sums[k] + dots;
    };

    load(candidate.entries(V, count), w);
    load(V[count - 1], newest);
    if (candidate.left.factors != nullptr)
    {
      Number factors[n_rows];
      load(candidate.left.factors, factors);
      for (int r = 0; r < n_rows; ++r)
        w[r] *= factors[r];
    }
    for (int k = 0; k < count - 1; k += n_vectors)
    {
      Number v[n_vectors][n_rows];
      for (int b = 0; b < n_vectors; ++b)
        load(k + b < count - 1 ? V[k + b] : nullptr, v[b]);
      for (int b = 0; b < n_vectors; ++b)
        if (k + b < count - 1)
          add(k + b, v[b]);
    }
    add(count - 1, newest);
    add(count, w);
  }
};

/// Across ranks: adds up the teams' sums for one basis vector, so that the ranks can add up theirs.
struct AddUpTeams
{
  const Scalars *s;
  std::size_t n_teams;
  const Terms<2> *partial_sums;
  Terms<2> *sums;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t k) const
  {
    Terms<2> total{};
    if (s->is_running() && static_cast<int>(k) <= s->column + 1)
      for (std::size_t t = team.rank; t < n_teams; t += team.size)
        total = total + partial_sums[k * n_teams + t];
    total = team.reduce(total, Sum<Terms<2>>{});
    if (team.is_leader())
      sums[k] = total;
  }
};

/// Between the passes, by one team: finds h, and adds the new column to the least-squares problem.
struct NewColumn
{
  static constexpr int team_size = 512;

  Scalars *s;
  Projection small;
  std::size_t n_teams;
  const Terms<2> *partial_sums;
  bool is_repeat;

  static constexpr std::size_t scratch_bytes(int m)
  {
    return (m + 1) * (sizeof(Rotation) + 2 * sizeof(double));
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t) const
  {
    if (!s->needs_round(is_repeat))
    {
      if (team.is_leader())
        s->n_to_subtract = 0;
      return;
    }
    const int j = s->column, m = small.m;
    auto *rotations = team.scratch<Rotation>();
    auto *c = team.scratch<double>((m + 1) * sizeof(Rotation)), *column = c + m + 1;
    for (int k = team.rank; k < j; k += team.size)
      rotations[k] = small.rotations[k];
    collect_dots(team, j, c);
    team.sync();

    Terms<2> squares{}; // of V h, and of the whole column
    for (int k = team.rank; k <= j; k += team.size)
    {
      double h = 2 * c[k];
      for (int l = 0; l <= j; ++l)
        h -= small.gram[l * m + k] * c[l];
      small.weights[k] = h;
      column[k] = is_repeat ? small.triangle[j * m + k] + s->remainder * h : h;
      squares = squares + Terms<2>{h * c[k], column[k] * column[k]};
    }
    squares = team.reduce(squares, Sum<Terms<2>>{});
    if (team.is_leader() && settle_length(c[j + 1], c[j + 1] - squares[0]))
      finish_column(column, rotations, std::sqrt(squares[1] + s->remainder * s->remainder));
    team.sync();
    for (int k = team.rank; k <= j; k += team.size)
      small.triangle[j * m + k] = column[k];
  }

  FELA_HOST_DEVICE void collect_dots(const Team &team, int j, double *c) const
  {
    const Team part = team.split(n_teams > 256 ? 32 : 16);
    for (int k = team.rank / part.size; k <= j + 1; k += team.size / part.size)
    {
      constexpr int batch = 8;
      Terms<2> total{};
      for (std::size_t first = part.rank; first < n_teams; first += batch * part.size)
      {
        Terms<2> loaded[batch]{};
        for (int b = 0; b < batch; ++b)
          if (first + b * part.size < n_teams)
            loaded[b] = partial_sums[k * n_teams + first + b * part.size];
        for (const Terms<2> &term : loaded)
          total = total + term;
      }
      total = part.reduce(total, Sum<Terms<2>>{});
      if (!part.is_leader())
        continue;
      c[k] = total[0];
      if (k <= j)
        small.gram[j * small.m + k] = small.gram[k * small.m + j] = total[1];
    }
  }

  /// Given the squared length of w before and after the subtraction, returns whether the column is complete.
  FELA_HOST_DEVICE bool settle_length(double before, double after) const
  {
    const bool cancels = after <= std::sqrt(s->epsilon) * before;
    s->step_is_open = !is_repeat && before > 0 && (cancels || s->always_repeats);

    // Before a repeat the length may be all round-off, but then any scale will do.
    const double length = std::sqrt(std::max(after, s->step_is_open ? s->epsilon * before : 0));
    s->remainder = is_repeat ? s->remainder * length : length;
    s->n_in_product = s->column + 1;

    // What cancels even in the repeat lies in the span of the basis, so the cycle is over.
    const bool needs_vector = s->step_is_open || (!cancels && s->column + 1 < small.m);
    s->n_to_subtract = needs_vector ? s->column + 1 : 0;
    s->inverse_length = needs_vector ? 1 / length : 0;
    s->keep_going = needs_vector && (!s->step_is_open || s->always_repeats) ? 1 : 0;
    return !s->step_is_open;
  }

  FELA_HOST_DEVICE void finish_column(double *column, const Rotation *rotations, double norm) const
  {
    const int j = s->column;
    for (int k = 0; k < j; ++k)
      rotations[k].apply(column[k], column[k + 1]);
    const double pivot = std::hypot(column[j], s->remainder);
    double rhs = small.rotated_rhs[j], residual = 0;

    if (!std::isfinite(norm) || !std::isfinite(rhs))
      s->break_down(Verdict::not_finite);
    else if (!is_dependent(pivot, norm, s->epsilon))
    {
      const Rotation rotation = small.rotations[j] = Rotation::onto_first(column[j], s->remainder, pivot);
      rotation.apply(rhs, residual);
      column[j] = pivot;
      small.rotated_rhs[j] = rhs;
      small.rotated_rhs[j + 1] = residual;
      s->column = j + 1;
    }
    else if (rhs != 0) // else a restart has found the exact solution
      s->break_down(Verdict::breakdown);

    if (!s->caller_finishes_step)
      s->finish_step(std::abs(residual));
    if (!s->is_running())
      s->n_to_subtract = 0;
  }
};

/// The second pass. Operators cannot follow an index on the device, so their next argument has its own place.
template <typename Number>
struct NextVector
{
  const Scalars *s;
  Basis<Number> V;
  Candidate<Number> candidate;
  const double *h;
  Pointwise<Number> right;
  Number *argument;
  const Number *preconditioned; // none unless it is to be kept in Z
  Basis<Number> Z;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const Number kept = preconditioned != nullptr ? preconditioned[i] : 0;
    if (const int count = s->n_to_subtract; count > 0)
    {
      const Number w = candidate.left[i] * candidate.entries(V, count)[i], factor = right[i];
      const auto v = static_cast<Number>((w - V.combination(h, count, i)) * s->inverse_length);
      V[count][i] = v;
      argument[i] = factor * v;
    }
    if (preconditioned != nullptr)
      Z[s->n_in_product - 1][i] = kept;
  }
};
} // namespace fela::internal::arnoldi
