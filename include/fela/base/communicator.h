#pragma once

#include <fela/base/exceptions.h>
#include <fela/base/function_ref.h>
#include <fela/base/mpi_config.h>
#include <fela/base/reduction_operators.h>

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#ifdef FELA_WITH_MPI
using FelaMpiComm = FELA_MPI_COMM;
#endif

namespace fela
{
namespace internal
{
class Ranks;
}

/// The ranks that share a distributed object. The default is one process, which needs no MPI. Copies are
/// cheap. Every call that involves other ranks is collective: all ranks make it, in the same order.
class Communicator
{
public:
  /// What this rank has done through the communicator and its copies.
  struct Traffic
  {
    std::size_t collectives = 0; ///< Reductions, and all else that involves every rank.
    std::size_t exchanges = 0;   ///< Exchanges with neighbours.
    std::size_t messages = 0;    ///< Sent in those exchanges.
    std::size_t bytes = 0;       ///< In those messages.
  };

  Communicator() = default;

  /// MPI_COMM_WORLD while MPI is running, and else one process.
  static Communicator world();

#ifdef FELA_WITH_MPI
  /// From an intracommunicator. Fela's messages travel on a duplicate, which is made the first time and then
  /// reused. So the first call for each MPI_Comm is collective; MPI_InitFinalize makes it for MPI_COMM_WORLD.
  Communicator(FelaMpiComm mpi_comm);

  /// The MPI_Comm that it was made from; MPI_COMM_SELF by default, and MPI_COMM_NULL once that is freed.
  operator FelaMpiComm() const;
#endif

  int rank() const { return my_rank; } ///< This process, counted from 0.
  int size() const { return n_ranks; } ///< The number of processes.
  Traffic traffic() const;             ///< The counts so far.

  /// Whether both have the same ranks in the same order.
  bool operator==(const Communicator &other) const;

  /// Combines the ranks' values entry by entry with a reduction operator, in a fixed order. Every rank gets
  /// the same bits, in every run.
  template <typename T, typename Operator>
  void reduce_each(std::span<T> values, const Operator &op) const
  {
    static_assert(std::is_trivially_copyable_v<T>);
    if (n_ranks > 1)
      reduce_bytes(values.data(), values.size_bytes(), [&](const void *lower, const void *upper) {
        for (std::size_t i = 0; i < values.size(); ++i)
          values[i] = op(static_cast<const T *>(lower)[i], static_cast<const T *>(upper)[i]);
      });
  }

  /// As reduce_each(), for one value.
  template <typename T, typename Operator>
  T reduce(T value, const Operator &op) const
  {
    reduce_each(std::span(&value, 1), op);
    return value;
  }

  /// The sum, the least or the greatest of the ranks' values.
  /// @{
  template <typename T>
  T sum(const T &value) const
  {
    return reduce(value, Sum<T>{});
  }

  template <typename T>
  T min(T value) const
  {
    return reduce(value, Min<T>{});
  }

  template <typename T>
  T max(T value) const
  {
    return reduce(value, Max<T>{});
  }
  /// @}

  bool any(bool condition) const { return max<int>(condition) != 0; } ///< On some rank.
  bool all(bool condition) const { return !any(!condition); }         ///< On every rank.

  /// Each rank's value, in the order of the ranks.
  template <typename T>
  std::vector<T> all_gather(const T &value) const
  {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(n_ranks, value);
    all_gather_bytes(values.data(), sizeof(T));
    return values;
  }

  /// For each rank the sum of the counts of the ranks before it, and last the total.
  template <typename T>
  std::vector<T> prefix_sums(const T &count) const
  {
    std::vector<T> starts{T{}};
    for (const T &next : all_gather(count))
      starts.push_back(starts.back() + next);
    return starts;
  }

  /// The root's value, which is trivially copyable or a std::vector or std::string of such.
  template <typename T>
  T broadcast(T value, int root = 0) const
  {
    if constexpr (std::is_trivially_copyable_v<T>)
      broadcast_bytes(&value, sizeof(T), root);
    else
    {
      static_assert(std::is_trivially_copyable_v<typename T::value_type>);
      value.resize(broadcast(value.size(), root));
      broadcast_bytes(value.data(), std::span(value).size_bytes(), root);
    }
    return value;
  }

  /// Sends items to the ranks named, this one included, and returns those sent here by their senders. Empty
  /// lists do not arrive.
  template <typename T>
  std::map<int, std::vector<T>> exchange(const std::map<int, std::vector<T>> &outgoing) const
  {
    static_assert(std::is_trivially_copyable_v<T>);
    std::map<int, std::span<const std::byte>> bytes;
    for (const auto &[receiver, items] : outgoing)
      bytes.emplace(receiver, std::as_bytes(std::span(items)));
    std::map<int, std::vector<T>> incoming;
    exchange_bytes(bytes, [&](int sender, std::size_t n_bytes) -> void * {
      return incoming.try_emplace(sender, n_bytes / sizeof(T)).first->second.data();
    });
    return incoming;
  }

  /// Runs work that involves no other rank. If it throws anywhere, the error of the first such rank is thrown
  /// on all.
  void fail_together(FunctionRef<void()> work) const;

  /// As fela::require(), but throws on all ranks if the condition fails on any.
  template <typename... Parts>
  void require(bool condition, const Parts &...message) const
  {
    fail_together([&] { fela::require(condition, message...); });
  }

  /// For the library's own messages; null for one process.
  internal::Ranks *transport() const { return n_ranks > 1 ? ranks.get() : nullptr; }

private:
  /// `combine` writes to `values`, which is one of its arguments.
  void reduce_bytes(void *values, std::size_t bytes,
                    FunctionRef<void(const void *lower, const void *upper)> combine) const;
  void all_gather_bytes(void *values, std::size_t bytes_each) const;
  void broadcast_bytes(void *values, std::size_t bytes, int root) const;
  void exchange_bytes(const std::map<int, std::span<const std::byte>> &outgoing,
                      FunctionRef<void *(int sender, std::size_t bytes)> make_room) const;

  std::shared_ptr<internal::Ranks> ranks;
  int my_rank = 0;
  int n_ranks = 1;
};

namespace Utilities::MPI
{
/// Runs MPI for as long as it lives, unless MPI is running already or Fela was built without it. If an
/// exception ends its life, it does not wait for the other ranks, so mpirun ends them once this one exits.
class MPI_InitFinalize
{
public:
  MPI_InitFinalize(int &argc, char **&argv);
  ~MPI_InitFinalize();
  MPI_InitFinalize(const MPI_InitFinalize &) = delete;
  MPI_InitFinalize &operator=(const MPI_InitFinalize &) = delete;

private:
  [[maybe_unused]] bool has_started_mpi = false;
};

/// deal.II's name for Communicator::rank().
inline unsigned this_mpi_process(const Communicator &communicator)
{
  return communicator.rank();
}

/// deal.II's name for Communicator::size().
inline unsigned n_mpi_processes(const Communicator &communicator)
{
  return communicator.size();
}
} // namespace Utilities::MPI
} // namespace fela
