#include "base/cuda/staged_copy.h"

#include <fela/base/cuda/check.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

namespace fela::internal
{
namespace
{
constexpr std::size_t slot_bytes = std::size_t{1} << 20;
constexpr std::size_t most_threads = 12;

/// Pinned memory with at most one transfer under way.
class Slot
{
public:
  explicit Slot(cudaStream_t transfer_stream)
      : stream(transfer_stream), memory(pinned_memory_pool().allocate(slot_bytes),
                                        [](void *pointer) { pinned_memory_pool().deallocate(pointer); })
  {
    check_cuda(cudaEventCreateWithFlags(&transferred, cudaEventDisableTiming), "create an event");
  }

  ~Slot()
  {
    cudaEventSynchronize(transferred);
    cudaEventDestroy(transferred);
  }

  Slot(const Slot &) = delete;
  Slot &operator=(const Slot &) = delete;

  void send(void *device, const void *host, std::size_t bytes)
  {
    complete();
    std::memcpy(memory.get(), host, bytes);
    transfer(device, memory.get(), bytes);
  }

  void fetch(void *host, const void *device, std::size_t bytes)
  {
    complete();
    transfer(memory.get(), device, bytes);
    recipient = host;
    fetched_bytes = bytes;
  }

  void complete()
  {
    check_cuda(cudaEventSynchronize(transferred), "copy between host and GPU");
    if (recipient != nullptr)
      std::memcpy(std::exchange(recipient, nullptr), memory.get(), fetched_bytes);
  }

private:
  void transfer(void *dst, const void *src, std::size_t bytes)
  {
    check_cuda(cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, stream), "copy between host and GPU");
    check_cuda(cudaEventRecord(transferred, stream), "record an event");
  }

  cudaStream_t stream;
  std::unique_ptr<void, void (*)(void *)> memory;
  cudaEvent_t transferred = nullptr;
  void *recipient = nullptr;
  std::size_t fetched_bytes = 0;
};

void staged_copy(const Executor &executor, void *dst, const void *src, std::size_t bytes,
                 void (Slot::*move)(void *, const void *, std::size_t))
{
  // The per-thread default stream is a different stream in each worker, so nothing may be pending in ours.
  cudaStream_t stream = executor.stream();
  if (stream == cudaStreamPerThread)
    executor.synchronize();

  const std::size_t workers =
      std::min({most_threads, static_cast<std::size_t>(executor.n_threads()), bytes / slot_bytes});
  std::atomic<std::size_t> next = 0;
  for_each_chunk(executor.n_threads(), workers, [&](std::size_t) {
    const DeviceScope scope(executor.device());
    std::array<Slot, 2> slots{Slot(stream), Slot(stream)};
    for (std::size_t turn = 0, first = 0; (first = next.fetch_add(slot_bytes)) < bytes; ++turn)
      (slots[turn % 2].*move)(static_cast<char *>(dst) + first, static_cast<const char *>(src) + first,
                              std::min(slot_bytes, bytes - first));
    for (Slot &slot : slots)
      slot.complete();
  });
}
} // namespace

void staged_upload(const Executor &executor, void *dst, const void *src, std::size_t bytes)
{
  staged_copy(executor, dst, src, bytes, &Slot::send);
}

void staged_download(const Executor &executor, void *dst, const void *src, std::size_t bytes)
{
  staged_copy(executor, dst, src, bytes, &Slot::fetch);
}
} // namespace fela::internal
