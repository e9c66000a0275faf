#include "lac/host_stretches.h"
#include "lac/longest_row.h"

#include <fela/base/parallel.h>
#include <fela/lac/product_matrix.h>

#include <algorithm>
#include <bit>

namespace fela
{
namespace
{
/// A longer row would keep one thread of a tile busy while the rest of the GPU waits.
constexpr Index longest_tiled_row = 1024;

struct FindStripStart
{
  const Offset *row_starts;
  Index n_rows;
  int strip_work;
  StripLayout::Start *starts;

  FELA_HOST_DEVICE Index first_row(std::size_t strip) const
  {
    const Offset work_before = static_cast<Offset>(strip) * strip_work;
    Index row = 0;
    for (Index end = n_rows; row < end;)
      if (const Index middle = row + (end - row) / 2; row_starts[middle] + middle < work_before)
        row = middle + 1;
      else
        end = middle;
    return row;
  }

  FELA_HOST_DEVICE void operator()(std::size_t strip) const
  {
    // Only the last row can be long.
    const Index row = first_row(strip), next = first_row(strip + 1);
    const Offset end =
        next > row ? std::min(row_starts[next], row_starts[next - 1] + strip_work) : row_starts[row];
    starts[strip] = {row_starts[row], row, static_cast<int>(end - row_starts[row])};
  }
};
} // namespace

StripLayout StripLayout::build(const CsrPattern &pattern, Index longest_row)
{
  const Executor &executor = pattern.executor();
  const std::size_t work = pattern.n_entries() + pattern.n_rows;
  StripLayout layout;
  // Small matrices get small strips, so that there are enough for a GPU, but not so small that rows turn
  // long. The 64 spare entries let the last row of a strip finish within the same batch of loads.
  constexpr std::size_t enough_strips = 1024;
  const std::size_t wanted = internal::is_plain_host(executor) // where a small strip would not repay a thread
                                 ? work
                                 : std::max<std::size_t>(work / enough_strips, longest_row + 64);
  layout.strip_work = static_cast<int>(std::clamp<std::size_t>(std::bit_ceil(wanted), 512, 2048)) - 64;
  layout.most_entries = layout.strip_work + std::min(longest_row, layout.strip_work);

  const std::size_t n_strips = (work + layout.strip_work - 1) / layout.strip_work;
  layout.starts = Buffer<Start>(n_strips + 1, executor);
  parallel_for(executor, n_strips + 1,
               FindStripStart{pattern.row_starts.data(), static_cast<Index>(pattern.n_rows),
                              layout.strip_work, layout.starts.data()});
  if (longest_row > layout.strip_work)
    layout.piece_sums = Buffer<double>(n_strips, executor);
  return layout;
}

ProductLayout::ProductLayout(std::shared_ptr<const CsrPattern> csr_pattern) : pattern(std::move(csr_pattern))
{
  const Index longest_row = internal::longest_row(*pattern);
  if (longest_row <= longest_tiled_row)
    tiles = TileLayout::build(*pattern);
  if (!tiles)
    strips = StripLayout::build(*pattern, longest_row);
}
} // namespace fela
