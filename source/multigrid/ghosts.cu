#include "multigrid/ghosts.h"

#include <fela/base/parallel.h>

#include <algorithm>
#include <numeric>

namespace fela::multigrid
{
namespace
{
template <typename T>
struct Renumber
{
  Index n_owned;
  T first;
  const T *ghost_table;

  FELA_HOST_DEVICE void operator()(T &result, Index i) const
  {
    result = i < n_owned ? first + i : ghost_table[i - n_owned];
  }
};

std::size_t total(const std::vector<Partitioner::Neighbour> &neighbours)
{
  return neighbours.empty() ? 0 : neighbours.back().first + neighbours.back().count;
}

std::vector<Partitioner::Neighbour> by_entries(std::vector<Partitioner::Neighbour> neighbours,
                                               const std::vector<Offset> &starts)
{
  for (auto &[rank, first, count] : neighbours)
  {
    count = starts[first + count] - starts[first];
    first = starts[first];
  }
  return neighbours;
}
} // namespace

double mean_row_length(const CsrPattern &rows, const Partitioner &nodes)
{
  const std::size_t n_entries = nodes.get_mpi_communicator().sum(rows.n_entries());
  return nodes.size() == 0 ? 0 : static_cast<double>(n_entries) / static_cast<double>(nodes.size());
}

template <typename T>
Buffer<T> renumbered(const Buffer<Index> &indices, std::size_t n_owned, T first, const T *ghost_table)
{
  Buffer<T> result(indices.size(), indices.executor());
  parallel_for(
      indices.executor(), indices.size(),
      entrywise(Renumber<T>{static_cast<Index>(n_owned), first, ghost_table}, result.data(), indices.data()));
  return result;
}

template Buffer<Index> renumbered(const Buffer<Index> &, std::size_t, Index, const Index *);
template Buffer<Offset> renumbered(const Buffer<Index> &, std::size_t, Offset, const Offset *);

Buffer<Offset> ghost_indices(const Partitioner &nodes)
{
  return Buffer<Offset>(std::vector<Offset>(nodes.ghost_list().begin(), nodes.ghost_list().end()),
                        nodes.executor());
}

std::shared_ptr<const CsrPattern> with_columns(const CsrPattern &pattern, std::size_t n_columns,
                                               Buffer<Index> columns)
{
  return std::make_shared<CsrPattern>(
      CsrPattern{pattern.n_rows, n_columns, pattern.row_starts.clone(), std::move(columns)});
}

OwnedRows with_whole_ghost_nodes(const OwnedRows &plain, int block_size)
{
  if (block_size == 1)
    return plain;
  const Partitioner &unknowns = *plain.columns;
  const std::size_t n_owned = unknowns.locally_owned_size();
  std::vector<Partitioner::size_type> ghost_nodes;
  std::vector<Index> places;
  for (const auto ghost : unknowns.ghost_list())
  {
    if (ghost_nodes.empty() || ghost_nodes.back() != ghost / block_size)
      ghost_nodes.push_back(ghost / block_size);
    places.push_back(
        static_cast<Index>(n_owned + (ghost_nodes.size() - 1) * block_size + ghost % block_size));
  }
  const auto nodes = std::make_shared<Partitioner>(n_owned / block_size, std::move(ghost_nodes),
                                                   unknowns.get_mpi_communicator(), unknowns.executor());
  const std::size_t n_columns = nodes->n_local_indices() * block_size;
  if (n_columns == unknowns.n_local_indices())
    return {plain.pattern, nodes};
  const Buffer<Index> table(places, unknowns.executor());
  return {
      with_columns(*plain.pattern, n_columns, renumbered(plain.pattern->columns, n_owned, 0, table.data())),
      nodes};
}

Route Route::to_ghosts(const Partitioner &nodes)
{
  return {nodes.get_mpi_communicator(), nodes.executor(), nodes.import_targets(), nodes.ghost_targets()};
}

Route Route::to_owners(const Partitioner &nodes)
{
  Route route = to_ghosts(nodes);
  route.receivers.swap(route.senders);
  return route;
}

std::size_t Route::n_sent() const
{
  return total(receivers);
}

std::size_t Route::n_received() const
{
  return total(senders);
}

Route Route::of_entries(const std::vector<Offset> &sent_starts,
                        const std::vector<Offset> &received_starts) const
{
  return {communicator, executor, by_entries(receivers, sent_starts), by_entries(senders, received_starts)};
}

std::shared_ptr<const CsrPattern> owners_of_pieces(const Partitioner &nodes)
{
  const std::size_t n_owned = nodes.locally_owned_size();
  const std::vector<Index> imported = nodes.import_indices().to_host();
  std::vector<Index> owners(n_owned);
  std::iota(owners.begin(), owners.end(), 0);
  owners.insert(owners.end(), imported.begin(), imported.end());
  std::vector<Offset> starts(owners.size() + 1);
  std::iota(starts.begin(), starts.end(), 0);
  starts.insert(starts.begin() + n_owned, nodes.n_ghost_indices(), n_owned);
  return std::make_shared<CsrPattern>(CsrPattern{starts.size() - 1, n_owned,
                                                 Buffer<Offset>(starts, nodes.executor()),
                                                 Buffer<Index>(owners, nodes.executor())});
}
} // namespace fela::multigrid
