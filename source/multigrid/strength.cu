#include "multigrid/strength.h"

#include <fela/lac/block_rows.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fela::multigrid
{
namespace
{
constexpr float least_strong_share = 0.3F;
constexpr float least_kept_share = 0.1F;

/// Above one half, which is exactly the share of a false coupling on a Neumann face of flat cells.
constexpr float most_required_share = 0.55F;

/// The couplings of one row, counted as positive where they oppose the diagonal, as in a Laplacian.
struct RowCouplings
{
  float largest = 0;
  float opposing = 0;
  float agreeing = 0;

  FELA_HOST_DEVICE static RowCouplings of(float weight)
  {
    return {std::max(weight, 0.F), std::max(weight, 0.F), std::max(-weight, 0.F)};
  }

  FELA_HOST_DEVICE friend RowCouplings operator+(const RowCouplings &a, const RowCouplings &b)
  {
    return {std::max(a.largest, b.largest), a.opposing + b.opposing, a.agreeing + b.agreeing};
  }

  /// Stretched and high-order cells have couplings of the wrong sign, and with them false ones of the right
  /// sign. The more there are, the more a coupling needs to count.
  FELA_HOST_DEVICE float threshold(float least_share) const
  {
    return largest > 0 ? largest * std::min(float{most_required_share},
                                            std::max(least_share, 2 * agreeing / opposing))
                       : 0;
  }
};

struct MeasureRow
{
  BlockView<const double> A;
  const double *mirrored_values;
  const double *scale;
  const float *radius;
  Index longest_row;
  float *weights;
  float *thresholds;

  FELA_HOST_DEVICE double symmetric_part(const double *entry) const
  {
    return mirrored_values != nullptr ? (*entry + mirrored_values[entry - A.values]) / 2 : *entry;
  }

  FELA_HOST_DEVICE void store_threshold(const Team &team, Index node, const RowCouplings &own) const
  {
    const RowCouplings all = team.reduce(own, Sum<RowCouplings>{});
    if (!team.is_leader())
      return;
    // With convection, couplings of the wrong sign say nothing about the others.
    const float threshold =
        mirrored_values != nullptr ? least_strong_share * all.largest : all.threshold(least_strong_share);
    bool is_coupled = false;
    for (int r = 0; r < A.height; ++r)
      is_coupled |= radius[node * A.height + r] >= RowFacts::least_coupled_radius;
    thresholds[node] =
        is_coupled && A.length(node) <= longest_row ? threshold : std::numeric_limits<float>::infinity();
  }
};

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

struct FilterRow
{
  BlockView<const double> A;
  const double *scale;
  const float *radius;
  std::uint8_t *keeps;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t node) const
  {
    // Only the row's own diagonal scales here: across a jump, the soft side must follow the stiff one.
    const PlainRow row(A, node);
    const double factor = -scale[node] * std::abs(scale[node]);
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
    const float threshold = team.reduce(couplings, Sum<RowCouplings>{}).threshold(least_kept_share);
    const bool is_coupled = radius[node] >= RowFacts::least_coupled_radius;
    for_each_coupling([&](Index j, bool is_diagonal, float weight) {
      keeps[row.values - A.values + j] = is_diagonal || (is_coupled && weight > 0 && weight >= threshold);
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
  if (constant_mode && mirrored != nullptr)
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
  for_each_row(A, FilterRow{A.view(), facts.scale.data(), facts.radius.data(), keeps.data()});
  return keeps;
}
} // namespace fela::multigrid
