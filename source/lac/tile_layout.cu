#include "lac/host_stretches.h"
#include "lac/tile_layout_on_host.h"

#include <fela/base/atomics.h>
#include <fela/lac/rows.h>
#include <fela/lac/tile_layout.h>

#include <algorithm>
#include <bit>

namespace fela
{
namespace
{
constexpr int tile_rows = TileLayout::tile_rows;

/// A tile stages at most this many segments, so that doubles fit the scratch memory.
constexpr int segment_limit =
    (max_scratch_bytes / sizeof(double) - tile_rows) / TileLayout::segment_columns - 1;

FELA_HOST_DEVICE int count_bits(unsigned word)
{
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// Sorts a tile's rows by falling length, and counts the padded entries of each slice.
struct SortRows
{
  PatternView pattern;
  std::size_t n_rows;
  std::uint8_t *row_of_slot;
  Offset *slice_sizes;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t tile) const
  {
    int *keys = team.scratch<int>();
    for (int i = team.rank; i < tile_rows; i += team.size)
    {
      const std::size_t row = tile * tile_rows + i;
      keys[i] = (row < n_rows ? pattern.length(row) : 0) * tile_rows + (tile_rows - 1 - i);
    }
    team.sync();
    for (int i = team.rank; i < tile_rows; i += team.size)
    {
      const int key = keys[i];
      int slot = 0;
      for (int j = 0; j < tile_rows; ++j)
        slot += keys[j] > key;
      row_of_slot[tile * tile_rows + slot] = static_cast<std::uint8_t>(i);
      if (slot % TileLayout::slice_rows == 0)
        slice_sizes[(tile * tile_rows + slot) / TileLayout::slice_rows] =
            key / tile_rows * TileLayout::slice_rows;
    }
  }
};

/// The segments that one tile touches, in scratch memory: a hash table of 32-bit words, a bit for each
/// segment.
class SegmentSet
{
public:
  static constexpr int slots = 1024;
  static constexpr int most_words = 768;
  static constexpr int word_columns = 32 * TileLayout::segment_columns;

  FELA_HOST_DEVICE void clear(const Team &team)
  {
    for (int slot = team.rank; slot < slots; slot += team.size)
    {
      word[slot] = empty;
      bits[slot] = 0;
    }
    if (team.is_leader())
      n_words = n_segments = 0;
  }

  FELA_HOST_DEVICE bool is_overfull() const { return atomic_load(n_words) > most_words; }

  /// A team cannot add more words after the set is overfull than there are free slots left.
  FELA_HOST_DEVICE void insert(unsigned column)
  {
    const int key = static_cast<int>(column / word_columns);
    int slot = first_slot(key);
    while (word[slot] != key)
    {
      if (is_overfull())
        return;
      const int earlier = Team::replace_if(word[slot], empty, key);
      if (earlier == empty)
        occupied[Team::add(n_words, 1)] = static_cast<std::uint16_t>(slot);
      if (earlier == empty || earlier == key)
        break;
      slot = (slot + 1) % slots;
    }
    if ((bits[slot] & bit_of(column)) == 0)
      Team::set_bits(bits[slot], bit_of(column));
  }

  /// Numbers the segments in ascending order.
  FELA_HOST_DEVICE void number(const Team &team)
  {
    for (int i = team.rank; i < n_words; i += team.size)
    {
      const int slot = occupied[i];
      int before = 0;
      for (int j = 0; j < n_words; ++j)
        before += word[occupied[j]] < word[slot] ? count_bits(bits[occupied[j]]) : 0;
      n_before[slot] = static_cast<std::uint16_t>(before);
      Team::add(n_segments, count_bits(bits[slot]));
    }
  }

  FELA_HOST_DEVICE void write_list(const Team &team, Index *list) const
  {
    for (int i = team.rank; i < n_words; i += team.size)
    {
      const int slot = occupied[i];
      int next = n_before[slot];
      for (unsigned rest = bits[slot]; rest != 0; rest &= rest - 1)
        list[next++] = word[slot] * 32 + count_bits(~rest & (rest - 1));
    }
  }

  /// Where a column lies in the staged vector, which starts with a segment of zeros.
  FELA_HOST_DEVICE int place_of(unsigned column) const
  {
    const int key = static_cast<int>(column / word_columns);
    int slot = first_slot(key);
    while (word[slot] != key)
      slot = (slot + 1) % slots;
    const int segment = 1 + n_before[slot] + count_bits(bits[slot] & (bit_of(column) - 1));
    return segment * TileLayout::segment_columns + static_cast<int>(column % TileLayout::segment_columns);
  }

  int n_words;
  int n_segments;
  int list_start;

private:
  static constexpr int empty = -1;
  static_assert(slots - most_words >= tile_rows);

  FELA_HOST_DEVICE static int first_slot(int key) { return static_cast<int>(key * 2654435761U >> 22); }
  FELA_HOST_DEVICE static unsigned bit_of(unsigned column)
  {
    return 1U << (column / TileLayout::segment_columns % 32);
  }

