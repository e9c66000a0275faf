#include "base/pinned_block.h"
#include "base/ranks.h"

#include <fela/base/parallel.h>
#include <fela/lac/partitioner.h>

#include <algorithm>
#include <functional>

namespace fela::Utilities::MPI
{
namespace
{
using internal::Message;
using internal::Ranks;

/// Memory that both MPI and kernels can reach: the executor's own if MPI can, and else pinned memory.
class Staging
{
public:
  Staging() = default;

  Staging(std::size_t bytes, const Executor &executor, bool is_direct)
  {
    if (is_direct)
      on_device = Buffer<std::byte>(bytes, executor);
    else
      pinned = {bytes, executor};
  }

  void *data() { return on_device.empty() ? pinned.data() : on_device.data(); }

private:
  Buffer<std::byte> on_device;
  internal::PinnedBlock pinned;
};

bool mpi_reaches(const Executor &executor, const Ranks &ranks)
{
  return executor.kind() == Executor::Kind::host || (executor.is_cuda() && ranks.is_cuda_aware());
}

template <typename Word>
struct Pack
{
  const Index *indices;
  const Word *values;
  std::size_t width;
  Word *packed;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    packed[i] = width == 1 ? values[indices[i]] : values[indices[i / width] * width + i % width];
  }
};

template <typename Word>
void pack(const Buffer<Index> &indices, const void *values, std::size_t bytes_each, void *packed)
{
  const std::size_t width = bytes_each / sizeof(Word);
  parallel_for(
      indices.executor(), indices.size() * width,
      Pack<Word>{indices.data(), static_cast<const Word *>(values), width, static_cast<Word *>(packed)});
}

template <typename T>
struct CombineIntoOwner
{
  const Index *indices;
  const Index *positions;
  const Index *group_starts;
  const T *received;
  std::size_t width;
  VectorOperation::values operation;
  T *owned;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const std::size_t group = i / width, component = i % width;
    T &target = owned[indices[positions[group_starts[group]]] * width + component];
    T value = target;
    for (Index k = group_starts[group]; k < group_starts[group + 1]; ++k)
    {
      const T next = received[positions[k] * width + component];
      value = operation == VectorOperation::add   ? value + next
              : operation == VectorOperation::min ? Min<T>{}(value, next)
                                                  : Max<T>{}(value, next);
    }
    target = value;
  }
};

/// The neighbours' parts of an array.
struct Parts
{
  const std::vector<Partitioner::Neighbour> &neighbours;
  void *array;

  std::vector<Message> messages(std::size_t bytes_each) const
  {
    std::vector<Message> list;
    list.reserve(neighbours.size());
    for (const auto &[rank, first, count] : neighbours)
      list.push_back({rank, static_cast<char *>(array) + first * bytes_each, count * bytes_each});
    return list;
  }
};

std::unique_ptr<internal::Transfer> post(Ranks &ranks, const Executor &executor, const Parts &sent,
                                         const Parts &received, std::size_t bytes_each, Ranks::Tag tag)
{
  ++ranks.traffic.exchanges;
  ranks.traffic.messages += sent.neighbours.size();
  for (const auto &neighbour : sent.neighbours)
    ranks.traffic.bytes += neighbour.count * bytes_each;
  // MPI knows nothing of the queue, which writes what is sent and may still read where the rest arrives.
  executor.synchronize();
  return ranks.start(sent.messages(bytes_each), received.messages(bytes_each), tag);
}
} // namespace

struct Exchange::State
{
  Staging sent;
  Staging received;
  std::function<void()> put_in_place;
  std::unique_ptr<internal::Transfer> transfer; // last, so that it ends before its memory goes
};

Exchange::Exchange() = default;
Exchange::Exchange(std::unique_ptr<State> started) : state(std::move(started)) {}
Exchange::Exchange(Exchange &&) noexcept = default;
Exchange &Exchange::operator=(Exchange &&) noexcept = default;
Exchange::~Exchange() = default;

void Exchange::finish()
{
  const std::unique_ptr<State> ending = std::move(state);
  if (!ending)
    return;
  ending->transfer.reset();
  if (ending->put_in_place)
    ending->put_in_place();
}

