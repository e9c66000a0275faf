#include "lac/host_stretches.h"
#include "preconditioners/incomplete/eliminate.h"
#include "preconditioners/incomplete/run_in_order.h"

#include <fela/base/atomics.h>
#include <fela/lac/csr_import.h>
#include <fela/lac/rows.h>

#include <cmath>
#include <limits>
#include <vector>

namespace fela::internal
{
namespace
{
constexpr Index no_row = std::numeric_limits<Index>::max();

/// Lists the entries by slot, followed by a diagonal entry for each row.
struct ListBySlot
{
  PatternView pattern;
  std::size_t n_entries;
  const Index *slot_of_row;
  Index *rows;
  Index *columns;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = pattern.begin(row) + team.rank, end = pattern.end(row); k < end; k += team.size)
    {
      rows[k] = slot_of_row[row];
      columns[k] = slot_of_row[pattern.columns[k]];
    }
    if (team.is_leader())
      rows[n_entries + row] = columns[n_entries + row] = slot_of_row[row];
  }
};

template <typename Number>
CsrMatrix<Number> by_slot_with_diagonal(const CsrMatrix<Number> &A, const Stages &stages)
{
  const Executor &executor = A.executor();
  const std::size_t n_listed = A.values.size() + A.pattern->n_rows;
  Buffer<Index> rows(n_listed, executor), columns(n_listed, executor);
  for_each_row(*A.pattern, ListBySlot{A.pattern->view(), A.values.size(), stages.slot_of_row.data(),
                                      rows.data(), columns.data()});
  const MappedPattern sorted =
      import_coordinates(stages.n_slots(), stages.n_slots(), n_listed, rows, columns, executor);
  auto values = Buffer<Number>::zeros(n_listed, executor);
  executor.copy(values.data(), A.values.data(), A.values.bytes());
  return sorted.with_values(std::move(values));
}

struct LocateDiagonal
{
  PatternView pattern;
  Offset *diagonal_at;
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    diagonal_at[i] = find_entry(pattern, static_cast<Index>(i), static_cast<Index>(i));
  }
};

/// Positions in the array of columns.
struct Stretch
{
  Offset begin;
  Offset end;
  FELA_HOST_DEVICE Index size() const { return static_cast<Index>(end - begin); }
};

template <typename Number>
struct EliminateRow
{
  PatternView pattern;
  const Offset *diagonal_at;
  const Index *row_of_slot;
  bool positive_pivots;
  Number *work; ///< The matrix, which each row overwrites for its own use.
  Number *triangles;
  Number *pivots;
  Index *failed_row;
  std::size_t host_table_size; ///< The number of slots on the plain host, and else 0.

  FELA_HOST_DEVICE void operator()(const Team &team, Index slot) const
  {
    const Offset begin = pattern.begin(slot), diagonal = diagonal_at[slot], end = pattern.end(slot);
    if (begin == end)
      return handover::publish(pivots[slot], Number{1});

    const Number original = work[diagonal];
    team.sync();
#ifndef __CUDA_ARCH__
    if (host_table_size > 0)
      subtract_all_by_table({begin, end}, diagonal);
    else
#endif
      for (Offset k = begin; k < diagonal; ++k)
      {
        subtract(team, {k + 1, end}, work[k], row_of_U(pattern.columns[k]));
        team.sync();
      }

    // After a failure the rest goes on with harmless values, so that only rows at fault are named.
    const bool usable = is_usable(work[diagonal], original);
    const Number pivot = usable ? work[diagonal] : Number{1};
    if (team.is_leader())
      handover::publish(pivots[slot], pivot);
    for (Offset k = diagonal + team.rank; k < end; k += team.size)
      publish_entry(slot, k, work[k] / pivot, usable);
    for (Offset k = begin + team.rank; k < diagonal; k += team.size)
      publish_entry(slot, k, work[k] / handover::await(pivots[pattern.columns[k]]), usable);
  }

  FELA_HOST_DEVICE Stretch row_of_U(Index slot) const { return {diagonal_at[slot] + 1, pattern.end(slot)}; }

  /// A host thread can look up where each column lies in its row, and so need not search.
  void subtract_all_by_table(Stretch row, Offset diagonal) const
  {
    thread_local std::vector<Index> table; // -1 between rows
    table.resize(std::max(table.size(), host_table_size), -1);
    Index *place = table.data();
    for (Index j = 0; j < row.size(); ++j)
      place[pattern.columns[row.begin + j]] = j;
    for (Offset k = row.begin; k < diagonal; ++k)
    {
      const Stretch earlier = row_of_U(pattern.columns[k]);
      const Number factor = work[k];
      if (earlier.size() > 8 * Offset{row.size()})
        subtract(Team{}, {k + 1, row.end}, factor, earlier);
      else
        for (Offset m = earlier.begin; m < earlier.end; ++m)
          if (const Index j = place[pattern.columns[m]]; j >= 0)
            work[row.begin + j] -= factor * triangles[m];
    }
    for (Offset k = row.begin; k < row.end; ++k)
      place[pattern.columns[k]] = -1;
  }

