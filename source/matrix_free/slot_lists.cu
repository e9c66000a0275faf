#include "matrix_free/slot_lists.h"

#include <fela/lac/array_argument.h>
#include <fela/lac/rows.h>

#include <algorithm>

namespace fela::matrix_free
{
namespace
{
constexpr int n_windows = SlotLists::n_windows, window_size = SlotLists::window_size;

struct Groups
{
  PatternView lists;
  std::size_t n_sources;
  Offset *whole_starts;

  FELA_HOST_DEVICE Offset begin(std::size_t group) const
  {
    return lists.begin(std::min(n_sources, group * SlotLists::group_size));
  }
};

/// Which place a window gets depends on timing, but no slot does.
struct EncodeGroup : Groups
{
  static constexpr Index unused = -1;

  Index *all_windows;
  std::uint16_t *codes;

  /// The place of a slot's window in a hash table, or `n_windows` if that is full.
  FELA_HOST_DEVICE static int find_or_add(Index *windows, Index slot)
  {
    const Index window = slot - slot % window_size;
    for (int probe = 0; probe < n_windows; ++probe)
    {
      const int place = (slot / window_size + probe) % n_windows;
      if (const Index earlier = Team::replace_if(windows[place], unused, window);
          earlier == unused || earlier == window)
        return place;
    }
    return n_windows;
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t group) const
  {
    auto *windows = team.scratch<Index>();
    for (int place = team.rank; place < n_windows; place += team.size)
      windows[place] = unused;
    team.sync();

    const Offset first = begin(group), end = begin(group + 1);
    int last_place = 0;
    for (Offset k = first + team.rank; k < end && last_place < n_windows; k += team.size)
    {
      last_place = find_or_add(windows, lists.columns[k]);
      codes[k] = static_cast<std::uint16_t>(last_place * window_size + lists.columns[k] % window_size);
    }
    team.sync();

    const bool fits = team.reduce(last_place, Max<int>{}) < n_windows;
    for (int place = team.rank; place < n_windows; place += team.size)
      all_windows[group * n_windows + place] = fits ? windows[place] : Index{SlotLists::too_many_windows};
    if (team.is_leader())
      whole_starts[group] = fits ? 0 : end - first;
  }
};

struct CopyWholeSlots : Groups
{
  Index *whole_slots;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t group) const
  {
    for (Offset k = team.rank; k < whole_starts[group + 1] - whole_starts[group]; k += team.size)
      whole_slots[whole_starts[group] + k] = lists.columns[begin(group) + k];
  }
};
} // namespace

SlotLists::SlotLists(const CsrPattern &lists)
{
  const Executor &executor = lists.executor();
  const std::size_t n_groups = (lists.n_rows + group_size - 1) / group_size;
  starts = IndexArray(lists.row_starts).to_device<Index>(lists.n_rows + 1, executor, "starts");
  codes = Buffer<std::uint16_t>(lists.n_entries(), executor);
  windows = Buffer<Index>(n_groups * n_windows, executor);
  whole_starts = Buffer<Offset>(n_groups + 1, executor);
  const Groups groups{lists.view(), lists.n_rows, whole_starts.data()};
  parallel_teams(executor, n_groups, Lanes{32, n_windows * sizeof(Index)},
                 EncodeGroup{groups, windows.data(), codes.data()});
  counts_to_starts(whole_starts);
  whole_slots = Buffer<Index>(whole_starts.read(n_groups), executor);
  parallel_teams(executor, n_groups, Lanes{32}, CopyWholeSlots{groups, whole_slots.data()});
}
} // namespace fela::matrix_free
