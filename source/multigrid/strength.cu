#include "lac/host_stretches.h"
#include "multigrid/row_couplings.h"
#include "multigrid/strength.h"

#include <fela/lac/block_rows.h>

#include <cmath>

namespace fela::multigrid
{
namespace
{
template <bool is_mirrored>
struct MeasureScalarRow : MeasureRow
{
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t node) const
  {
    const PlainRow row(A, node);
    const double row_scale = scale[node];
    RowCouplings couplings;
    row.for_each(
        team, [&](Index column) { return scale[column]; },
        [&](Index j, Index column, double value, double column_scale) {
          const double entry = is_mirrored ? (value + mirrored_values[row.values - A.values + j]) / 2 : value;
          const auto weight =
              column == row.node ? 0 : static_cast<float>(-row_scale * entry * std::abs(column_scale));
          weights[row.values - A.values + j] = weight;
          couplings = couplings + RowCouplings::of(weight);
        });
    store_threshold(team, row.node, couplings);
  }
};

struct MeasureBlockRow : MeasureRow
{
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const auto node = static_cast<Index>(i);
    RowCouplings couplings;
    for (Index j = team.rank; j < A.length(node); j += team.size)
    {
      const Index other = A.columns[A.begin(node) + j];
      double trace = 0;
      for (int r = 0; r < A.height; ++r)
        trace += scale[node * A.height + r] * symmetric_part(A.row(node, r) + j * A.width + r) *
                 std::abs(scale[other * A.width + r]);
      // A single given mode may change its sign from node to node, and the couplings with it.
      const float weight = other == node ? 0 : static_cast<float>(A.height == 1 ? std::abs(trace) : -trace);
      weights[A.begin(node) + j] = weight;
      couplings = couplings + RowCouplings::of(weight);
    }
    store_threshold(team, node, couplings);
  }
};

struct FilterRow : FilterOperands
{
  const Index *lower_lengths;
  Offset *counts = nullptr;
  Index longest_row = 0;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t node) const
  {
    const PlainRow row(A, node);
    const double factor = row_factor(row.node);
    const Index diagonal = lower_lengths[node] - 1; // which saves reading the columns
    const auto for_each_coupling = [&](const auto &use) {
      row.for_each(
          team, [](Index) { return 0; },
          [&](Index j, Index, double value, int) {
            use(j, j == diagonal, static_cast<float>(factor * value));
          });
    };
    RowCouplings couplings;
    for_each_coupling([&](Index, bool is_diagonal, float weight) {
      couplings = couplings + RowCouplings::of(is_diagonal ? 0 : weight);
    });
    const float least = least_kept_weight(row.node, team.reduce(couplings, Sum<RowCouplings>{}));
    int count = 0;
    for_each_coupling([&](Index j, bool is_diagonal, float weight) {
      count += keeps[row.values - A.values + j] = is_diagonal || weight >= least;
    });
    if (counts == nullptr)
      return;
    count = team.reduce(count, Sum<int>{});
    if (team.is_leader())
      counts[node] = row.length <= longest_row ? count : 0;
  }
};

struct CopyKeptEntries
{
  BlockView<const double> A;
  const std::uint8_t *keeps;
  const Offset *starts;
  Index *columns;
  double *values;

  /// Members take the kept entries in turn and copy a round at once, since scattered writes are very slow.
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Offset begin = A.begin(row), first_place = starts[row];
    const auto n_kept = static_cast<Index>(starts[row + 1] - first_place);
    const Index length = A.length(row);
    Index n_found = 0, source = 0;
    const auto copy = [&](Index place) {
      columns[first_place + place] = A.columns[begin + source];
      values[first_place + place] = A.values[begin + source];
    };
    for (Index first = 0; n_found < n_kept; first += team.size)
      team.for_each_where(first + team.rank < length && keeps[begin + first + team.rank] != 0,
                          [&](int member) {
                            const int turn = n_found++ & (team.size - 1);
                            source = team.rank == turn ? first + member : source;
                            if (turn == team.size - 1)
                              copy(n_found - team.size + team.rank);
                          });
    if (const Index place = (n_kept & -team.size) + team.rank; place < n_kept)
      copy(place);
  }
};
} // namespace

Couplings measure_couplings(const BlockCsr &A, const Partitioner &nodes, const BlockCsr *mirrored,
                            const RowFacts &facts, bool constant_mode, Index longest_row)
{
  Couplings couplings{Buffer<float>(A.pattern->n_entries(), A.executor()),
                      Buffer<float>(A.pattern->n_columns, A.executor())};
  const MeasureRow common{A.view(),
                          mirrored != nullptr ? mirrored->values.data() : nullptr,
                          facts.scale.data(),
                          facts.radius.data(),
                          longest_row,
                          couplings.weights.data(),
                          couplings.thresholds.data()};
  if (constant_mode && internal::is_plain_host(A.executor()))
    measure_rows_on_host(*A.pattern, common);
  else if (constant_mode && mirrored != nullptr)
    for_each_row(A, MeasureScalarRow<true>{common});
  else if (constant_mode)
    for_each_row(A, MeasureScalarRow<false>{common});
  else
    parallel_teams(A.executor(), A.pattern->n_rows, Lanes::for_items(A.pattern->mean_row_length(), 1),
                   MeasureBlockRow{common});
  nodes.update_ghosts(couplings.thresholds.data());
  return couplings;
}

Buffer<std::uint8_t> filter_couplings(const BlockCsr &A, const RowFacts &facts)
{
  Buffer<std::uint8_t> keeps(A.values.size(), A.executor());
  const FilterOperands operands{A.view(), facts.scale.data(), facts.radius.data(), keeps.data()};
  if (internal::is_plain_host(A.executor()))
    filter_rows_on_host(*A.pattern, operands);
  else
    for_each_row(A, FilterRow{operands, facts.lower_lengths.data()});
  return keeps;
}

BlockCsr filtered_copy(const BlockCsr &A, const RowFacts &facts, Index longest_row)
{
  const Executor &executor = A.executor();
  const std::size_t n = A.n_rows();
  Buffer<std::uint8_t> keeps(A.values.size(), executor);
  const auto pattern =
      std::make_shared<CsrPattern>(CsrPattern{n, A.n_columns(), Buffer<Offset>(n + 1, executor), {}});
  for_each_row(A, FilterRow{{A.view(), facts.scale.data(), facts.radius.data(), keeps.data()},
                            facts.lower_lengths.data(),
                            pattern->row_starts.data(),
                            longest_row});
  counts_to_starts(pattern->row_starts);
  pattern->columns = Buffer<Index>(pattern->row_starts.read(n), executor);
  BlockCsr copy(pattern, 1, 1);
  parallel_teams(executor, n, Lanes{16},
                 CopyKeptEntries{A.view(), keeps.data(), pattern->row_starts.data(), pattern->columns.data(),
                                 copy.values.data()});
  return copy;
}

} // namespace fela::multigrid
