#pragma once

#include "array/lines.h"

/// Tells nvcc how far to unroll the next loop.
#ifdef __CUDA_ARCH__
#define FELA_PRAGMA(text) _Pragma(#text)
#define FELA_UNROLL_BY(times) FELA_PRAGMA(unroll times)
#else
#define FELA_UNROLL_BY(times)
#endif

namespace fela::internal
{
/// Lines cut into pieces for one team each, such that neighbouring threads read neighbouring memory.
///
/// A long line is cut into tiles. If its elements lie side by side, the lanes of a team share a tile. If
/// other lines lie between them, a team is one thread, and its neighbours take those lines; if they are too
/// few to fill a warp, a tile is also dealt out to `fold` segments in turn.
///
/// Short lines are not cut but bundled, so that a thread still has many loads under way.
struct Segments
{
  static constexpr int bundle_size = 4;
  static constexpr int loads_per_thread = 16;

  Segments(const Lines &lines, bool may_bundle);

  /// Where a segment starts.
  FELA_HOST_DEVICE Offsets start(std::size_t segment) const
  {
    Offsets offsets;
    FELA_UNROLL_BY(1)
    for (int d = rank - 1; d > 0; --d)
    {
      offsets = offsets.plus(segment % dimensions[d].extent, dimensions[d].step);
      segment /= dimensions[d].extent;
    }
    return offsets.plus(segment, dimensions[0].step);
  }

  FELA_HOST_DEVICE int length_from(const Offsets &start) const
  {
    return static_cast<int>(
        std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(line.extent) - start.along, tile_length));
  }

  /// The lines that the segments' results form when they are stored one after the other.
  Lines lines_of_partials() const;

  Dimension line;
  int tile_length = 0;
  int lanes = 1;
  int fold = 1;
  std::size_t per_line = 1;
  std::size_t count = 1;

  bool is_bundled = false;
  Offsets bundle_step; ///< From one line of a bundle to the next.
  std::ptrdiff_t extent_across = 1;

private:
  void bundle_across(Dimension &dimension);

  Dimension dimensions[5]; // slowest first
  int rank = 0;
};
} // namespace fela::internal
