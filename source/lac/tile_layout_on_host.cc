#include "lac/tile_layout_on_host.h"

#include "lac/host_stretches.h"

#include <fela/base/atomics.h>

#include <array>
#include <functional>
#include <vector>

namespace fela::internal
{
namespace
{
constexpr int tile_rows = TileLayout::tile_rows, segment_columns = TileLayout::segment_columns;

template <typename Work>
void for_each_tile(Index first_row, Index end_row, const Work &work)
{
  for (Index row = first_row; row < end_row; row += tile_rows)
    work(static_cast<std::size_t>(row / tile_rows));
}
} // namespace

void sort_rows_on_host(const CsrPattern &pattern, TileLayout &layout)
{
  Stretches(pattern, tile_rows).for_each([&](std::size_t, Index first, Index end) {
    for_each_tile(first, end, [&](std::size_t tile) {
      std::array<int, tile_rows> keys{};
      for (int i = 0; i < tile_rows; ++i)
      {
        const std::size_t row = tile * tile_rows + i;
        keys[i] = (row < pattern.n_rows ? pattern.view().length(row) : 0) * tile_rows + (tile_rows - 1 - i);
      }
      if (!std::ranges::is_sorted(keys, std::greater()))
        std::ranges::sort(keys, std::greater());
      for (int slot = 0; slot < tile_rows; ++slot)
        layout.row_of_slot.data()[tile * tile_rows + slot] =
            static_cast<std::uint8_t>(tile_rows - 1 - keys[slot] % tile_rows);
      for (int slot = 0; slot < tile_rows; slot += TileLayout::slice_rows)
        layout.slice_starts.data()[(tile * tile_rows + slot) / TileLayout::slice_rows] =
            Offset{keys[slot] / tile_rows} * TileLayout::slice_rows;
    });
  });
}

// Segments are listed in the order in which they are met, so one pass over the columns does.
bool find_places_on_host(const CsrPattern &pattern, TileLayout &layout, int most_for_tile, int most_for_all)
{
  Buffer<Index> segments(most_for_all, pattern.executor());
  int n_segments = 0, has_failed = 0;
  Stretches(pattern, tile_rows).for_each([&](std::size_t, Index first, Index end) {
    const ZeroedTable<int> start_of_segment(pattern.n_columns / segment_columns + 1);
    std::vector<Index> list;
    const auto place_of = [&, columns = pattern.columns.data(), starts = &start_of_segment[0]](Offset k) {
      const auto column = static_cast<unsigned>(columns[k]);
      int &start = starts[column / segment_columns];
      if (start == 0) [[unlikely]]
      {
        list.push_back(static_cast<Index>(column / segment_columns));
        start = static_cast<int>(list.size()) * segment_columns;
      }
      return static_cast<TileLayout::Place>(start + column % segment_columns);
    };
    for_each_tile(first, end, [&](std::size_t tile) {
      if (atomic_load(has_failed) != 0)
        return;
      fill_tile_on_host(pattern, layout.view(), tile,
                        layout.places.data() + layout.slice_starts.data()[tile * TileLayout::slices_per_tile],
                        [&](Index) { return place_of; });
      const auto count = static_cast<int>(list.size());
      const int list_start = count <= most_for_tile ? atomic_add(n_segments, count) : most_for_all;
      if (count > most_for_all - list_start)
        return atomic_max(has_failed, 1);
      layout.lists.data()[tile] = {list_start, count};
      atomic_max(layout.most_segments, count);
      std::ranges::copy(list, segments.data() + list_start);
      for (const Index segment : list)
        start_of_segment[segment] = 0;
      list.clear();
    });
  });
  if (has_failed == 0)
    layout.segments = segments.copy_of_first(n_segments);
  return has_failed == 0;
}
} // namespace fela::internal
