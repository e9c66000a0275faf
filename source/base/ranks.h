#pragma once

#include <fela/base/communicator.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace fela::internal
{
struct Message
{
  int rank;
  void *data;
  std::size_t bytes;
};

/// Messages that are under way. Destroying it waits for them.
class Transfer
{
public:
  virtual ~Transfer() = default;
};

/// All that Fela asks of MPI. A build without MPI has no implementation, and never needs one.
class Ranks
{
public:
  /// Messages of different kinds cannot be taken for each other.
  enum class Tag : std::uint8_t
  {
    collective,
    ghosts,
    contributions
  };

  virtual ~Ranks() = default;

  /// Between two ranks, messages arrive in the order in which they were started.
  virtual std::unique_ptr<Transfer> start(std::span<const Message> sends, std::span<const Message> receives,
                                          Tag tag) = 0;

  /// This rank's values are in their place already.
  virtual void all_gather(void *values, std::size_t bytes_each) = 0;
  virtual void broadcast(void *values, std::size_t bytes, int root) = 0;

  /// One number for each rank goes out, and one from each comes back.
  virtual std::vector<std::uint64_t> all_to_all(const std::vector<std::uint64_t> &numbers) = 0;

  virtual bool has_same_members(const Ranks &other) const = 0;
  virtual bool is_cuda_aware() const = 0;

  Communicator::Traffic traffic;
};
} // namespace fela::internal
