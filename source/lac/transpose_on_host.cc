#include "lac/transpose_on_host.h"

#include "lac/host_stretches.h"

#include <fela/base/scan_and_sort.h>

#include <span>
#include <vector>

namespace fela::internal
{
namespace
{
/// Rows of the target ascend, so each row of the source is walked once, by a cursor.
template <bool is_scalar>
void read_columns(const BlockView<const double> source, std::size_t n_source_rows,
                  const BlockView<double> target, Index first, Index end)
{
  const int height = is_scalar ? 1 : target.height, width = is_scalar ? 1 : target.width;
  const ZeroedTable<Index> cursors(n_source_rows);
  for (Index node = first; node < end; ++node)
    for (Index j = 0, n = target.length(node); j < n; ++j)
    {
      const Index other = target.columns[target.begin(node) + j], length = source.length(other);
      const Index *columns = source.columns + source.begin(other);
      Index i = cursors[other];
      while (i < length && columns[i] < node)
        ++i;
      const bool exists = i < length && columns[i] == node;
      cursors[other] = i + Index{exists};
      double *to = target.values + (target.begin(node) * height + j) * width;
      const double *from = source.values + (source.begin(other) * width + i) * height;
      for (int r = 0; r < height; ++r)
        for (int c = 0; c < width; ++c)
          to[Offset{r} * n * width + c] = exists ? from[Offset{c} * length * height + r] : 0;
    }
}
} // namespace

std::shared_ptr<const CsrPattern> transpose_pattern_on_host(const CsrPattern &pattern)
{
  const Executor &executor = pattern.executor();
  const PatternView rows = pattern.view();
  const Stretches stretches(pattern);
  std::vector<std::vector<Index>> counts(stretches.size());
  stretches.for_each([&](std::size_t s, Index first, Index end) {
    counts[s].resize(pattern.n_columns);
    for (const Index column : std::span(rows.columns + rows.begin(first), rows.columns + rows.begin(end)))
      ++counts[s][column];
  });

  // Each count becomes that of the earlier stretches.
  auto starts = Buffer<Offset>::zeros(pattern.n_columns + 1, executor);
  for (std::vector<Index> &of_stretch : counts)
    for (std::size_t column = 0; column < pattern.n_columns; ++column)
      starts.data()[column] += std::exchange(of_stretch[column], static_cast<Index>(starts.data()[column]));
  counts_to_starts(starts);

  Buffer<Index> columns(pattern.n_entries(), executor);
  stretches.for_each([&](std::size_t s, Index first, Index end) {
    for (Index row = first; row < end; ++row)
      for (const Index column : std::span(rows.columns + rows.begin(row), rows.length(row)))
        columns.data()[starts.data()[column] + counts[s][column]++] = row;
  });
  return std::make_shared<CsrPattern>(
      CsrPattern{pattern.n_columns, pattern.n_rows, std::move(starts), std::move(columns)});
}

void transpose_values_on_host(const BlockCsr &A, BlockCsr &transposed)
{
  const auto read = A.is_scalar() ? read_columns<true> : read_columns<false>;
  Stretches(*transposed.pattern).for_each([&](std::size_t, Index first, Index end) {
    read(A.view(), A.pattern->n_rows, transposed.view(), first, end);
  });
}

void add_on_host(const BlockCsr &A, BlockCsr &sum)
{
  Stretches(*sum.pattern)
      .for_each([&A, from = A.view(), to = sum.view()](std::size_t, Index first, Index end) {
        const ZeroedTable<Index> place(A.pattern->n_columns);
        for (Index node = first; node < end; ++node)
        {
          for (Index j = 0; j < to.length(node); ++j)
            place[to.columns[to.begin(node) + j]] = j * to.width;
          for (int r = 0; r < to.height; ++r)
          {
            const double *values = from.row(node, r);
            double *sums = to.row(node, r);
            for (const Index column : std::span(from.columns + from.begin(node), from.length(node)))
              for (int c = 0; c < to.width; ++c)
                sums[place[column] + c] += *values++;
          }
        }
      });
}
} // namespace fela::internal
