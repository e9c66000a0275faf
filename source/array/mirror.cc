#include "array/sizes.h"
#include "base/host_memory.h"

#include <fela/array/mirror.h>

namespace fela::internal
{
Mirror::Mirror(std::span<const std::size_t> extents, std::size_t element_bytes, const Executor &executor)
    : device(Buffer<std::byte>::zeros(checked_size(extents, element_bytes), executor))
{
  // A host executor must not start CUDA, which may be unusable.
  MemoryPool &pool = executor.is_cuda() ? pinned_memory_pool() : *host_memory_pool();
  host = {pool.allocate(device.bytes()), [&pool](void *pointer) { pool.deallocate(pointer); }};
  std::fill_n(static_cast<std::byte *>(host.get()), device.bytes(), std::byte{0});
}

MirrorCopies Mirror::copies() const
{
  const std::scoped_lock lock(mutex);
  return counts;
}

void Mirror::copy_to(Side side)
{
  const std::scoped_lock lock(mutex);
  require(n_open == 0, "cannot ", side == Side::device ? "put" : "get",
          " a mirrored array while an access to it is open");
  transfer_to(side);
}

void Mirror::open(Side side, bool for_writing)
{
  const std::scoped_lock lock(mutex);
  require(n_open == 0 || !(for_writing || is_being_written), "cannot ", for_writing ? "write" : "read",
          " a mirrored array on the ", side == Side::host ? "host" : "device", " while it is open for ",
          is_being_written ? "writing" : "reading");
  if (stale == side)
    transfer_to(side);
  if (for_writing)
    stale = side == Side::host ? Side::device : Side::host;
  is_being_written = for_writing;
  ++n_open;
}

void Mirror::close() noexcept
{
  const std::scoped_lock lock(mutex);
  --n_open;
}

void Mirror::transfer_to(Side side)
{
  // Both directions wait, so the host's copy is never in use by queued work.
  if (side == Side::device)
  {
    executor().upload(device.data(), host.get(), device.bytes());
    ++counts.to_device;
  }
  else
  {
    executor().download(host.get(), device.data(), device.bytes());
    ++counts.to_host;
  }
  stale.reset();
}
} // namespace fela::internal
