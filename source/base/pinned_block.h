#pragma once

#include <fela/base/executor.h>

#include <cstddef>
#include <memory>

namespace fela::internal
{
/// Pinned memory that both the host and an executor's kernels can reach. Work that was queued before it was
/// made may still use it, so the host must wait before it writes.
class PinnedBlock
{
public:
  PinnedBlock() = default;

  PinnedBlock(std::size_t bytes, const Executor &executor)
      : block(pinned_memory_pool().allocate(bytes, executor.queue().get()), Release{executor.queue()})
  {}

  template <typename T = void>
  T *data() const
  {
    return static_cast<T *>(block.get());
  }

private:
  struct Release
  {
    std::shared_ptr<WorkQueue> queue;
    void operator()(void *pointer) const { pinned_memory_pool().deallocate(pointer, queue); }
  };

  std::unique_ptr<void, Release> block;
};
} // namespace fela::internal
