#include <fela/lac/matrix_product.h>
#include <fela/lac/rows.h>

#include <algorithm>

namespace fela
{
namespace
{
/// One plain row of A B, as a sum of rows of B.
///
/// The team splits into parts that share out the row's entries of A. A part takes them one after another, its
/// members spread over the row of B, and adds into sums of its own. So no two threads meet on a sum, and the
/// order is fixed. A row too long for the scratch memory is done in windows.
template <bool has_blocks>
struct ProductRow
{
  BlockView<const double> A;
  BlockView<const double> B;
  BlockView<double> C;
  EntryFilter filter;
  int part_lanes;
  int window; ///< In blocks.

  static std::size_t scratch_per_block(int n_parts, int width)
  {
    return n_parts * width * sizeof(double) + sizeof(Index);
  }

  FELA_HOST_DEVICE int width() const { return has_blocks ? C.width : 1; }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const auto node = static_cast<Index>(has_blocks ? static_cast<unsigned>(row) / C.height : row);
    const int r = has_blocks ? static_cast<int>(row) - node * C.height : 0;
    const Team part = team.split(part_lanes);
    const int n_parts = team.size / part.size, own_part = team.rank / part.size;
    double *all_sums = team.scratch<double>();
    Index *columns = team.scratch<Index>(n_parts * window * width() * sizeof(double));

    for (Index first = 0, length = C.length(node); first < length; first += window)
    {
      const int n = std::min(window, length - first), n_sums = n * width();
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
        C.row(node, r)[first * width() + j] = sum;
      }
    }
  }

  FELA_HOST_DEVICE void add_rows_of_B(const Team &team, const Team &part, Index node, int r,
                                      const Index *columns, int n, double *sums) const
  {
    const Offset a_begin = A.begin(node);
    const double *a_row = has_blocks ? A.row(node, r) : A.values + a_begin;
    for (Index first = team.rank - part.rank, a_length = filter.length(A, node); first < a_length;
         first += team.size)
    {
      // Each member fetches one entry's facts, so that their latencies overlap.
      Offset own_begin = 0;
      Index own_length = 0;
      double own_factor = 0;
      if (const Index i = first + part.rank; i < a_length)
      {
        const Index inner = A.columns[a_begin + i];
        own_factor = has_blocks ? 0 : a_row[i];
        if (filter.admits(a_begin + i))
        {
          own_begin = B.begin(inner);
          own_length = B.length(inner);
        }
      }

      for (int member = 0; member < std::min(part.size, a_length - first); ++member)
      {
        const Offset b_begin = part.broadcast(own_begin, member);
        const Index b_values = part.broadcast(own_length, member) * width();
        const double factor = has_blocks ? 0 : part.broadcast(own_factor, member);
        for (int j = part.rank; j < b_values; j += part.size)
        {
          const int block = has_blocks ? C.block_of(j) : j;
          const Index column = B.columns[b_begin + block];
          const double term = has_blocks
                                  ? inner_product(a_row + (first + member) * A.width,
                                                  B.values + b_begin * B.height * B.width + j, b_values)
                                  : factor * B.values[b_begin + j];
          if (const int place = last_not_above(columns, n, column); columns[place] == column)
            sums[(place - block) * width() + j] += term;
        }
        part.sync();
      }
    }
  }

  FELA_HOST_DEVICE double inner_product(const double *a, const double *b, Index b_stride) const
  {
    constexpr int batch = 3; // loads in flight
    double sum = 0;
    for (int first = 0; first < A.width; first += batch)
    {
      double term[batch];
      for (int i = 0; i < batch; ++i)
        term[i] = first + i < A.width ? a[first + i] * b[(first + i) * b_stride] : 0;
      sum += term[0] + term[1] + term[2];
    }
    return sum;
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

template <bool has_blocks>
void compute_product(const BlockCsr &A, const BlockCsr &B, BlockCsr &C, Index longest_row,
                     const EntryFilter &filter)
{
  constexpr int block_size = 256;
  const bool by_blocks = few_long_rows(*A.pattern, A.height);
  const int part_lanes = std::max(Lanes::for_items(B.mean_row_length(), 1).size, by_blocks ? 8 : 1);
  const int team_size =
      by_blocks ? block_size : std::max(part_lanes, Lanes::for_items(A.pattern->mean_row_length(), 6).size);

  // A few outliers should not cost every team its occupancy.
  const std::size_t per_block = ProductRow<has_blocks>::scratch_per_block(team_size / part_lanes, C.width);
  const double usual_limit = by_blocks ? longest_row : 2 * C.pattern->mean_row_length() + 4;
  const int window = std::max(
      1, static_cast<int>(std::min({1.0 * longest_row, usual_limit, 1.0 * max_scratch_bytes / per_block})));

  const ProductRow<has_blocks> body{A.view(), B.view(), C.view(), filter, part_lanes, window};
  if (by_blocks)
    parallel_teams(C.executor(), C.n_rows(), Block<block_size>{window * per_block}, body);
  else
    parallel_teams(C.executor(), C.n_rows(), Lanes{team_size, window * per_block}, body);
}
} // namespace

BlockCsr multiply_values(const BlockCsr &A, const BlockCsr &B, const ProductPattern &product,
                         const EntryFilter &filter)
{
  require(A.width == B.height, "cannot multiply blocks of width ", A.width, " by blocks of height ",
          B.height);
  BlockCsr C(product.pattern, A.height, B.width);
  if (A.is_scalar() && B.is_scalar())
    compute_product<false>(A, B, C, product.longest_row, filter);
  else
    compute_product<true>(A, B, C, product.longest_row, filter);
  return C;
}
} // namespace fela
