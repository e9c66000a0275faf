#pragma once

#include <fela/base/buffer.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

namespace fela
{
/// How often a MirroredArray has been copied each way, explicitly or not.
struct MirrorCopies
{
  std::size_t to_device = 0;
  std::size_t to_host = 0;
};

namespace internal
{
/// The two copies behind a MirroredArray, and the record of which is newer and who is using them.
class Mirror
{
public:
  enum class Side : std::uint8_t
  {
    host,
    device
  };

  /// Zeros on both sides.
  Mirror(std::span<const std::size_t> extents, std::size_t element_bytes, const Executor &executor);

  void *data(Side side) { return side == Side::host ? host.get() : device.data(); }
  const Executor &executor() const { return device.executor(); }
  MirrorCopies copies() const;

  /// Overwrites one side with the other, whichever is newer.
  void copy_to(Side side);

  /// Brings a side up to date, and keeps out conflicting access until close().
  void open(Side side, bool for_writing);
  void close() noexcept;

private:
  void transfer_to(Side side);

  Buffer<std::byte> device;
  std::shared_ptr<void> host;

  mutable std::mutex mutex;
  std::optional<Side> stale;
  int n_open = 0;
  bool is_being_written = false;
  MirrorCopies counts;
};
} // namespace internal
} // namespace fela
