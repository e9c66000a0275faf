#pragma once

#include <fela/lac/csr.h>

#include <cstdint>

namespace fela::matrix_free
{
/// Each source's slots in ascending order, 16 bits to a slot, since reading these lists is a good part of a
/// product. A group of sources has a table of the windows in which its slots lie, and a slot's code is a
/// window and a place in that. A group that needs too many windows keeps its slots whole.
struct SlotLists
{
  static constexpr int group_size = 512, n_windows = 64, window_size = 1024;
  static constexpr Index too_many_windows = -2; ///< In the place of a group's first.

  struct View
  {
    const Index *starts; ///< The position of each source's first slot.
    const std::uint16_t *codes;
    const Index *windows;
    const Offset *whole_starts; ///< For each group.
    const Index *whole_slots;

    FELA_HOST_DEVICE const Index *windows_of(Index group) const
    {
      return windows + Offset{group} * n_windows;
    }

    FELA_HOST_DEVICE Index decode(Index position, const Index *group_windows) const
    {
      const unsigned code = codes[position];
      return group_windows[code / window_size] + static_cast<Index>(code % window_size);
    }

    FELA_HOST_DEVICE Index whole_slot(Index position, Index group) const
    {
      return whole_slots[whole_starts[group] + position - starts[Offset{group} * group_size]];
    }

    FELA_HOST_DEVICE Index length(Index source) const { return starts[source + 1] - starts[source]; }

    FELA_HOST_DEVICE Index slot(Index source, Index k) const
    {
      const Index group = source / group_size, position = starts[source] + k;
      return *windows_of(group) == too_many_windows ? whole_slot(position, group)
                                                    : decode(position, windows_of(group));
    }
  };

  SlotLists() = default;

  /// From a row for each source.
  explicit SlotLists(const CsrPattern &lists);

  View view() const
  {
    return {starts.data(), codes.data(), windows.data(), whole_starts.data(), whole_slots.data()};
  }
  std::size_t bytes() const
  {
    return starts.bytes() + codes.bytes() + windows.bytes() + whole_starts.bytes() + whole_slots.bytes();
  }

  Buffer<Index> starts;
  Buffer<std::uint16_t> codes;
  Buffer<Index> windows;
  Buffer<Offset> whole_starts;
  Buffer<Index> whole_slots;
};
} // namespace fela::matrix_free
