#include "lac/graph_bisection.h"

#include <fela/lac/distributed/distribution.h>
#include <fela/lac/graph_partition.h>

#include <algorithm>
#include <numeric>

namespace fela
{
namespace
{
/// A graph of a matrix's nodes, each weighing what its rows cost.
struct NodeGraph
{
  NodeGraph(const CsrPattern &pattern, Index block_size)
  {
    constexpr Offset entries_a_row_costs = 8; // for its vectors
    const std::vector<Offset> row_starts = pattern.row_starts.to_host();
    const std::vector<Index> columns = pattern.columns.to_host();
    for (std::size_t first = 0; first < pattern.n_rows; first += block_size)
    {
      std::size_t longest = first;
      for (std::size_t row = first; row < first + block_size; ++row)
        if (row_starts[row + 1] - row_starts[row] > row_starts[longest + 1] - row_starts[longest])
          longest = row;
      for (Offset k = row_starts[longest]; k < row_starts[longest + 1]; ++k)
        if (k == row_starts[longest] || columns[k] / block_size != neighbours.back())
          neighbours.push_back(columns[k] / block_size);
      starts.push_back(std::ssize(neighbours));
      weights.push_back(static_cast<Index>((row_starts[first + block_size] - row_starts[first]) / block_size +
                                           entries_a_row_costs));
    }
  }

  std::vector<Offset> starts{0};
  std::vector<Index> neighbours;
  std::vector<Index> weights;
};

std::vector<int> find_parts(const CsrPattern &pattern, const Distribution::AdditionalData &data, int n_parts)
{
  const std::size_t n_nodes = pattern.n_rows / data.block_size;
  if (data.keep_order || n_parts == 1)
  {
    std::vector<int> parts(n_nodes);
    for (std::size_t node = 0; node < n_nodes; ++node)
      parts[node] = static_cast<int>(node * n_parts / n_nodes);
    return parts;
  }
  const NodeGraph graph(pattern, static_cast<Index>(data.block_size));
  auto parts = partition_graph(graph.starts, graph.neighbours, n_parts, graph.weights);
  return parts ? std::move(*parts)
               : internal::bisect_graph(graph.starts, graph.neighbours, n_parts, graph.weights);
}

/// Rank 0 has `fill(rank, items)` make each rank's list.
template <typename T, typename Fill>
std::vector<T> from_first_rank(const Communicator &ranks, const Fill &fill)
{
  std::map<int, std::vector<T>> outgoing;
  ranks.fail_together([&] {
    if (ranks.rank() == 0)
      for (int rank = 0; rank < ranks.size(); ++rank)
        fill(rank, outgoing[rank]);
  });
  return std::move(ranks.exchange(outgoing)[0]);
}
} // namespace

Distribution::Distribution(const CsrPattern &pattern, const Communicator &communicator,
                           const AdditionalData &data, const Executor &executor)
    : ranks(communicator), home(executor), block_size(ranks.broadcast(data.block_size)),
      first_nodes(ranks.size() + 1)
{
  ranks.fail_together([&] {
    if (ranks.rank() > 0)
      return;
    require(pattern.n_rows == pattern.n_columns, "cannot distribute a ", pattern.n_rows, " x ",
            pattern.n_columns, " matrix: it is not square");
    require(block_size > 0 && pattern.n_rows % block_size == 0, "the block size ", block_size,
            " does not divide the ", pattern.n_rows, " rows");
    const std::vector<int> parts = find_parts(pattern, data, ranks.size());
    for (const int part : parts)
      ++first_nodes[part + 1];
    std::partial_sum(first_nodes.begin(), first_nodes.end(), first_nodes.begin());
    old_nodes.resize(parts.size());
    std::vector<std::size_t> next = first_nodes;
    for (std::size_t node = 0; node < parts.size(); ++node)
      old_nodes[next[parts[node]]++] = static_cast<Index>(node);
  });
  first_nodes = ranks.broadcast(first_nodes);
}

DistributedMatrix<double> Distribution::scatter(const CsrMatrix<double> &whole) const
{
  std::vector<Offset> old_starts;
  std::vector<Index> new_nodes(old_nodes.size());
  ranks.fail_together([&] {
    if (ranks.rank() > 0)
      return;
    const std::size_t n = old_nodes.size() * block_size;
    require(whole.pattern && whole.pattern->n_rows == n && whole.pattern->n_columns == n &&
                whole.values.size() == whole.pattern->n_entries(),
            "this distribution is for a matrix of ", n, " rows and columns, with a value for each entry");
    old_starts = whole.pattern->row_starts.to_host();
    for (std::size_t node = 0; node < old_nodes.size(); ++node)
      new_nodes[old_nodes[node]] = static_cast<Index>(node);
  });

  // Calls `use(begin, end)` with the entries of each of a rank's rows.
  const auto for_each_row = [&](int rank, const auto &use) {
    for (std::size_t row = first_nodes[rank] * block_size; row < first_nodes[rank + 1] * block_size; ++row)
    {
      const std::size_t old_row = old_nodes[row / block_size] * std::size_t{block_size} + row % block_size;
      use(old_starts[old_row], old_starts[old_row + 1]);
    }
  };
  const auto scatter_entries = [&]<typename T>(const std::vector<T> &all) {
    return from_first_rank<T>(ranks, [&](int rank, std::vector<T> &part) {
      for_each_row(rank, [&](Offset begin, Offset end) {
        part.insert(part.end(), all.begin() + begin, all.begin() + end);
      });
    });
  };

  const auto starts = from_first_rank<Offset>(ranks, [&](int rank, std::vector<Offset> &part) {
    part.push_back(0);
    for_each_row(rank, [&](Offset begin, Offset end) { part.push_back(part.back() + end - begin); });
  });
  std::vector<Index> columns = ranks.rank() == 0 ? whole.pattern->columns.to_host() : std::vector<Index>();
  for (const auto width = static_cast<Index>(block_size); Index & column : columns)
    column = new_nodes[column / width] * width + column % width;
  columns = scatter_entries(columns);
  const auto values = scatter_entries(ranks.rank() == 0 ? whole.values.to_host() : std::vector<double>());
  return {starts.size() - 1, starts, columns, values, ranks, home};
}

DeviceVector<double> Distribution::scatter(std::span<const double> whole) const
{
  const std::size_t n_nodes = first_nodes.back(), width = n_nodes == 0 ? 0 : whole.size() / n_nodes;
  const auto owned = from_first_rank<double>(ranks, [&](int rank, std::vector<double> &part) {
    require(whole.size() == width * n_nodes, "cannot share out ", whole.size(), " values among ", n_nodes,
            " nodes");
    for (std::size_t node = first_nodes[rank]; node < first_nodes[rank + 1]; ++node)
      std::ranges::copy(whole.subspan(old_nodes[node] * width, width), std::back_inserter(part));
  });
  return DeviceVector<double>(owned, home);
}

std::vector<double> Distribution::gather(const DeviceVector<double> &owned) const
{
  ranks.fail_together([&] {
    owned.require_layout((first_nodes[ranks.rank() + 1] - first_nodes[ranks.rank()]) * block_size,
                         owned.executor(), "the vector to gather");
  });
  std::vector<double> whole(old_nodes.size() * block_size);
  for (const auto &[rank, part] : ranks.exchange<double>({{0, owned.to_host()}}))
    for (std::size_t i = 0; i < part.size(); ++i)
      whole[old_nodes[first_nodes[rank] + i / block_size] * std::size_t{block_size} + i % block_size] =
          part[i];
  return whole;
}
} // namespace fela
