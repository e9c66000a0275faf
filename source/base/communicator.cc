#include "base/ranks.h"
#include "base/shared_errors.h"

#include <fela/base/communicator.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <string>

namespace fela
{
namespace
{
using internal::Message;
using Tag = internal::Ranks::Tag;

/// An exception in a form that can travel.
struct Failure
{
  enum class Kind : std::uint8_t
  {
    invalid_input,
    device_error,
    out_of_memory,
    other
  };

  static Kind kind_of(const std::exception &error)
  {
    if (dynamic_cast<const InvalidInput *>(&error) != nullptr)
      return Kind::invalid_input;
    if (dynamic_cast<const DeviceError *>(&error) != nullptr)
      return Kind::device_error;
    if (dynamic_cast<const OutOfMemory *>(&error) != nullptr ||
        dynamic_cast<const std::bad_alloc *>(&error) != nullptr)
      return Kind::out_of_memory;
    return Kind::other;
  }

  [[noreturn]] void raise() const
  {
    switch (kind)
    {
    case Kind::invalid_input:
      throw InvalidInput(message);
    case Kind::device_error:
      throw DeviceError(message);
    case Kind::out_of_memory:
      throw internal::OutOfMemoryOnAllRanks(message);
    default:
      throw Error(message);
    }
  }

  Kind kind = Kind::other;
  std::string message;
};
} // namespace

Communicator::Traffic Communicator::traffic() const
{
  return ranks ? ranks->traffic : Traffic{};
}

bool Communicator::operator==(const Communicator &other) const
{
  return n_ranks == other.n_ranks &&
         (n_ranks == 1 || ranks == other.ranks || ranks->has_same_members(*other.ranks));
}

// Recursive doubling. MPI_Allreduce is free to choose its order, and to give the ranks different round-off.
void Communicator::reduce_bytes(void *values, std::size_t bytes,
                                FunctionRef<void(const void *, const void *)> combine) const
{
  ++ranks->traffic.collectives;
  const auto swap_with = [&](int partner, void *sent, void *received) {
    const Message send{partner, sent, bytes}, receive{partner, received, bytes};
    ranks->start({&send, sent != nullptr ? 1u : 0u}, {&receive, received != nullptr ? 1u : 0u},
                 Tag::collective);
  };

  // The ranks beyond a power of two leave the work to a deputy.
  const auto n_active = static_cast<int>(std::bit_floor(static_cast<unsigned>(n_ranks)));
  if (my_rank >= n_active)
  {
    swap_with(my_rank - n_active, values, nullptr);
    return swap_with(my_rank - n_active, nullptr, values);
  }

  std::vector<std::byte> theirs(bytes);
  const bool is_deputy = my_rank + n_active < n_ranks;
  if (is_deputy)
  {
    swap_with(my_rank + n_active, nullptr, theirs.data());
    combine(values, theirs.data());
  }
  for (int distance = 1; distance < n_active; distance *= 2)
  {
    const int partner = my_rank ^ distance;
    swap_with(partner, values, theirs.data());
    partner < my_rank ? combine(theirs.data(), values) : combine(values, theirs.data());
  }
  if (is_deputy)
    swap_with(my_rank + n_active, values, nullptr);
}

void Communicator::all_gather_bytes(void *values, std::size_t bytes_each) const
{
  if (n_ranks == 1)
    return;
  ++ranks->traffic.collectives;
  ranks->all_gather(values, bytes_each);
}

void Communicator::broadcast_bytes(void *values, std::size_t bytes, int root) const
{
  fela::require(root >= 0 && root < n_ranks, "there is no rank ", root, " among ", n_ranks);
  if (n_ranks == 1)
    return;
  ++ranks->traffic.collectives;
  ranks->broadcast(values, bytes, root);
}

void Communicator::exchange_bytes(const std::map<int, std::span<const std::byte>> &outgoing,
                                  FunctionRef<void *(int, std::size_t)> make_room) const
{
  const auto stray = std::ranges::find_if(
      outgoing, [&](const auto &list) { return list.first < 0 || list.first >= n_ranks; });
  const auto check_receivers = [&] {
    if (stray != outgoing.end())
      throw InvalidInput(concatenate("there is no rank ", stray->first, " among ", n_ranks));
  };

  // In place of its sizes, a rank with a stray list announces that all must fail, which needs no further
  // message.
  constexpr std::uint64_t refusal = ~std::uint64_t{0};
  std::vector<std::uint64_t> sizes(n_ranks, stray == outgoing.end() ? 0 : refusal);
  std::vector<Message> sends, receives;
  for (const auto &[receiver, bytes] : outgoing)
  {
    if (bytes.empty() || stray != outgoing.end())
      continue;
    if (receiver == my_rank)
      std::memcpy(make_room(my_rank, bytes.size()), bytes.data(), bytes.size());
    else
      sends.push_back({receiver, const_cast<std::byte *>(bytes.data()), sizes[receiver] = bytes.size()});
  }
  if (n_ranks == 1)
    return check_receivers();

  ++ranks->traffic.collectives;
  sizes = ranks->all_to_all(sizes);
  if (std::ranges::count(sizes, refusal) > 0)
    fail_together(check_receivers);
  for (int sender = 0; sender < n_ranks; ++sender)
    if (sizes[sender] > 0)
      receives.push_back({sender, make_room(sender, sizes[sender]), sizes[sender]});
  ranks->start(sends, receives, Tag::collective);
}

void Communicator::fail_together(FunctionRef<void()> work) const
{
  if (n_ranks == 1)
    return work();
  bool has_failed = false;
  Failure failure;
  try
  {
    work();
  }
  catch (const std::exception &error)
  {
    has_failed = true;
    failure = {Failure::kind_of(error), error.what()};
  }
  catch (...) // Epetra throws an int
  {
    has_failed = true;
    failure.message = concatenate("rank ", my_rank, " threw something that is not a std::exception");
  }
  if (const int first = min(has_failed ? my_rank : n_ranks); first < n_ranks)
    Failure{broadcast(failure.kind, first), broadcast(failure.message, first)}.raise();
}

#ifndef FELA_WITH_MPI
Communicator Communicator::world()
{
  return {};
}

Utilities::MPI::MPI_InitFinalize::MPI_InitFinalize(int &, char **&) {}
Utilities::MPI::MPI_InitFinalize::~MPI_InitFinalize() = default;
#endif
} // namespace fela
