#pragma once

#include <fela/base/types.h>

namespace fela::internal
{
/// A sequence of items, each of which may await the results of earlier ones.
struct WorkOrder
{
  std::size_t n_items;

  /// The size of the team for each item: a power of two up to 32.
  int lanes = 32;

  /// A power of two up to 32 / lanes that divides `n_items`. The items in each aligned group of so many must
  /// not await each other.
  int items_per_warp = 1;

  /// A GPU starts about this many items at a time. Any more would only wait, and slow down the others.
  std::size_t lookahead = max_rows;

  /// If given, in device memory: the host runs the items of each stage in parallel.
  const Index *stage_starts = nullptr;
  Index n_stages = 0;

  bool backward = false; ///< The last item comes first.
};
} // namespace fela::internal