Exchange start_transfer(const Communicator &communicator, const Executor &executor,
                        const std::vector<Partitioner::Neighbour> &sent, const void *source,
                        const std::vector<Partitioner::Neighbour> &received, void *destination,
                        std::size_t bytes_each)
{
  using Neighbours = std::vector<Partitioner::Neighbour>;
  const auto at = [bytes_each](const void *array, std::size_t i) {
    return static_cast<char *>(const_cast<void *>(array)) + i * bytes_each;
  };
  Neighbours to_others, from_others;
  std::size_t n_sent = 0, n_received = 0;
  for (const auto &part : sent)
    if (part.rank != communicator.rank() && part.count > 0)
      n_sent += to_others.emplace_back(part).count;
  for (const auto &part : received)
    if (part.rank != communicator.rank() && part.count > 0)
      n_received += from_others.emplace_back(part).count;
    else if (const auto own = std::ranges::find(sent, part.rank, &Partitioner::Neighbour::rank);
             own != sent.end())
      executor.copy(at(destination, part.first), at(source, own->first), part.count * bytes_each);
  if (n_sent + n_received == 0)
    return {};

  auto state = std::make_unique<Exchange::State>();
  if (!mpi_reaches(executor, *communicator.transport()))
  {
    // The parts lie side by side in pinned memory, wherever they lie in their arrays.
    state->sent = {n_sent * bytes_each, executor, false};
    state->received = {n_received * bytes_each, executor, false};
    for (std::size_t next = 0; auto &part : to_others)
    {
      executor.copy(at(state->sent.data(), next), at(source, part.first), part.count * bytes_each);
      part.first = std::exchange(next, next + part.count);
    }
    state->put_in_place = [=, arrival = state->received.data()] {
      for (std::size_t next = 0; const auto &part : from_others)
        executor.copy(at(destination, part.first), at(arrival, std::exchange(next, next + part.count)),
                      part.count * bytes_each);
    };
    for (std::size_t next = 0; auto &part : from_others)
      part.first = std::exchange(next, next + part.count);
    source = state->sent.data();
    destination = state->received.data();
  }
  state->transfer = post(*communicator.transport(), executor, {to_others, at(source, 0)},
                         {from_others, destination}, bytes_each, Ranks::Tag::ghosts);
  return Exchange(std::move(state));
}

Exchange Partitioner::start_update(const void *owned, void *ghost_values, std::size_t bytes_each,
                                   std::size_t alignment) const
{
  if (owners.empty() && readers.empty())
    return {};
  const bool is_direct = mpi_reaches(executor(), *ranks.transport());
  auto state = std::make_unique<Exchange::State>();
  state->sent = {shared.size() * bytes_each, executor(), is_direct};
  const auto pack_words = alignment >= 8   ? pack<std::uint64_t>
                          : alignment == 4 ? pack<std::uint32_t>
                                           : pack<unsigned char>;
  pack_words(shared, owned, bytes_each, state->sent.data());

  void *arrival = ghost_values;
  if (!is_direct)
  {
    const std::size_t bytes = ghosts.size() * bytes_each;
    state->received = {bytes, executor(), false};
    arrival = state->received.data();
    state->put_in_place = [=, this] { executor().copy(ghost_values, arrival, bytes); };
  }
  state->transfer = post(*ranks.transport(), executor(), {readers, state->sent.data()}, {owners, arrival},
                         bytes_each, Ranks::Tag::ghosts);
  return Exchange(std::move(state));
}

template <typename T>
Exchange Partitioner::compress_start(VectorOperation::values operation, T *owned, T *ghost_values,
                                     std::size_t width) const
{
  require(operation != VectorOperation::unknown, "compress needs an operation: insert, add, min or max");
  const std::size_t bytes_each = width * sizeof(T), bytes = ghosts.size() * bytes_each;
  if (operation == VectorOperation::insert || (owners.empty() && readers.empty()))
  {
    executor().fill_bytes(ghost_values, 0, bytes);
    return {};
  }

  const bool is_direct = mpi_reaches(executor(), *ranks.transport());
  auto state = std::make_unique<Exchange::State>();
  void *departure = ghost_values;
  if (!is_direct)
  {
    state->sent = {bytes, executor(), false};
    departure = state->sent.data();
    executor().copy(departure, ghost_values, bytes);
  }
  state->received = {shared.size() * bytes_each, executor(), is_direct};
  const CombineIntoOwner<T> combine{shared.data(),
                                    positions_by_index.data(),
                                    group_starts.data(),
                                    static_cast<const T *>(state->received.data()),
                                    width,
                                    operation,
                                    owned};
  state->put_in_place = [=, this] {
    parallel_for(executor(), (group_starts.size() - 1) * width, combine);
    executor().fill_bytes(ghost_values, 0, bytes);
  };
  state->transfer = post(*ranks.transport(), executor(), {owners, departure},
                         {readers, state->received.data()}, bytes_each, Ranks::Tag::contributions);
  return Exchange(std::move(state));
}

template Exchange Partitioner::compress_start(VectorOperation::values, float *, float *, std::size_t) const;
template Exchange Partitioner::compress_start(VectorOperation::values, double *, double *, std::size_t) const;
template Exchange Partitioner::compress_start(VectorOperation::values, Index *, Index *, std::size_t) const;
template Exchange Partitioner::compress_start(VectorOperation::values, Offset *, Offset *, std::size_t) const;
template Exchange Partitioner::compress_start(VectorOperation::values, size_type *, size_type *,
                                              std::size_t) const;
} // namespace fela::Utilities::MPI
