#pragma once

#include <fela/base/parallel_teams.h>
#include <fela/base/streaming.h>
#include <fela/lac/strip_layout.h>

#include <algorithm>

namespace fela::internal
{
/// The sums of the rows from `first` to `end` by one host thread. Columns from `n_columns` on count as zero.
template <typename Stored, typename Number>
void sum_rows_on_host(const CsrView<Stored> &matrix, Index first, Index end, const Number *x, Index n_columns,
                      Number *sums);

template <typename Stored, typename Number>
struct StripOperands
{
  CsrView<Stored> matrix;
  const StripLayout::Start *starts;
  int strip_work;
  double *piece_sums;
  const Number *x;
  Index n_columns; ///< Those that x has.

  /// Calls `use(i, term)` with the products of `n` entries from `begin` on, shared among the team.
  template <typename Use>
  FELA_HOST_DEVICE void for_each_term(const Team &team, Offset begin, int n, const Use &use) const
  {
    constexpr int batch = 8; // loads in flight
    for (int first = team.rank; first < n; first += batch * team.size)
    {
      Index column[batch];
      Number term[batch];
      for (int b = 0; b < batch; ++b)
      {
        const Offset k = begin + std::min(first + b * team.size, n - 1);
        column[b] = load_once(matrix.columns + k);
        term[b] = load_once(matrix.values + k);
      }
      for (int b = 0; b < batch; ++b)
        term[b] *= column[b] < n_columns ? x[column[b]] : 0;
      for (int b = 0; b < batch; ++b)
        if (first + b * team.size < n)
          use(first + b * team.size, term[b]);
    }
  }
};

/// Sums the piece of a long row that falls to a strip, if any does.
template <typename Stored, typename Number>
struct LongRowPiece : StripOperands<Stored, Number>
{
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t strip) const
  {
    const Index row = this->starts[strip].row - 1;
    if (row < 0 || this->matrix.length(row) <= this->strip_work)
      return;
    const Offset own_strip = (this->matrix.begin(row) + row) / this->strip_work;
    const Offset begin =
        this->matrix.begin(row) + (static_cast<Offset>(strip) - own_strip) * this->strip_work;
    double sum = 0;
    this->for_each_term(team, begin,
                        static_cast<int>(std::min<Offset>(this->strip_work, this->matrix.end(row) - begin)),
                        [&](int, Number term) { sum += term; });
    sum = team.reduce(sum, Sum<double>{});
    if (team.is_leader())
      this->piece_sums[strip] = sum;
  }
};

/// The product of one strip: all members form the terms, then small teams sum the rows.
template <typename Stored, typename Number, typename Epilogue, typename Operator>
struct StripProduct : StripOperands<Stored, Number>
{
  static constexpr int resident_threads = 1280;

  Epilogue epilogue;
  Operator op;
  bool sums_whole_rows; ///< On the plain host, unless rows are long. The asynchronous one imitates a GPU.

  FELA_HOST_DEVICE auto operator()(const Team &team, std::size_t strip) const
  {
    const auto &a = this->matrix;
    const StripLayout::Start first = this->starts[strip], next = this->starts[strip + 1];
    const int n_rows = next.row - first.row;
    auto total = op.identity();
    if (n_rows == 0)
      return total;

    const int n_terms = first.n_terms;
    Number *terms = team.scratch<Number>();
#ifndef __CUDA_ARCH__
    if (sums_whole_rows)
    {
      sum_rows_on_host(a, first.row, next.row, this->x, this->n_columns, terms);
      for (int i = 0; i < n_rows; ++i)
        accumulate(op, total, epilogue, first.row + i, Number{terms[i]});
      return total;
    }
#endif
    this->for_each_term(team, first.entry, n_terms, [&](int i, Number term) { terms[i] = term; });

    double remainder = 0;
    if (const auto n_left = static_cast<Index>(next.entry - first.entry - n_terms); n_left > 0)
    {
      const int n_pieces = (n_left - 1) / this->strip_work + 1;
      for (int piece = team.rank; piece < n_pieces; piece += team.size)
        remainder += this->piece_sums[strip + 1 + piece];
      remainder = team.reduce(remainder, Sum<double>{});
    }
    team.sync();

    int lanes = 32;
    while (lanes > 1 && lanes * n_rows > team.size)
      lanes /= 2;
    const Team warp = team.split(32), part = team.split(lanes);
    const auto sum_terms = [&](const Team &members, int begin, int end) {
      Number sum = 0;
      for (int k = begin + members.rank; k < end; k += members.size)
        sum += terms[k];
      return sum;
    };
    for (int warps_first = (team.rank - warp.rank) / part.size; warps_first < n_rows;
         warps_first += team.size / part.size)
    {
      const int i = warps_first + warp.rank / part.size;
      const Index row = first.row + std::min(i, n_rows - 1);
      const auto begin = static_cast<int>(a.begin(row) - first.entry);
      const auto end =
          i < n_rows ? static_cast<int>(std::min<Offset>(a.end(row) - first.entry, n_terms)) : begin;

      // A row that is long for its part is left to the whole warp.
      const bool is_long = end - begin > 16 * part.size;
      Number sum = part.reduce(sum_terms(part, begin, is_long ? begin : end), Sum<Number>{});
      warp.for_each_where(is_long && part.is_leader(), [&](int owner) {
        const Number whole = warp.reduce(
            sum_terms(warp, warp.broadcast(begin, owner), warp.broadcast(end, owner)), Sum<Number>{});
        sum = warp.rank == owner ? whole : sum;
      });
      if (i < n_rows && part.is_leader())
        accumulate(op, total, epilogue, row, i == n_rows - 1 ? sum + static_cast<Number>(remainder) : sum);
    }
    return total;
  }
};
} // namespace fela::internal
