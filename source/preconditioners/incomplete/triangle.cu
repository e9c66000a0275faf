#include "preconditioners/incomplete/triangle.h"

#include <fela/lac/csr_import.h>
#include <fela/lac/rows.h>

#include <cmath>
#include <limits>

namespace fela::internal
{
namespace
{
/// One side of each row, from its far end towards the diagonal.
struct HalfRows
{
  PatternView pattern;
  Side side;

  FELA_HOST_DEVICE Index length(Index row) const
  {
    const Index *columns = pattern.columns + pattern.begin(row);
    const Index whole = pattern.length(row);
    return side == Side::lower ? lower_bound(columns, whole, row)
                               : whole - lower_bound(columns, whole, row + 1);
  }

  FELA_HOST_DEVICE Offset position(Index row, Offset k) const
  {
    return side == Side::lower ? pattern.begin(row) + k : pattern.end(row) - 1 - k;
  }
};

struct CountLayers
{
  HalfRows rows;
  SliceLayout layout;
  Offset *depths;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t slice) const
  {
    Index longest = 0;
    for (int r = team.rank; r < layout.height(); r += team.size)
      longest = std::max(longest, rows.length(static_cast<Index>(slice) * layout.height() + r));
    longest = team.reduce(longest, Max<Index>{});
    if (team.is_leader())
      depths[slice] = (longest + layout.lanes - 1) / layout.lanes;
  }
};

/// Works on one lane of one row.
template <typename Number, typename Stored>
struct FillLane
{
  HalfRows rows;
  const Number *given;
  SliceLayout layout;
  TriangleEntry<Stored> *entries;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const auto slot = static_cast<Index>(i / layout.lanes), lane = static_cast<Index>(i % layout.lanes);
    const auto [first, depth] = layout.row(slot);
    const Offset padding = Offset{depth} * layout.lanes - rows.length(slot);
    for (Offset layer = 0; layer < depth; ++layer)
    {
      TriangleEntry<Stored> entry{0, -1};
      if (const Offset k = layer * layout.lanes + lane - padding; k >= 0)
        entry = {static_cast<Stored>(given[rows.position(slot, k)]),
                 rows.pattern.columns[rows.position(slot, k)]};
      entries[first + layer * layout.layer_size() + lane] = entry;
    }
  }
};

/// Gives each place its coordinates in the transpose. Padding goes on the diagonal, which no triangle has.
template <typename Stored>
struct ListMirrored
{
  SliceLayout layout;
  const TriangleEntry<Stored> *entries;
  Index *rows;
  Index *columns;
  Stored *values;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const auto slot = static_cast<Index>(i / layout.lanes), lane = static_cast<Index>(i % layout.lanes);
    const auto [first, depth] = layout.row(slot);
    for (Offset layer = 0; layer < depth; ++layer)
    {
      const Offset place = first + layer * layout.layer_size() + lane;
      rows[place] = entries[place].column < 0 ? slot : entries[place].column;
      columns[place] = slot;
      values[place] = entries[place].value;
    }
  }
};

template <typename Stored>
CsrMatrix<Stored> mirror_image(const Buffer<TriangleEntry<Stored>> &entries, const SliceLayout &layout,
                               std::size_t n)
{
  const Executor &executor = entries.executor();
  Buffer<Index> rows(entries.size(), executor), columns(entries.size(), executor);
  Buffer<Stored> values(entries.size(), executor);
  parallel_for(executor, n * layout.lanes,
               ListMirrored<Stored>{layout, entries.data(), rows.data(), columns.data(), values.data()});
  return import_coordinates(n, n, entries.size(), rows, columns, executor).with_values(std::move(values));
}

struct IsBeyondFloat
{
  FELA_HOST_DEVICE int operator()(double value) const
  {
    using Limits = std::numeric_limits<float>;
    return value != 0 && (std::abs(value) < Limits::min() || std::abs(value) > Limits::max());
  }
};
} // namespace

template <typename Number>
Triangle::Triangle(const CsrMatrix<Number> &by_slot, const Stages &stages, Side which, bool in_float)
    : side(which), layer_starts(stages.n_slots() / stages.slice_height + 1, stages.executor())
{
  const Executor &executor = stages.executor();
  const HalfRows rows{by_slot.pattern->view(), side};
  const SliceLayout slices = layout(stages);
  const std::size_t n_slices = layer_starts.size() - 1;
  parallel_teams(executor, n_slices, Lanes{slices.height()}, CountLayers{rows, slices, layer_starts.data()});
  counts_to_starts(layer_starts);
  const std::size_t n_places = layer_starts.read(n_slices) * slices.layer_size();

  const auto fill = [&]<typename Stored>(Buffer<TriangleEntry<Stored>> stored) {
    parallel_for(executor, stages.n_slots() * slices.lanes,
                 FillLane<Number, Stored>{rows, by_slot.values.data(), slices, stored.data()});
    entries = std::move(stored);
  };
  if (in_float)
    fill(Buffer<TriangleEntry<float>>(n_places, executor));
  else
    fill(Buffer<TriangleEntry<Number>>(n_places, executor));
}

Triangle Triangle::transposed(const Stages &stages) const
{
  return std::visit(
      [&](const auto &stored) {
        return Triangle(mirror_image(stored, layout(stages), stages.n_slots()), stages,
                        side == Side::lower ? Side::upper : Side::lower, false);
      },
      entries);
}

std::size_t Triangle::bytes() const
{
  return layer_starts.bytes() + std::visit([](const auto &stored) { return stored.bytes(); }, entries);
}

template <typename Number>
bool fits_in_float(const Buffer<Number> &values)
{
  return parallel_reduce(values.executor(), values.size(), entrywise(IsBeyondFloat{}, values.data()),
                         Max<int>{}) <= 0;
}

template Triangle::Triangle(const CsrMatrix<float> &, const Stages &, Side, bool);
template Triangle::Triangle(const CsrMatrix<double> &, const Stages &, Side, bool);
template bool fits_in_float(const Buffer<float> &);
template bool fits_in_float(const Buffer<double> &);
} // namespace fela::internal
