#pragma once

#include <fela/base/parallel.h>
#include <fela/lac/csr.h>

#include <algorithm>

namespace fela::internal
{
struct RowLength
{
  FELA_HOST_DEVICE Index operator()(Offset begin, Offset end) const
  {
    return static_cast<Index>(end - begin);
  }
};

/// Waits.
inline Index longest_row(const CsrPattern &pattern)
{
  const Offset *starts = pattern.row_starts.data();
  return std::max(0, parallel_reduce(pattern.executor(), pattern.n_rows,
                                     entrywise(RowLength{}, starts, starts + 1), Max<Index>{}));
}
} // namespace fela::internal
