#include "lac/product_on_host.h"
#include "lac/row_merge.h"

#include <algorithm>
#include <bit>

namespace fela
{
namespace
{
/// One row of a scalar product, entry by entry. A long row of A is merged in several parts.
struct MergeRow
{
  BlockView<const double> A;
  BlockView<const double> B;
  BlockView<double> C;
  EntryFilter filter;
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
      merge.for_each_cursor([&](int c, Index i) {
        factor[c] = i < n_rows ? A.values[begin + i] : 0;
        if (first + i == length - 1)
          factor[c] *= filter.weight(length - 1, length);
      });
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
/// members spread over the row of B, and adds into sums of its own. So B is read in whole lines, no two
/// threads meet on a sum, and the order is fixed. A row too long for the scratch memory is done in windows.
template <int tile, bool is_scalar>
struct AccumulateRows
{
  /// Rows of B whose loads and searches a part has under way together.
  static constexpr int batch = is_scalar ? 4 : 2;

  struct alignas(16) RowOfB
  {
    Offset begin;
    double factor; ///< The entry's weight, times its value if A is scalar.
  };

  /// A team's scratch memory.
  struct Scratch
  {
    RowOfB *rows;
    double *sums;
    Index *row_lengths;
    Index *columns;
  };

  BlockView<const double> A;
  BlockView<const double> B;
  BlockView<double> C;
  EntryFilter filter;
  int part_lanes;
  int part_shift; ///< Its logarithm.
  int n_staged;   ///< Rows of B at a time; a multiple of `batch` for every part.
  int window;     ///< In blocks.

  static constexpr std::size_t scratch_per_row = sizeof(RowOfB) + sizeof(Index);
  static std::size_t scratch_per_block(int n_parts, int width)
  {
    return n_parts * tile * width * sizeof(double) + sizeof(Index);
  }

  FELA_HOST_DEVICE int width() const { return is_scalar ? 1 : C.width; }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t item) const
  {
    const Index node = is_scalar ? static_cast<Index>(item) : static_cast<Index>(item * tile) / C.height;
    const int r = is_scalar ? 0 : static_cast<int>(item * tile) - node * C.height;
    const Team part = team.split(part_lanes);
    const int n_parts = std::max(1, team.size >> part_shift), own_part = team.rank >> part_shift;
    Scratch scratch;
    scratch.rows = team.scratch<RowOfB>();
    scratch.sums = reinterpret_cast<double *>(scratch.rows + n_staged);
    scratch.row_lengths = reinterpret_cast<Index *>(scratch.sums + n_parts * window * tile * width());
    scratch.columns = scratch.row_lengths + n_staged;

    const Index a_length = filter.length(A, node), a_stride = A.length(node) * A.width;
    for (Index first = 0, length = C.length(node); first < length; first += window)
    {
      const int n = std::min(window, length - first), n_sums = n * width() * tile;
      team.sync();
      for_own_share(team, n, [&](int j) { scratch.columns[j] = C.columns[C.begin(node) + first + j]; });
      for_own_share(team, n_parts * n_sums, [&](int j) { scratch.sums[j] = 0; });

      for (Index first_entry = 0; first_entry < a_length; first_entry += n_staged)
      {
        const int n_entries = std::min(n_staged, a_length - first_entry);
        stage_rows(team, A.begin(node) + first_entry, n_entries, a_length - first_entry, scratch);
        team.sync();
        const double *a = is_scalar ? nullptr : A.row(node, r) + first_entry * A.width;
        for (int i = own_part * batch; i < n_entries; i += n_parts * batch)
          add_rows(part, scratch, i, a, a_stride, n, scratch.sums + own_part * n_sums);
        team.sync();
      }

      for_own_share(team, n_sums, [&](int j) {
        double sum = scratch.sums[j];
        for (int p = 1; p < n_parts; ++p)
          sum += scratch.sums[p * n_sums + j];
        (is_scalar ? C.values + C.begin(node) : C.row(node, r + j % tile))[first * width() + j / tile] = sum;
      });
    }
  }

  /// These loops are short, and unrolling them would cost more than it saves.
  template <typename Use>
  FELA_HOST_DEVICE static void for_own_share(const Team &team, int n, const Use &use)
  {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int j = team.rank; j < n; j += team.size)
      use(j);
  }

  /// Notes where the rows of B lie, and pads them with empty ones to whole batches.
  FELA_HOST_DEVICE void stage_rows(const Team &team, Offset first_entry, int n, Index n_left,
                                   const Scratch &scratch) const
  {
    const int n_padded = (n + batch - 1) / batch * batch;
    for (int first = team.rank; first < n_padded; first += batch * team.size)
    {
      Index inner[batch];
      double factor[batch];
      for (int b = 0; b < batch; ++b)
      {
        const Offset k = first_entry + std::min(first + b * team.size, n - 1);
        inner[b] = A.columns[k];
        factor[b] = filter.weight(first + b * team.size, n_left) * (is_scalar ? A.values[k] : 1);
        inner[b] = first + b * team.size < n && filter.admits(k) ? inner[b] : -1;
      }
      Offset begin[batch];
      Index length[batch];
      for (int b = 0; b < batch; ++b)
      {
        begin[b] = inner[b] < 0 ? 0 : B.begin(inner[b]);
        length[b] = inner[b] < 0 ? 0 : B.length(inner[b]) * width();
      }
      for (int b = 0; b < batch; ++b)
        if (const int i = first + b * team.size; i < n_padded)
        {
          scratch.rows[i] = {begin[b], factor[b]};
          scratch.row_lengths[i] = length[b];
        }
    }
  }

