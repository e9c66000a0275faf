#pragma once

#include "array/lines.h"

namespace fela::internal
{
/// Lines cut into pieces for one team each, such that neighbouring threads read neighbouring memory.
///
/// A long line is cut into tiles. If its elements lie side by side, the lanes of a team share a tile. If
/// other lines lie between them, a team is one thread, and its neighbours take those lines; if they are too
/// few to fill a warp, a tile is also dealt out to `fold` segments in turn.
struct Segments
{
  explicit Segments(const Lines &lines);

  /// Where a segment starts.
  FELA_HOST_DEVICE Offsets start(std::size_t segment) const
  {
    Offsets offsets;
    for (int d = rank - 1; d > 0; --d)
    {
      offsets = offsets.plus(segment % dimensions[d].extent, dimensions[d].step);
      segment /= dimensions[d].extent;
    }
    return offsets.plus(segment, dimensions[0].step);
  }

  /// The lines that the segments' results form when they are stored one after the other.
  Lines lines_of_partials() const;

  Dimension line;
  int tile_length = 0;
  int lanes = 1;
  int fold = 1;
  std::size_t per_line = 1;
  std::size_t count = 1;

private:
  Dimension dimensions[5]; // slowest first
  int rank = 0;
};
} // namespace fela::internal
