#pragma once

#include <fela/lac/tile_layout.h>

#include <algorithm>

/// The steps of making a TileLayout, for host threads. The asynchronous host runs the GPU's kernels instead.
namespace fela::internal
{
/// Sorts each tile's rows by falling length, and writes the padded sizes of the slices in place of their
/// starts.
void sort_rows_on_host(const CsrPattern &pattern, TileLayout &layout);

/// Finds the lists of segments and the places. Returns false if a tile, or all together, would need more
/// segments than they may have.
bool find_places_on_host(const CsrPattern &pattern, TileLayout &layout, int most_for_tile, int most_for_all);

/// Writes one tile of an array that is laid out like the places, from the tile's start at `array`.
/// `entries_of(row)` returns a function that gives the array's value for entry k of the CSR arrays.
template <typename T, typename EntriesOf>
void fill_tile_on_host(const CsrPattern &pattern, const TileLayout::View &layout, std::size_t tile, T *array,
                       const EntriesOf &entries_of)
{
  constexpr int lanes = TileLayout::slice_rows, group = TileLayout::group, pack = SlicedRow::per_pack<T>;
  const PatternView rows = pattern.view();
  const Offset *starts = layout.slice_starts + tile * TileLayout::slices_per_tile;
  std::fill_n(array, starts[TileLayout::slices_per_tile] - starts[0], T{});

  // In the order of the rows, so that the CSR arrays are read from end to end.
  std::uint8_t slot_of_row[TileLayout::tile_rows];
  const std::size_t first_row = tile * TileLayout::tile_rows;
  for (int slot = 0; slot < TileLayout::tile_rows; ++slot)
    slot_of_row[layout.row_of_slot[first_row + slot]] = static_cast<std::uint8_t>(slot);
  for (std::size_t row = first_row; row < std::min(first_row + TileLayout::tile_rows, pattern.n_rows); ++row)
  {
    const int slice = slot_of_row[row - first_row] / lanes, lane = slot_of_row[row - first_row] % lanes;
    const int in_groups = static_cast<int>(starts[slice + 1] - starts[slice]) / lanes / group * group;
    const auto entry = entries_of(static_cast<Index>(row));
    const Offset begin = rows.begin(row);
    const Index length = rows.length(row);
    T *target = array + (starts[slice] - starts[0]);
    Index j = 0;
    for (; j + pack <= std::min(length, in_groups); j += pack)
      for (int e = 0; e < pack; ++e)
        target[j * lanes + lane * pack + e] = entry(begin + j + e);
    for (const Index last_pack = j; j < length; ++j)
      target[j < in_groups ? last_pack * lanes + lane * pack + j - last_pack : j * lanes + lane] =
          entry(begin + j);
  }
}
} // namespace fela::internal
