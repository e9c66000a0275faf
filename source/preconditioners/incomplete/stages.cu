#include "preconditioners/incomplete/stages.h"

#include <fela/base/parallel_teams.h>
#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace fela::internal
{
namespace
{
using Key = std::uint64_t;
constexpr int length_bits = 6;

struct CountStages
{
  FELA_HOST_DEVICE Index operator()(Index stage) const { return stage + 1; }
};

/// A slice is as deep as its longest row, so within a stage rows are grouped by length, in half octaves.
struct MakeKey
{
  PatternView pattern;
  const Index *stages;
  Key *keys;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    Key length_class = 0;
    for (Key square = static_cast<Key>(pattern.length(row)) * pattern.length(row); square > 0; square >>= 1)
      ++length_class;
    keys[row] = static_cast<Key>(stages[row]) << length_bits | length_class;
  }
};

struct MeasureStage
{
  const Key *sorted_keys;
  Index n_rows;
  int slice_height;
  Index *rows_before;
  Index *padded_sizes;

  FELA_HOST_DEVICE void operator()(Key stage) const
  {
    rows_before[stage] = lower_bound(sorted_keys, n_rows, stage << length_bits);
    const Index size = lower_bound(sorted_keys, n_rows, (stage + 1) << length_bits) - rows_before[stage];
    padded_sizes[stage] = (size + slice_height - 1) / slice_height * slice_height;
  }
};

struct PlaceRow
{
  const Key *sorted_keys;
  const Offset *sorted_rows;
  const Index *rows_before;
  const Index *starts;
  Index *row_of_slot;
  Index *slot_of_row;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const Key stage = sorted_keys[i] >> length_bits;
    const Index slot = starts[stage] + (static_cast<Index>(i) - rows_before[stage]);
    row_of_slot[slot] = static_cast<Index>(sorted_rows[i]);
    slot_of_row[sorted_rows[i]] = slot;
  }
};
} // namespace

Stages::Stages(const CsrPattern &pattern, EliminationOrder order)
{
  const Executor &home = pattern.executor();
  const std::size_t n = pattern.n_rows;
  const Buffer<Index> stages = assign_stages(pattern, order);
  count = std::max(1, parallel_reduce(home, n, entrywise(CountStages{}, stages.data()), Max<Index>{}));

  // Wide stages fill a GPU with few threads to a row, which pads least. In narrow ones the delay of each row
  // counts, so there are enough threads to load it at one go.
  const std::size_t width = std::max<std::size_t>(1, n / count);
  lanes = Lanes::for_items(pattern.mean_row_length(), width > 20000 ? 32 : 8).size;
  slice_height = static_cast<int>(std::min<std::size_t>(32 / lanes, std::bit_floor(width)));
  require(n + std::size_t{1} * count * (slice_height - 1) <= max_rows, "a matrix of ", n,
          " rows is too large for an incomplete factorisation");

  Buffer<Key> keys(n, home);
  parallel_for(home, n, MakeKey{pattern.view(), stages.data(), keys.data()});
  Buffer<Offset> rows = sequence<Offset>(n, home);
  sort_by_key(keys, rows, bits_below(count) + length_bits);

  Buffer<Index> rows_before(count, home);
  starts = Buffer<Index>(count + 1, home);
  parallel_for(
      home, count,
      MeasureStage{keys.data(), static_cast<Index>(n), slice_height, rows_before.data(), starts.data()});
  counts_to_starts(starts);

  row_of_slot = Buffer<Index>::filled_with_bytes(0xff, starts.read(count), home);
  slot_of_row = Buffer<Index>(n, home);
  parallel_for(home, n,
               PlaceRow{keys.data(), rows.data(), rows_before.data(), starts.data(), row_of_slot.data(),
                        slot_of_row.data()});
}

WorkOrder Stages::work_order(int team_size, std::size_t stages_ahead, bool backward) const
{
  return {n_slots(),
          team_size,
          std::min(slice_height, 32 / team_size),
          stages_ahead * n_slots() / count,
          starts.data(),
          count,
          backward};
}
} // namespace fela::internal