  /// Takes a multiple of an earlier row of U from the columns that it shares with the rest of this row.
  FELA_HOST_DEVICE void subtract(const Team &team, Stretch rest, Number factor, Stretch earlier) const
  {
    // Walking the shorter of the two keeps a dense row from making the work quadratic.
    const bool walks_rest = rest.size() < earlier.size();
    const Stretch walked = walks_rest ? rest : earlier, searched = walks_rest ? earlier : rest;
    const Index *columns = pattern.columns;
    for (Offset k = walked.begin + team.rank; k < walked.end; k += team.size)
    {
      const Offset match =
          searched.begin + lower_bound(columns + searched.begin, searched.size(), columns[k]);
      if (match < searched.end && columns[match] == columns[k])
        work[walks_rest ? k : match] -= factor * handover::await(triangles[walks_rest ? match : k]);
    }
  }

  /// A pivot that has lost half of its digits to cancellation counts as zero.
  FELA_HOST_DEVICE bool is_usable(Number pivot, Number original) const
  {
    const Number least = std::sqrt(std::numeric_limits<Number>::epsilon()) * std::abs(original);
    return std::isfinite(pivot) && std::isfinite(1 / pivot) &&
           (positive_pivots ? pivot : std::abs(pivot)) > least;
  }

  FELA_HOST_DEVICE void publish_entry(Index slot, Offset k, Number value, bool usable) const
  {
    usable = usable && std::isfinite(value);
    handover::publish(triangles[k], usable ? value : Number{0});
    if (!usable)
      atomic_min(*failed_row, row_of_slot[slot]);
  }
};

/// Moves a diagonal entry away from zero by a fraction of itself or, if it is zero, of its row's largest.
template <typename Number>
struct ShiftDiagonal
{
  PatternView pattern;
  const Offset *diagonal_at;
  const Index *row_of_slot;
  bool positive_pivots;
  Number shift;
  Number *values;

  /// Returns the row if no shift can help it.
  FELA_HOST_DEVICE Index operator()(std::size_t slot) const
  {
    if (row_of_slot[slot] < 0)
      return no_row;
    Number largest = 0;
    for (Offset k = pattern.begin(slot); k < pattern.end(slot); ++k)
      largest = Max<Number>{}(largest, std::abs(values[k]));
    Number &diagonal = values[diagonal_at[slot]];
    if (largest == 0 || !std::isfinite(largest) || (positive_pivots && diagonal <= 0))
      return row_of_slot[slot];
    diagonal += shift * (diagonal != 0 ? diagonal : largest);
    return no_row;
  }
};
} // namespace

template <typename Number>
IncompleteFactors<Number> eliminate(const CsrMatrix<Number> &A, const Stages &stages, bool positive_pivots)
{
  const Executor &executor = A.executor();
  const std::size_t n = stages.n_slots();
  const CsrMatrix<Number> ordered = by_slot_with_diagonal(A, stages);
  const PatternView pattern = ordered.pattern->view();
  Buffer<Offset> diagonal_at(n, executor);
  parallel_for(executor, n, LocateDiagonal{pattern, diagonal_at.data()});
  const WorkOrder order = stages.work_order(Lanes::for_items(A.pattern->mean_row_length()).size, 24);
  const char *name = positive_pivots ? "incomplete Cholesky" : "incomplete LU";

  for (double shift = 0;; shift = std::max(1e-3, 4 * shift))
  {
    Buffer<Number> work = ordered.values.clone();
    if (shift > 0)
    {
      const Index row =
          parallel_reduce(executor, n,
                          ShiftDiagonal<Number>{pattern, diagonal_at.data(), stages.row_of_slot.data(),
                                                positive_pivots, static_cast<Number>(shift), work.data()},
                          Min<Index>{});
      require(row == no_row, name, " cannot factorise row ", row, " (counted from 0): it has ",
              positive_pivots ? "no positive diagonal" : "only zeros", ", or an entry that is not finite");
    }

    IncompleteFactors<Number> factors{
        {ordered.pattern, handover::vacant_places<Number>(work.size(), executor)},
        handover::vacant_places<Number>(n, executor),
        shift};
    Buffer<Index> failed_row(std::span(&no_row, 1), executor);
    run_in_order(executor, order,
                 EliminateRow<Number>{pattern, diagonal_at.data(), stages.row_of_slot.data(), positive_pivots,
                                      work.data(), factors.triangles.values.data(), factors.pivots.data(),
                                      failed_row.data(), is_plain_host(executor) ? n : 0});
    const Index row = failed_row.read();
    if (row == no_row)
      return factors;
    require(shift < 1e6, name, " breaks down in row ", row, " (counted from 0), even with a diagonal ", shift,
            " times as large");
  }
}

template IncompleteFactors<float> eliminate(const CsrMatrix<float> &, const Stages &, bool);
template IncompleteFactors<double> eliminate(const CsrMatrix<double> &, const Stages &, bool);
} // namespace fela::internal
