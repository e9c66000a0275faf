#include "multigrid/truncation.h"

#include <fela/lac/block_rows.h>

#include <algorithm>

namespace fela::multigrid
{
namespace
{
constexpr double least_kept_share = 0.12;

struct Blocks
{
  BlockView<const double> P;
  PatternView aggregates;
  const double *coarse_modes; ///< An upper triangular matrix for each aggregate.

  FELA_HOST_DEVICE Index aggregate_of(Index node) const
  {
    return aggregates.length(node) > 0 ? aggregates.columns[aggregates.begin(node)] : -1;
  }

  FELA_HOST_DEVICE double coarse_mode(Index aggregate, int unknown, int mode) const
  {
    return coarse_modes[(Offset{aggregate} * P.width + unknown) * P.width + mode];
  }

  /// What block j gives to a mode in row r of a node.
  FELA_HOST_DEVICE double share(Index node, int r, Index j, int mode) const
  {
    double sum = 0;
    for (int unknown = 0; unknown <= mode; ++unknown)
      sum += P.row(node, r)[j * P.width + unknown] * coarse_mode(P.columns[P.begin(node) + j], unknown, mode);
    return sum;
  }
};

struct ChooseBlocks : Blocks
{
  const double *scale;
  std::uint8_t *keeps;
  Offset *counts;

  /// The first modes are the constants, if there are any, and those weigh a block best.
  FELA_HOST_DEVICE double squared_size(Index node, Index j) const
  {
    double sum = 0;
    for (int r = 0; r < P.height; ++r)
      for (int mode = 0; mode < std::min(P.width, 3); ++mode)
        if (const double row_scale = scale[node * P.height + r]; row_scale != 0)
        {
          const double scaled = share(node, r, j, mode) / row_scale;
          sum += scaled * scaled;
        }
    return sum;
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const auto node = static_cast<Index>(i);
    const Index own = aggregate_of(node);
    double largest = 0;
    for (Index j = team.rank; j < P.length(node); j += team.size)
      largest = std::max(largest, squared_size(node, j));
    const double least =
        own >= 0 ? least_kept_share * least_kept_share * team.reduce(largest, Max<double>{}) : 0;

    int count = 0;
    for (Index j = team.rank; j < P.length(node); j += team.size)
      count += keeps[P.begin(node) + j] =
          P.columns[P.begin(node) + j] == own || squared_size(node, j) >= least;
    count = team.reduce(count, Sum<int>{});
    if (team.is_leader())
      counts[node] = count;
  }
};

struct WriteKeptColumns
{
  PatternView all;
  const std::uint8_t *keeps;
  const Offset *starts;
  Index *columns;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    for (Offset k = all.begin(node), next = starts[node]; k < all.end(node); ++k)
      if (keeps[k] != 0)
        columns[next++] = all.columns[k];
  }
};

struct TruncateRow : Blocks
{
  const std::uint8_t *keeps;
  BlockView<double> kept;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const PlainRow from(P, i);
    const Index node = from.node, own = aggregate_of(node), n_blocks = P.length(node);
    const std::uint8_t *keep = keeps + P.begin(node);

    // Forward substitution for the addition to the own block, in the place where that block will lie.
    double *addition = kept.length(node) < n_blocks ? find_value(kept, node, from.r, own, 0) : nullptr;
    for (int mode = 0; addition != nullptr && mode < P.width; ++mode)
    {
      double missing = 0;
      for (Index j = 0; j < n_blocks; ++j)
        missing += keep[j] != 0 ? 0 : share(node, from.r, j, mode);
      for (int unknown = 0; unknown < mode; ++unknown)
        missing -= addition[unknown] * coarse_mode(own, unknown, mode);
      // A line of nodes cannot take over the rotation about itself; losing that does no harm.
      const double pivot = coarse_mode(own, mode, mode);
      addition[mode] = pivot != 0 ? missing / pivot : 0;
    }

    double *block = kept.row(node, from.r);
    for (Index j = 0; j < n_blocks; ++j)
      if (keep[j] != 0)
      {
        for (int c = 0; c < P.width; ++c)
          block[c] = from.values[j * P.width + c] + (block == addition ? block[c] : 0);
        block += P.width;
      }
  }
};

} // namespace

BlockCsr truncate(const BlockCsr &P, const Tentative &tentative, const RowFacts &facts)
{
  const Executor &executor = P.executor();
  const std::size_t n = P.pattern->n_rows;
  const Blocks blocks{P.view(), tentative.prolongation.pattern->view(), tentative.coarse_modes.values.data()};
  Buffer<std::uint8_t> keeps(P.pattern->n_entries(), executor);
  const auto pattern =
      std::make_shared<CsrPattern>(CsrPattern{n, P.pattern->n_columns, Buffer<Offset>(n + 1, executor), {}});
  parallel_teams(executor, n, Lanes::for_items(P.pattern->mean_row_length(), 1.5),
                 ChooseBlocks{blocks, facts.scale.data(), keeps.data(), pattern->row_starts.data()});
  counts_to_starts(pattern->row_starts);
  pattern->columns = Buffer<Index>(pattern->row_starts.read(n), executor);
  parallel_for(
      executor, n,
      WriteKeptColumns{P.pattern->view(), keeps.data(), pattern->row_starts.data(), pattern->columns.data()});

  BlockCsr kept(pattern, P.height, P.width);
  parallel_for(executor, P.n_rows(), TruncateRow{blocks, keeps.data(), kept.view()});
  return kept;
}
} // namespace fela::multigrid
