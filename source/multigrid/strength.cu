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
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t node) const
  {
    const PlainRow row(A, node);
    const double factor = row_factor(row.node);
    const auto for_each_coupling = [&](const auto &use) {
      row.for_each(
          team, [](Index) { return 0; },
          [&](Index j, Index column, double value, int) {
            use(j, column == row.node, static_cast<float>(factor * value));
          });
    };
    RowCouplings couplings;
    for_each_coupling([&](Index, bool is_diagonal, float weight) {
      couplings = couplings + RowCouplings::of(is_diagonal ? 0 : weight);
    });
    const float least = least_kept_weight(row.node, team.reduce(couplings, Sum<RowCouplings>{}));
    for_each_coupling([&](Index j, bool is_diagonal, float weight) {
      keeps[row.values - A.values + j] = is_diagonal || weight >= least;
    });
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
    for_each_row(A, FilterRow{operands});
  return keeps;
}
} // namespace fela::multigrid
