#include "driver/node_blocks.h"

#include <fela/base/parallel.h>

#include <algorithm>

namespace fela::internal
{
namespace
{
constexpr int largest_block = 6;

/// Samples come in runs of rows whose length every block size divides.
constexpr std::size_t run_length = 60, most_runs = 128;

/// Term m counts the rows that contradict a block size of m, and term 0 all that say anything.
using Votes = Terms<largest_block + 1>;

struct CompareWithPreviousRow
{
  PatternView pattern;
  std::size_t run_distance;

  FELA_HOST_DEVICE Votes operator()(std::size_t sample) const
  {
    const std::size_t row = sample / run_length * run_distance + sample % run_length;
    if (row == 0 || pattern.length(row) <= 1 || pattern.length(row - 1) <= 1)
      return {};
    const Index length = pattern.length(row), *columns = pattern.columns + pattern.begin(row);
    bool same_node = length == pattern.length(row - 1);
    if (same_node)
      for (int quarter = 0; quarter <= 4; ++quarter)
      {
        const Offset k = Offset{length - 1} * quarter / 4;
        same_node &= columns[k] == columns[k - length];
      }
    Votes votes{{1}};
    for (int m = 1; m <= largest_block; ++m)
      votes[m] = same_node != (row % m != 0);
    return votes;
  }
};
} // namespace

bool owns_whole_nodes(const Partitioner &rows, unsigned block_size)
{
  return std::ranges::all_of(rows.rank_starts(), [&](auto start) { return start % block_size == 0; });
}

unsigned find_block_size(const CsrPattern &pattern, const Partitioner &rows)
{
  const std::size_t n_samples = std::min(pattern.n_rows, most_runs * run_length);
  const std::size_t run_distance =
      std::max<std::size_t>(pattern.n_rows / (most_runs * run_length), 1) * run_length;
  const Votes votes = rows.get_mpi_communicator().sum(parallel_reduce(
      pattern.executor(), n_samples, CompareWithPreviousRow{pattern.view(), run_distance}, Sum<Votes>{}));
  unsigned best = 1;
  for (int m = 2; m <= largest_block; ++m)
    if (owns_whole_nodes(rows, m) && votes[m] < votes[static_cast<int>(best)] && votes[m] <= votes[0] / 8)
      best = m;
  return best;
}
} // namespace fela::internal