  int word[slots];
  unsigned bits[slots];
  std::uint16_t n_before[slots];
  std::uint16_t occupied[slots];
};

struct Tally
{
  int n_segments;
  int most_segments;
  int failed;
};

/// Writes a tile's list of segments and its entries' places. Lists lie in the order in which tiles finish,
/// which no result depends on.
struct FindPlaces
{
  PatternView pattern;
  std::size_t n_rows;
  TileLayout::View layout;
  TileLayout::SegmentList *lists;
  Index *segments;
  int segment_capacity;
  TileLayout::Place *places;
  Tally *tally;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t tile) const
  {
    SegmentSet &set = *team.scratch<SegmentSet>();
    set.clear(team);
    team.sync();
    if (atomic_load(tally->failed) == 0)
      collect(team, tile, set);
    team.sync();
    if (!set.is_overfull())
      set.number(team);
    team.sync();
    if (team.is_leader())
      set.list_start = reserve_list(tile, set);
    team.sync();
    if (set.list_start < 0)
      return;
    set.write_list(team, segments + set.list_start);
    fill_tile(team, tile, layout, pattern, n_rows, places,
              [&](Index, Offset k) { return set.place_of(pattern.columns[k]); });
  }

  FELA_HOST_DEVICE void collect(const Team &team, std::size_t tile, SegmentSet &set) const
  {
    constexpr int batch = 4; // loads in flight
    const Offset end = pattern.begin(std::min(n_rows, (tile + 1) * tile_rows));
    for (Offset first = pattern.begin(tile * tile_rows) + team.rank; first < end; first += batch * team.size)
    {
      Index column[batch];
      for (int b = 0; b < batch; ++b)
        column[b] = pattern.columns[std::min(first + b * team.size, end - 1)];
      for (const Index c : column)
        set.insert(c);
    }
  }

  FELA_HOST_DEVICE int reserve_list(std::size_t tile, const SegmentSet &set) const
  {
    if (atomic_load(tally->failed) == 0 && !set.is_overfull() && set.n_segments <= segment_limit)
      if (const int first = atomic_add(tally->n_segments, set.n_segments);
          first + set.n_segments <= segment_capacity)
      {
        atomic_max(tally->most_segments, set.n_segments);
        lists[tile] = {first, set.n_segments};
        return first;
      }
    atomic_max(tally->failed, 1);
    return -1;
  }
};
} // namespace

std::optional<TileLayout> TileLayout::build(const CsrPattern &pattern)
{
  // A thread takes a whole row, so the rows must be many for their length to keep a GPU busy.
  if (pattern.n_entries() == 0 || static_cast<double>(pattern.n_rows) < 400 * pattern.mean_row_length())
    return std::nullopt;

  const Executor &executor = pattern.executor();
  const std::size_t n_tiles = (pattern.n_rows + tile_rows - 1) / tile_rows;
  TileLayout layout;
  layout.row_of_slot = Buffer<std::uint8_t>(n_tiles * tile_rows, executor);
  layout.slice_starts = Buffer<Offset>(n_tiles * slices_per_tile + 1, executor);
  if (internal::is_plain_host(executor))
    internal::sort_rows_on_host(pattern, layout);
  else
    parallel_teams(
        executor, n_tiles, Block<tile_rows>{tile_rows * sizeof(int)},
        SortRows{pattern.view(), pattern.n_rows, layout.row_of_slot.data(), layout.slice_starts.data()});
  counts_to_starts(layout.slice_starts);
  const std::size_t n_padded = layout.slice_starts.read(n_tiles * slices_per_tile);
  if (n_padded > pattern.n_entries() + pattern.n_entries() * 3 / 10)
    return std::nullopt;

  // With more segments than this, staging costs more than the short places save.
  const int segment_capacity = static_cast<int>(std::min<std::size_t>(pattern.n_entries() / 5, 1 << 30));
  layout.lists = Buffer<SegmentList>(n_tiles, executor);
  layout.places = Buffer<Place>(n_padded, executor);
  if (internal::is_plain_host(executor))
    return internal::find_places_on_host(pattern, layout, segment_limit, segment_capacity)
               ? std::optional(std::move(layout))
               : std::nullopt;
  Buffer<Index> segments(segment_capacity, executor);
  auto tally = Buffer<Tally>::zeros(1, executor);
  parallel_teams(executor, n_tiles, Block<tile_rows>{sizeof(SegmentSet)},
                 FindPlaces{pattern.view(), pattern.n_rows, layout.view(), layout.lists.data(),
                            segments.data(), segment_capacity, layout.places.data(), tally.data()});
  const Tally totals = tally.read();
  if (totals.failed != 0)
    return std::nullopt;
  layout.segments = segments.copy_of_first(totals.n_segments);
  layout.most_segments = totals.most_segments;
  return layout;
}
} // namespace fela
