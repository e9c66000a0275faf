#pragma once

#include <fela/base/streaming.h>
#include <fela/base/team.h>
#include <fela/lac/csr.h>

#include <cstdint>
#include <optional>

namespace fela
{
/// The layout that multiplies at the speed of a copy, for patterns whose numbering has locality.
///
/// A tile is 256 consecutive rows. It lists the segments of 4 columns that its rows touch; a product stages
/// that part of the vector in scratch memory, and each entry stores a 16-bit place in it instead of a column.
/// Within a tile the rows are sorted by length and cut into slices of 32, each padded to its longest row and
/// interleaved so that a warp reads neighbouring memory. Padding points at a staged zero.
struct TileLayout
{
  static constexpr int tile_rows = 256;
  static constexpr int slice_rows = 32;
  static constexpr int slices_per_tile = tile_rows / slice_rows;
  static constexpr int segment_columns = 4;

  /// Entries of a row lie together in groups of this many; those left over lie singly.
  static constexpr int group = 4;

  using Place = std::uint16_t;

  /// A tile's part of `segments`.
  struct alignas(8) SegmentList
  {
    int first;
    int count;
  };

  /// The layout as a kernel sees it.
  struct View
  {
    const SegmentList *lists;
    const Index *segments;
    const Offset *slice_starts;
    const std::uint8_t *row_of_slot;
    const Place *places;
  };

  /// None if tiles would not pay: too little locality, too much padding, or too few rows for their length.
  static std::optional<TileLayout> build(const CsrPattern &pattern);

  View view() const
  {
    return {lists.data(), segments.data(), slice_starts.data(), row_of_slot.data(), places.data()};
  }
  std::size_t n_tiles() const { return lists.size(); }
  std::size_t bytes() const
  {
    return lists.bytes() + segments.bytes() + slice_starts.bytes() + row_of_slot.bytes() + places.bytes();
  }

  Buffer<SegmentList> lists;
  Buffer<Index> segments;
  Buffer<Offset> slice_starts;
  Buffer<std::uint8_t> row_of_slot;
  Buffer<Place> places;
  int most_segments = 0;
};

/// One row's entries within its slice, for any array that is laid out like the places.
class SlicedRow
{
public:
  static constexpr int group = TileLayout::group;
  static constexpr int lanes = TileLayout::slice_rows;

  FELA_HOST_DEVICE SlicedRow(const Offset *slice_starts, std::size_t tile, int slot) : lane(slot % lanes)
  {
    const Offset *slice = slice_starts + tile * TileLayout::slices_per_tile + slot / lanes;
    first = slice[0];
    width = static_cast<int>(slice[1] - first) / lanes;
  }

  FELA_HOST_DEVICE int n_groups() const { return width / group; }
  FELA_HOST_DEVICE int n_singles() const { return width % group; }

  /// The position of single entry `j`.
  FELA_HOST_DEVICE Offset single(int j) const { return first + ((n_groups() * group + j) * lanes + lane); }

  template <typename T>
  FELA_HOST_DEVICE void load_group(const T *array, int g, T (&values)[group]) const
  {
    for (int j = 0; j < group; j += per_pack<T>)
    {
      const auto pack = load_once(reinterpret_cast<const Pack<T, per_pack<T>> *>(array + position<T>(g, j)));
      for (int e = 0; e < per_pack<T>; ++e)
        values[j + e] = pack.entry[e];
    }
  }

  template <typename T>
  FELA_HOST_DEVICE void store_group(T *array, int g, const T (&values)[group]) const
  {
    for (int j = 0; j < group; j += per_pack<T>)
    {
      Pack<T, per_pack<T>> pack;
      for (int e = 0; e < per_pack<T>; ++e)
        pack.entry[e] = values[j + e];
      *reinterpret_cast<Pack<T, per_pack<T>> *>(array + position<T>(g, j)) = pack;
    }
  }

  /// No load is wider than 16 bytes, so a group of doubles lies in two halves.
  template <typename T>
  static constexpr int per_pack = sizeof(T) == 8 ? 2 : group;

private:
  template <typename T>
  FELA_HOST_DEVICE Offset position(int g, int j) const
  {
    return first + ((g * group + j) * lanes + lane * per_pack<T>);
  }

  Offset first;
  int width;
  int lane;
};

/// Writes one tile of an array that is laid out like the places: `value_of(row, k)` for entry k of the CSR
/// arrays, and zero for padding.
template <typename T, typename ValueOf>
FELA_HOST_DEVICE void fill_tile(const Team &team, std::size_t tile, const TileLayout::View &layout,
                                const PatternView &pattern, std::size_t n_rows, T *array,
                                const ValueOf &value_of)
{
  // A warp takes 4 rows and 8 groups of each, so that its reads and its writes both fill whole sectors.
  constexpr int rows_at_once = 4, groups_at_once = 8, group = TileLayout::group;
  const bool is_alone = team.size == 1;
  const int group_step = is_alone ? 1 : groups_at_once;
  for (int task = team.rank; task < TileLayout::tile_rows * group_step; task += team.size)
  {
    const int slot =
        is_alone ? task : task / (rows_at_once * groups_at_once) * rows_at_once + task % rows_at_once;
    const std::size_t row =
        tile * TileLayout::tile_rows + layout.row_of_slot[tile * TileLayout::tile_rows + slot];
    const Offset begin = row < n_rows ? pattern.begin(row) : 0;
    const Index length = row < n_rows ? pattern.length(row) : 0;
    const SlicedRow sliced(layout.slice_starts, tile, slot);
    for (int g = task / rows_at_once % group_step; g <= sliced.n_groups(); g += group_step)
    {
      T values[group];
      for (int j = 0; j < group; ++j)
        values[j] = g * group + j < length
                        ? static_cast<T>(value_of(static_cast<Index>(row), begin + (g * group + j)))
                        : T{};
      if (g < sliced.n_groups())
        sliced.store_group(array, g, values);
      else
        for (int j = 0; j < group - 1; ++j)
          if (j < sliced.n_singles())
            array[sliced.single(j)] = values[j];
    }
  }
}
} // namespace fela
