#include "lac/host_stretches.h"
#include "lac/transpose_on_host.h"
#include "multigrid/lower_triangle.h"

#include <fela/base/hash.h>
#include <fela/lac/block_rows.h>
#include <fela/lac/matrix_product.h>

#include <cmath>

namespace fela::multigrid
{
namespace
{
FELA_HOST_DEVICE double value_or_zero(const double *value)
{
  return value != nullptr ? *value : 0;
}

struct UnlessTooLong
{
  Index longest_row;

  FELA_HOST_DEVICE void operator()(Index &result, Index lower_length, Offset begin, Offset end) const
  {
    result = end - begin > longest_row ? 0 : lower_length;
  }
};

/// Counts the randomly chosen entries that differ from their mirror images by more than round-off.
struct IsAsymmetric
{
  BlockView<const double> A;
  std::size_t n_rows;

  FELA_HOST_DEVICE int operator()(std::size_t sample) const
  {
    const PlainRow row(A, hash(2 * sample) % n_rows);
    if (row.length == 0)
      return 0;
    const auto j = static_cast<Index>(hash(2 * sample + 1) % row.length);
    const Index other = row.column(j) / A.width, c = row.column(j) % A.width;
    const double size = std::sqrt(std::abs(value_or_zero(find_value(A, row.node, row.r, row.node, row.r)))) *
                        std::sqrt(std::abs(value_or_zero(find_value(A, other, c, other, c))));
    return std::abs(row.values[j] - value_or_zero(find_value(A, other, c, row.node, row.r))) > 1e-13 * size;
  }
};

/// Writes the row starts of S stacked on its transpose, and the pattern [I I] that adds the two.
struct PlanJoin
{
  PatternView S, transposed;
  Index n;
  Offset *stacked_starts;
  Offset *pair_starts;
  Index *pairs;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    stacked_starts[n + row] = S.begin(n) + transposed.begin(row);
    pair_starts[row] = static_cast<Offset>(2 * row);
    if (const auto i = static_cast<Index>(row); i < n)
    {
      stacked_starts[row] = S.begin(row);
      pairs[2 * row] = i;
      pairs[2 * row + 1] = n + i;
    }
  }
};

struct AddMirrorImage
{
  BlockView<const double> S;
  BlockView<double> sum;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    const auto node = static_cast<Index>(number);
    for (Index j = team.rank; j < sum.length(node) * sum.width; j += team.size)
    {
      const Index block = sum.block_of(j), c = j - block * sum.width,
                  other = sum.columns[sum.begin(node) + block];
      const double *column = find_value(S, node, 0, other, c),
                   *mirrored_row = find_value(S, other, c, node, 0);
      for (int r = 0; r < sum.height; ++r)
        sum.row(node, r)[j] = (column != nullptr ? column[Offset{r} * S.length(node) * S.width] : 0) +
                              (mirrored_row != nullptr ? mirrored_row[r] : 0);
    }
  }
};
} // namespace

Buffer<Index> lower_lengths_if_symmetric(const BlockCsr &A, const RowFacts &facts, Index longest_row)
{
  constexpr std::size_t n_samples = 8192;
  const Executor &executor = A.executor();
  if (parallel_reduce(executor, n_samples, IsAsymmetric{A.view(), A.n_rows()}, Sum<int>{}) > 0)
    return {};
  Buffer<Index> lengths(A.pattern->n_rows, executor);
  const Offset *starts = A.pattern->row_starts.data();
  parallel_for(
      executor, lengths.size(),
      entrywise(UnlessTooLong{longest_row}, lengths.data(), facts.lower_lengths.data(), starts, starts + 1));
  return lengths;
}

std::shared_ptr<const CsrPattern> join_with_transpose(const CsrPattern &S)
{
  const Executor &executor = S.executor();
  const auto transposed = transpose_pattern_alone(S);
  const std::size_t n = S.n_rows;
  CsrPattern stacked{2 * n, n, Buffer<Offset>(2 * n + 1, executor),
                     Buffer<Index>(2 * S.n_entries(), executor)};
  CsrPattern pairs{n, 2 * n, Buffer<Offset>(n + 1, executor), Buffer<Index>(2 * n, executor)};
  executor.copy(stacked.columns.data(), S.columns.data(), S.columns.bytes());
  executor.copy(stacked.columns.data() + S.n_entries(), transposed->columns.data(), S.columns.bytes());
  parallel_for(executor, n + 1,
               PlanJoin{S.view(), transposed->view(), static_cast<Index>(n), stacked.row_starts.data(),
                        pairs.row_starts.data(), pairs.columns.data()});
  return multiply_patterns(pairs, stacked, 1.5 * S.mean_row_length()).pattern;
}

BlockCsr add_transpose(const BlockCsr &S, const std::shared_ptr<const CsrPattern> &joined_pattern)
{
  BlockCsr sum(joined_pattern, S.height, S.width);
  if (internal::is_plain_host(S.executor()))
  {
    internal::transpose_values_on_host(S, sum);
    internal::add_on_host(S, sum);
    return sum;
  }
  parallel_teams(S.executor(), joined_pattern->n_rows, Lanes::for_items(sum.mean_row_length(), 1),
                 AddMirrorImage{S.view(), sum.view()});
  return sum;
}
} // namespace fela::multigrid
