#pragma once

#include <fela/lac/block_csr.h>
#include <fela/lac/rows.h>

namespace fela
{
/// One plain row of a BlockCsr.
template <typename Number>
struct PlainRow
{
  FELA_HOST_DEVICE PlainRow(const BlockView<Number> &block_matrix, std::size_t row)
      : matrix(block_matrix),
        node(static_cast<Index>(matrix.height == 1 ? row : static_cast<unsigned>(row) / matrix.height)),
        r(static_cast<int>(row) - node * matrix.height), length(matrix.length(node) * matrix.width),
        values(matrix.row(node, r)), node_columns(matrix.columns + matrix.begin(node))
  {}

  FELA_HOST_DEVICE Index column(Index j) const { return matrix.column_of(node_columns, j); }

  /// Calls `use(j, column, value, gather(column))` for the member's share of the row.
  template <typename Gather, typename Use>
  FELA_HOST_DEVICE void for_each(const Team &team, const Gather &gather, const Use &use) const
  {
#ifdef __CUDA_ARCH__
    // All loads of a batch are issued before any is used, so that their latencies overlap.
    constexpr int batch = 4;
    for (Index first = team.rank; first < length; first += batch * team.size)
    {
      Index columns[batch];
      std::remove_const_t<Number> entries[batch];
      decltype(gather(0)) gathered[batch];
      for (int b = 0; b < batch; ++b)
      {
        const Index j = std::min(first + b * team.size, length - 1);
        columns[b] = column(j);
        entries[b] = values[j];
      }
      for (int b = 0; b < batch; ++b)
        gathered[b] = gather(columns[b]);
      for (int b = 0; b < batch; ++b)
        if (first + b * team.size < length)
          use(first + b * team.size, columns[b], entries[b], gathered[b]);
    }
#else
    if (matrix.width == 1)
      for (Index j = team.rank; j < length; j += team.size)
        use(j, node_columns[j], values[j], gather(node_columns[j]));
    else
      for (Index j = team.rank; j < length; j += team.size)
        use(j, column(j), values[j], gather(column(j)));
#endif
  }

  const BlockView<Number> &matrix;
  Index node;
  int r;
  Index length;
  Number *values;
  const Index *node_columns;
};

/// Queues `body(team, row)` for each plain row.
template <typename Body>
void for_each_row(const BlockCsr &A, const Body &body)
{
  parallel_teams(A.executor(), A.n_rows(), Lanes::for_items(A.mean_row_length()), body);
}

/// The value in row `r` of a node at an unknown, or null if the pattern lacks it.
template <typename Number>
FELA_HOST_DEVICE Number *find_value(const BlockView<Number> &A, Index node, int r, Index column_node, int c)
{
  const Offset k = find_entry(A, node, column_node);
  return k < 0 ? nullptr : A.row(node, r) + (k - A.begin(node)) * A.width + c;
}
} // namespace fela
