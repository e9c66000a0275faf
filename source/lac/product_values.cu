#include "lac/row_merge.h"

#include <algorithm>

namespace fela
{
namespace
{
struct Operands
{
  BlockView<const double> A;
  BlockView<const double> B;
  BlockView<double> C;
  EntryFilter filter;
};

/// One row of a scalar product, entry by entry. A long row of A is merged in several parts.
struct MergeRow : Operands
{
  int rows_at_once;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Index *columns = C.columns + C.begin(row);
    double *values = C.values + C.begin(row);
    const Index n = C.length(row);
    for (Index first = 0, length = filter.length(A, row); first < length; first += rows_at_once)
    {
      const Offset begin = A.begin(row) + first;
      const Index n_rows = std::min(rows_at_once, length - first);
      internal::RowMerge merge(team, A, begin, n_rows, B, filter);
      double factor[internal::RowMerge::most_cursors];
      merge.for_each_cursor([&](int c, Index i) { factor[c] = i < n_rows ? A.values[begin + i] : 0; });
      for (Index j = 0; j < n; ++j)
      {
        double sum = first > 0 && team.is_leader() ? values[j] : 0;
        merge.pass(columns[j], [&](int c, Index k) { sum += factor[c] * B.values[k]; });
        sum = team.reduce(sum, Sum<double>{});
        if (team.is_leader())
          values[j] = sum;
      }
    }
  }
};

/// `tile` plain rows of a product, as sums of rows of B. `tile` divides the height and width of A's blocks.
///
/// The team splits into parts that share out the row's entries of A. A part takes them one after another, its
/// members spread over the row of B, and adds into sums of its own. So no two threads meet on a sum, and the
/// order is fixed. A row too long for the scratch memory is done in windows.
template <int tile>
struct AccumulateRows : Operands
{
  int part_lanes;
  int window; ///< In blocks.

  static std::size_t scratch_per_block(int n_parts, int width)
  {
    return n_parts * tile * width * sizeof(double) + sizeof(Index);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t item) const
  {
    const Index node = static_cast<Index>(item * tile) / C.height;
    const int r = static_cast<int>(item * tile) - node * C.height;
    const Team part = team.split(part_lanes);
    const int n_parts = team.size / part.size, own_part = team.rank / part.size;
    double *all_sums = team.scratch<double>();
    Index *columns = team.scratch<Index>(n_parts * window * tile * C.width * sizeof(double));

    for (Index first = 0, length = C.length(node); first < length; first += window)
    {
      const int n = std::min(window, length - first), n_sums = n * C.width * tile;
      team.sync();
      for (int j = team.rank; j < n; j += team.size)
        columns[j] = C.columns[C.begin(node) + first + j];
      for (int j = team.rank; j < n_parts * n_sums; j += team.size)
        all_sums[j] = 0;
      team.sync();

      add_rows_of_B(team, part, node, r, columns, n, all_sums + own_part * n_sums);
      team.sync();

      for (int j = team.rank; j < n_sums; j += team.size)
      {
        double sum = 0;
        for (int p = 0; p < n_parts; ++p)
          sum += all_sums[p * n_sums + j];
        C.row(node, r + j % tile)[first * C.width + j / tile] = sum;
      }
    }
  }

  FELA_HOST_DEVICE void add_rows_of_B(const Team &team, const Team &part, Index node, int r,
                                      const Index *columns, int n, double *sums) const
  {
    const Offset a_begin = A.begin(node);
    const Index a_length = filter.length(A, node), a_stride = a_length * A.width;
    const double *a_rows = A.row(node, r);
    for (Index first = team.rank - part.rank; first < a_length; first += team.size)
    {
      // Each member fetches one entry's facts, so that their latencies overlap.
      const Index i = first + part.rank;
      const Index inner = i < a_length && filter.admits(a_begin + i) ? A.columns[a_begin + i] : -1;
      const Offset own_begin = inner < 0 ? 0 : B.begin(inner);
      const Index own_length = inner < 0 ? 0 : B.length(inner);

      for (int member = 0; member < std::min(part.size, a_length - first); ++member)
      {
        const Offset b_begin = part.broadcast(own_begin, member);
        const Index b_stride = part.broadcast(own_length, member) * B.width;
        const double *a = a_rows + (first + member) * A.width, *b = B.values + b_begin * (B.height * B.width);
        for (int j = part.rank; j < b_stride; j += part.size)
        {
          const int block = B.block_of(j);
          const Index column = B.columns[b_begin + block];
          double terms[tile]{};
          multiply_blocks(terms, a, a_stride, b + j, b_stride);
          if (const int place = last_not_above(columns, n, column); columns[place] == column)
            for (int t = 0; t < tile; ++t)
              sums[((place - block) * C.width + j) * tile + t] += terms[t];
        }
        part.sync();
      }
    }
  }