  /// Adds the batch of staged rows from `i` on to the sums of a window of `n` blocks.
  FELA_HOST_DEVICE void add_rows(const Team &part, const Scratch &scratch, int i, const double *a,
                                 Index a_stride, int n, double *sums) const
  {
    Index longest = 0;
    for (int b = 0; b < batch; ++b)
      longest = std::max(longest, scratch.row_lengths[i + b]);

    for (int j = part.rank; j - part.rank < longest; j += part.size)
    {
      const int block = is_scalar ? j : B.block_of(j);
      Index column[batch];
      double terms[batch][tile]{};
      for (int b = 0; b < batch; ++b)
      {
        const RowOfB row = scratch.rows[i + b];
        const Index length = scratch.row_lengths[i + b];
        column[b] = j < length ? B.columns[row.begin + block] : -1;
        if constexpr (is_scalar)
          terms[b][0] = row.factor * (j < length ? B.values[row.begin + j] : 0);
        else if (j < length)
          multiply_blocks(terms[b], a + (i + b) * A.width, a_stride,
                          B.values + row.begin * (B.height * B.width) + j, length);
      }

      // A search that takes the same steps whatever the column, so that nothing diverges.
      int place[batch]{};
      for (int left = n; left > 1; left -= left / 2)
        for (int b = 0; b < batch; ++b)
          place[b] += scratch.columns[place[b] + left / 2] <= column[b] ? left / 2 : 0;

      for (int b = 0; b < batch; ++b)
      {
        if (scratch.columns[place[b]] == column[b])
          for (int t = 0; t < tile; ++t)
            sums[((place[b] - block) * width() + j) * tile + t] +=
                (is_scalar ? 1 : scratch.rows[i + b].factor) * terms[b][t];
        if (part.size > 1)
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
};

template <int tile, bool is_scalar>
void accumulate_rows(const BlockCsr &A, const BlockCsr &B, BlockCsr &C, Index longest_row,
                     const EntryFilter &filter)
{
  using Body = AccumulateRows<tile, is_scalar>;
  constexpr int block_size = 256;
  const bool by_blocks = few_long_rows(*A.pattern, A.height / tile);
  const int part_lanes = std::max(Lanes::for_items(B.mean_row_length(), 1).size, by_blocks ? 8 : 1);
  const int team_size =
      by_blocks
          ? block_size
          : std::max(part_lanes, Lanes::for_items(filter.mean_length(*A.pattern), is_scalar ? 4 : 6).size);
  const int n_parts = team_size / part_lanes,
            n_staged = Body::batch * std::max(n_parts, std::min(team_size, 64));

  // A few outliers should not cost every team its occupancy.
  const std::size_t per_block = Body::scratch_per_block(n_parts, C.width),
                    for_rows = n_staged * Body::scratch_per_row;
  const double usual_limit = by_blocks ? longest_row : (is_scalar ? 3 : 2) * C.pattern->mean_row_length() + 4;
  const int window =
      std::max(1, static_cast<int>(std::min(
                      {1.0 * longest_row, usual_limit, 1.0 * (max_scratch_bytes - for_rows) / per_block})));

  const Body body{A.view(), B.view(), C.view(), filter, part_lanes, std::countr_zero<unsigned>(part_lanes),
                  n_staged, window};
  if (by_blocks)
    parallel_teams(C.executor(), C.n_rows() / tile, Block<block_size>{for_rows + window * per_block}, body);
  else
    parallel_teams(C.executor(), C.n_rows() / tile, Lanes{team_size, for_rows + window * per_block}, body);
}
} // namespace

BlockCsr multiply_values(const BlockCsr &A, const BlockCsr &B, const ProductPattern &product,
                         const EntryFilter &filter)
{
  require(A.width == B.height, "cannot multiply blocks of width ", A.width, " by blocks of height ",
          B.height);
  BlockCsr C(product.pattern, A.height, B.width);
  if (A.executor().kind() == Executor::Kind::host)
    internal::multiply_values_on_host(A, B, filter, C);
  // Merging reads each entry of B by itself, which only suits short rows.
  else if (A.is_scalar() && B.is_scalar() && B.mean_row_length() < 7 &&
           internal::RowMerge::suits(*A.pattern, *B.pattern))
  {
    const int lanes = internal::lanes_to_merge(filter.mean_length(*A.pattern));
    internal::for_each_merged_row(
        *A.pattern, lanes,
        MergeRow{A.view(), B.view(), C.view(), filter, lanes * internal::RowMerge::cursors_per_lane});
  }
  else if (A.is_scalar() && B.is_scalar())
    accumulate_rows<1, true>(A, B, C, product.longest_row, filter);
  else if (A.height % 3 == 0 && A.width % 3 == 0)
    accumulate_rows<3, false>(A, B, C, product.longest_row, filter);
  else
    accumulate_rows<1, false>(A, B, C, product.longest_row, filter);
  return C;
}
} // namespace fela
