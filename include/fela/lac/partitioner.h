#pragma once

#include <fela/base/buffer.h>
#include <fela/base/communicator.h>
#include <fela/base/index_set.h>
#include <fela/lac/vector_operation.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fela::Utilities::MPI
{
/// An exchange of ghosts that is under way. Work that is queued before finish() overlaps with the messages.
class Exchange
{
public:
  struct State;

  /// Nothing is under way.
  Exchange();
  explicit Exchange(std::unique_ptr<State> started);
  Exchange(Exchange &&) noexcept;
  Exchange &operator=(Exchange &&) noexcept;
  ~Exchange();

  /// Waits for the messages, and queues the work that puts their values in place.
  void finish();

private:
  std::unique_ptr<State> state;
};

/// Says which rank owns which indices, and which indices of other ranks this one keeps copies of: its ghosts.
/// Each rank owns one range, perhaps empty, and the ranges ascend with the ranks. Local indices count the
/// owned ones first, and then the ghosts in ascending order. Constructors are collective, and fail together.
class Partitioner
{
public:
  using size_type = types::global_dof_index;

  /// `count` values that go to or come from a rank, from position `first` on.
  struct Neighbour
  {
    int rank;
    std::size_t first;
    std::size_t count;
  };

  /// All on one process.
  explicit Partitioner(size_type size = 0, const Executor &executor = default_executor());

  /// As in deal.II, ghosts that are owned do not count.
  Partitioner(const IndexSet &locally_owned, const IndexSet &ghost_indices, const Communicator &communicator,
              const Executor &executor = default_executor());
  /// Without ghosts.
  Partitioner(const IndexSet &locally_owned, const Communicator &communicator,
              const Executor &executor = default_executor());

  /// From this rank's number of indices. The ghosts may come in any order, and repeat.
  Partitioner(std::size_t n_owned, std::vector<size_type> ghost_indices, const Communicator &communicator,
              const Executor &executor = default_executor());

  size_type size() const { return starts.back(); } ///< On all ranks together.
  std::size_t locally_owned_size() const { return local_range().second - local_range().first; }
  std::size_t n_ghost_indices() const { return ghosts.size(); }

  /// Owned indices and ghosts together.
  std::size_t n_local_indices() const { return locally_owned_size() + n_ghost_indices(); }

  /// The first index that this rank owns, and one past its last.
  std::pair<size_type, size_type> local_range() const
  {
    return {starts[ranks.rank()], starts[ranks.rank() + 1]};
  }
  IndexSet locally_owned_range() const;
  IndexSet ghost_indices() const;

  /// The ghosts' global indices, ascending.
  const std::vector<size_type> &ghost_list() const { return ghosts; }

  /// Each rank's first index, and last the size.
  const std::vector<size_type> &rank_starts() const { return starts; }
  /// The rank that owns an index.
  int owner(size_type global_index) const;

  /// Whether this rank owns an index.
  bool in_local_range(size_type global_index) const
  {
    return global_index - local_range().first < locally_owned_size();
  }
  bool is_ghost_entry(size_type global_index) const;

  /// Throws InvalidInput for an index that is neither owned nor a ghost.
  /// @{
  Index global_to_local(size_type global_index) const;
  size_type local_to_global(std::size_t local_index) const;
  /// @}

  /// The owners of the ghosts, with positions among the ghosts.
  const std::vector<Neighbour> &ghost_targets() const { return owners; }

  /// The ranks that keep ghosts of ours, with positions in import_indices().
  const std::vector<Neighbour> &import_targets() const { return readers; }
  /// Local indices of ours that other ranks keep ghosts of, rank by rank.
  const Buffer<Index> &import_indices() const { return shared; }

  const Communicator &get_mpi_communicator() const { return ranks; }
  const Executor &executor() const { return shared.executor(); }

  /// Whether all ranks own the same indices in both. It needs no messages.
  bool has_same_owners(const Partitioner &other) const;

  /// Whether, besides, this rank's ghosts are the same.
  bool is_compatible(const Partitioner &other) const;

  /// @name Exchanges
  /// Arrays lie in the executor's memory, with `width` values for each index. Starting waits for the work
  /// that is queued. Only neighbours wait for each other, and they must start their exchanges in the same
  /// order. The partitioner must outlive the exchange.
  /// @{

  /// Copies the owners' values to the ghosts. The owned values may change once this returns.
  template <typename T>
  [[nodiscard]] Exchange update_ghosts_start(const T *owned, T *ghost_values, std::size_t width = 1) const
  {
    static_assert(std::is_trivially_copyable_v<T>);
    return start_update(owned, ghost_values, sizeof(T) * width, alignof(T));
  }

  /// Combines the ghosts' values into their owners' by add, min or max, in the order of the ranks, and then
  /// zeroes the ghosts. With insert it only zeroes them. The owned values may change until finish(). For
  /// float, double, Index, Offset and global indices.
  template <typename T>
  [[nodiscard]] Exchange compress_start(VectorOperation::values operation, T *owned, T *ghost_values,
                                        std::size_t width = 1) const;

  /// The same from start to finish, for an array that has its ghosts behind the owned values.
  template <typename T>
  void update_ghosts(T *values, std::size_t width = 1) const
  {
    update_ghosts_start(values, values + locally_owned_size() * width, width).finish();
  }

  template <typename T>
  void compress(VectorOperation::values operation, T *values, std::size_t width = 1) const
  {
    compress_start(operation, values, values + locally_owned_size() * width, width).finish();
  }
  /// @}

private:
  void find_neighbours();
  Exchange start_update(const void *owned, void *ghost_values, std::size_t bytes_each,
                        std::size_t alignment) const;

  Communicator ranks;
  std::vector<size_type> starts;
  std::vector<size_type> ghosts;
  std::vector<Neighbour> owners;
  std::vector<Neighbour> readers;
  Buffer<Index> shared;

  /// The positions in `shared`, grouped by the index that they hold.
  Buffer<Index> positions_by_index;
  Buffer<Index> group_starts;
};

/// Sends parts of an array in the executor's memory to ranks that expect them, and receives parts of another.
/// Parts count items of `bytes_each`; they may be empty, or name this rank. Neither array may be used for
/// anything else until the exchange has finished.
[[nodiscard]] Exchange start_transfer(const Communicator &communicator, const Executor &executor,
                                      const std::vector<Partitioner::Neighbour> &sent, const void *source,
                                      const std::vector<Partitioner::Neighbour> &received, void *destination,
                                      std::size_t bytes_each);
} // namespace fela::Utilities::MPI

namespace fela
{
using Partitioner = Utilities::MPI::Partitioner;
}
