#include "lac/host_stretches.h"
#include "lac/transpose_on_host.h"

#include <fela/base/atomics.h>
#include <fela/lac/block_rows.h>
#include <fela/lac/matrix_product.h>

namespace fela
{
namespace
{
/// Reads a node's columns off its first row, and checks that all its rows consist of those full blocks.
struct ReadFullBlocks
{
  PatternView plain;
  int size;
  Offset *node_starts;
  Index *node_columns;
  int *is_ragged;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const std::size_t first_row = row / size * size;
    const Offset first = plain.begin(first_row), node_start = first / (size * size);
    const Index length = plain.length(first_row);
    if (length % size != 0 || plain.length(row) != length ||
        plain.end(first_row + size - 1) != first + Offset{size} * length)
      return atomic_max(*is_ragged, 1);
    if (row == first_row && team.is_leader())
      node_starts[row / size + 1] = node_start + length / size;
    for (Index block = team.rank; block < length / size; block += team.size)
    {
      // Columns ascend strictly, so a block's two ends say all.
      const Index *columns = plain.columns + plain.begin(row) + block * size,
                  leading = plain.columns[first + block * size];
      if (leading % size != 0 || columns[0] != leading || columns[size - 1] != leading + size - 1)
        atomic_max(*is_ragged, 1);
      if (row == first_row)
        node_columns[node_start + block] = leading / size;
    }
  }
};

struct DivideBy
{
  Index divisor;
  FELA_HOST_DEVICE void operator()(Index &i) const { i /= divisor; }
};

struct TakeEvery
{
  const Offset *starts;
  int step;
  Offset *taken;
  FELA_HOST_DEVICE void operator()(std::size_t i) const { taken[i] = starts[i * step]; }
};

struct ScatterToBlocks
{
  CsrView<double> plain;
  BlockView<double> blocks;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const int size = blocks.height, i = static_cast<Index>(row);
    for (Offset k = plain.begin(row) + team.rank; k < plain.end(row); k += team.size)
      *find_value(blocks, i / size, i % size, plain.columns[k] / size, plain.columns[k] % size) =
          plain.values[k];
  }
};

/// Fills a row of `target` from a column of `source`.
struct ReadColumn
{
  BlockView<const double> source;

  BlockView<double> target;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const PlainRow to(target, row);
    for (Index j = team.rank; j < to.length; j += team.size)
    {
      const Index block = target.block_of(j), node = to.node_columns[block];
      const double *value = find_value(source, node, j - block * target.width, to.node, to.r);
      to.values[j] = value != nullptr ? *value : 0;
    }
  }
};

/// The general case: the rows of each node, joined, times the matrix that takes each unknown to its node.
std::shared_ptr<const CsrPattern> merge_rows(const CsrPattern &pattern, int block_size)
{
  const Executor &executor = pattern.executor();
  const std::size_t n = pattern.n_columns, n_nodes = pattern.n_rows / block_size;
  CsrPattern joined{
      n_nodes, n, Buffer<Offset>(n_nodes + 1, executor),
      Buffer<Index>::wrap(const_cast<Index *>(pattern.columns.data()), pattern.n_entries(), executor)};
  parallel_for(executor, n_nodes + 1,
               TakeEvery{pattern.row_starts.data(), block_size, joined.row_starts.data()});
  CsrPattern to_node{n, n / block_size, sequence<Offset>(n + 1, executor), sequence<Index>(n, executor)};
  parallel_for(executor, n, entrywise(DivideBy{block_size}, to_node.columns.data()));
  return multiply_patterns(joined, to_node, pattern.mean_row_length() / block_size).pattern;
}
} // namespace

std::shared_ptr<const CsrPattern> node_pattern(const std::shared_ptr<const CsrPattern> &pattern,
                                               int block_size)
{
  require(block_size > 0 && pattern->n_rows % block_size == 0 && pattern->n_columns % block_size == 0, "a ",
          pattern->n_rows, " x ", pattern->n_columns, " matrix cannot be cut into square blocks of size ",
          block_size);
  if (block_size == 1)
    return pattern;

  const Executor &executor = pattern->executor();
  const std::size_t n_nodes = pattern->n_rows / block_size,
                    per_block = std::size_t{1} * block_size * block_size;
  if (pattern->n_entries() % per_block == 0)
  {
    const auto nodes = std::make_shared<CsrPattern>(
        CsrPattern{n_nodes, pattern->n_columns / block_size, Buffer<Offset>::zeros(n_nodes + 1, executor),
                   Buffer<Index>(pattern->n_entries() / per_block, executor)});
    auto is_ragged = Buffer<int>::zeros(1, executor);
    parallel_teams(executor, pattern->n_rows, Lanes::for_items(pattern->mean_row_length() / block_size),
                   ReadFullBlocks{pattern->view(), block_size, nodes->row_starts.data(),
                                  nodes->columns.data(), is_ragged.data()});
    if (is_ragged.read() == 0)
      return nodes;
  }
  return merge_rows(*pattern, block_size);
}

BlockCsr as_blocks(const CsrMatrix<double> &A, std::shared_ptr<const CsrPattern> nodes, int block_size)
{
  const std::size_t n_values = nodes->n_entries() * block_size * block_size;
  if (n_values == A.values.size())
    return {std::move(nodes), block_size, block_size,
            Buffer<double>::wrap(const_cast<double *>(A.values.data()), n_values, A.executor())};
  BlockCsr blocks(std::move(nodes), block_size, block_size, Buffer<double>::zeros(n_values, A.executor()));
  for_each_row(*A.pattern, ScatterToBlocks{A.view(), blocks.view()});
  return blocks;
}

BlockCsr transpose(const BlockCsr &A, const std::shared_ptr<const CsrPattern> &pattern)
{
  BlockCsr result(pattern, A.width, A.height);
  if (internal::is_plain_host(A.executor()))
    internal::transpose_values_on_host(A, result);
  else
    for_each_row(result, ReadColumn{A.view(), result.view()});
  return result;
}
} // namespace fela