  /// Adds `tile` rows of a block of A times one column of a block of B.
  FELA_HOST_DEVICE void multiply_blocks(double (&terms)[tile], const double *a, Index a_stride,
                                        const double *b, Index b_stride) const
  {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int first = 0; first < A.width; first += tile)
      for (int k = 0; k < tile; ++k)
        for (int t = 0; t < tile; ++t)
          terms[t] += (a + (t * a_stride + first))[k] * b[(first + k) * b_stride];
  }

  /// Takes the same steps whatever the column, so that a team does not diverge.
  FELA_HOST_DEVICE static int last_not_above(const Index *columns, int n, Index column)
  {
    int place = 0;
    for (; n > 1; n -= n / 2)
      place += columns[place + n / 2] <= column ? n / 2 : 0;
    return place;
  }
};

template <int tile>
void accumulate_rows(const BlockCsr &A, const BlockCsr &B, BlockCsr &C, Index longest_row,
                     const EntryFilter &filter)
{
  constexpr int block_size = 256;
  const bool by_blocks = few_long_rows(*A.pattern, A.height / tile);
  const int part_lanes = std::max(Lanes::for_items(B.mean_row_length(), 1).size, by_blocks ? 8 : 1);
  const int team_size =
      by_blocks ? block_size : std::max(part_lanes, Lanes::for_items(A.pattern->mean_row_length(), 6).size);

  // A few outliers should not cost every team its occupancy.
  const std::size_t per_block = AccumulateRows<tile>::scratch_per_block(team_size / part_lanes, C.width);
  const double usual_limit = by_blocks ? longest_row : 2 * C.pattern->mean_row_length() + 4;
  const int window = std::max(
      1, static_cast<int>(std::min({1.0 * longest_row, usual_limit, 1.0 * max_scratch_bytes / per_block})));

  const AccumulateRows<tile> body{{A.view(), B.view(), C.view(), filter}, part_lanes, window};
  if (by_blocks)
    parallel_teams(C.executor(), C.n_rows() / tile, Block<block_size>{window * per_block}, body);
  else
    parallel_teams(C.executor(), C.n_rows() / tile, Lanes{team_size, window * per_block}, body);
}
} // namespace

BlockCsr multiply_values(const BlockCsr &A, const BlockCsr &B, const ProductPattern &product,
                         const EntryFilter &filter)
{
  require(A.width == B.height, "cannot multiply blocks of width ", A.width, " by blocks of height ",
          B.height);
  BlockCsr C(product.pattern, A.height, B.width);
  // Merging has the fewer instructions, but the longer chain of waits; so long rows must also be many.
  const bool merges = internal::RowMerge::suits(*A.pattern, *B.pattern) ||
                      (A.n_rows() > 20'000 && A.mean_row_length() < 400 &&
                       B.values.size() <= std::numeric_limits<Index>::max());
  if (A.is_scalar() && B.is_scalar() && merges)
  {
    const int lanes = internal::lanes_to_merge(A.mean_row_length());
    internal::for_each_merged_row(
        *A.pattern, lanes,
        MergeRow{{A.view(), B.view(), C.view(), filter}, lanes * internal::RowMerge::cursors_per_lane});
  }
  else if (A.height % 3 == 0 && A.width % 3 == 0)
    accumulate_rows<3>(A, B, C, product.longest_row, filter);
  else
    accumulate_rows<1>(A, B, C, product.longest_row, filter);
  return C;
}
} // namespace fela
