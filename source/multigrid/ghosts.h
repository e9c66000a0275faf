#pragma once

#include <fela/lac/csr.h>
#include <fela/lac/partitioner.h>

#include <memory>
#include <vector>

/// What the set-up needs, beyond a Partitioner of a level's nodes, to work across ranks. On one process none
/// of it queues any work.
namespace fela::multigrid
{
using Nodes = std::shared_ptr<const Partitioner>;

inline bool is_distributed(const Partitioner &nodes)
{
  return nodes.get_mpi_communicator().size() > 1;
}

/// Whether this rank takes part in the partitioner's exchanges.
inline bool has_neighbours(const Partitioner &nodes)
{
  return !nodes.ghost_targets().empty() || !nodes.import_targets().empty();
}

template <typename T>
Buffer<T> borrowed(const Buffer<T> &values)
{
  return Buffer<T>::wrap(const_cast<T *>(values.data()), values.size(), values.executor());
}

/// The first `width` values of each owned node, and then the ghosts'. The result may refer to `values`.
template <typename T>
Buffer<T> with_ghosts(const Buffer<T> &values, const Partitioner &nodes, std::size_t width = 1)
{
  if (!has_neighbours(nodes))
    return borrowed(values);
  Buffer<T> all(nodes.n_local_indices() * width, nodes.executor());
  nodes.executor().copy(all.data(), values.data(), nodes.locally_owned_size() * width * sizeof(T));
  nodes.update_ghosts(all.data(), width);
  return all;
}

/// Over the rows of all ranks.
double mean_row_length(const CsrPattern &rows, const Partitioner &nodes);

/// Local indices with the owned ones shifted by `first`, and the ghosts looked up in a table.
template <typename T>
Buffer<T> renumbered(const Buffer<Index> &indices, std::size_t n_owned, T first, const T *ghost_table);

/// The ghosts' global indices, on the device.
Buffer<Offset> ghost_indices(const Partitioner &nodes);

/// A rank's rows of a matrix, with the partitioner of their columns.
struct OwnedRows
{
  std::shared_ptr<const CsrPattern> pattern;
  Nodes columns;
};

/// The same entries in the same order, with other numbers for the columns.
std::shared_ptr<const CsrPattern> with_columns(const CsrPattern &pattern, std::size_t n_columns,
                                               Buffer<Index> columns);

/// Plain rows whose ghost columns are filled up to whole nodes, with the partitioner of those nodes.
OwnedRows with_whole_ghost_nodes(const OwnedRows &plain, int block_size);

/// Messages between a partitioner's ghosts and their owners that keep each rank's copy of a node apart. On
/// the owner's side the copies lie in the order of Partitioner::import_indices().
struct Route
{
  static Route to_ghosts(const Partitioner &nodes);
  static Route to_owners(const Partitioner &nodes);

  std::size_t n_sent() const;
  std::size_t n_received() const;

  /// The route of the entries of rows that take this one, from the rows' starts on either side.
  Route of_entries(const std::vector<Offset> &sent_starts, const std::vector<Offset> &received_starts) const;

  /// The arrays lie in the executor's memory.
  template <typename T>
  void carry(const T *sent, T *received, std::size_t width = 1) const
  {
    Utilities::MPI::start_transfer(communicator, executor, receivers, sent, senders, received,
                                   width * sizeof(T))
        .finish();
  }

  Communicator communicator;
  Executor executor;
  std::vector<Partitioner::Neighbour> receivers;
  std::vector<Partitioner::Neighbour> senders;
};

/// Has a row for each local node and then each copy that Route::to_owners() brings. It holds the owned node
/// that the row is a piece of, which for a ghost is none.
std::shared_ptr<const CsrPattern> owners_of_pieces(const Partitioner &nodes);
} // namespace fela::multigrid
