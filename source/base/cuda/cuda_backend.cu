#include "base/backend.h"
#include "base/cuda/devices.h"
#include "base/cuda/graph_loop.h"
#include "base/cuda/staged_copy.h"

#include <fela/base/cuda/check.h>
#include <fela/base/parallel.h>

#include <atomic>
#include <optional>

namespace fela::internal
{
namespace
{
using StreamOwner = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

StreamOwner create_stream(unsigned flags)
{
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, flags), "create a stream");
  return {stream, cudaStreamDestroy};
}

/// Unlike cudaDeviceSynchronize(), this is allowed while other threads record graphs.
void wait_for_blocking_streams()
{
  const char *action = "finish the work on the GPU";
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), action);
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check_cuda(cudaEventRecord(event, cudaStreamLegacy), action);
  check_cuda(cudaEventSynchronize(event), action);
}

cudaMemoryType memory_type(const void *pointer)
{
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, pointer), "find where an array lies");
  return attributes.type;
}

/// Reads a few bytes in about half the time of a copy and a wait.
__global__ void post_bytes(const unsigned char *bytes, std::size_t n, PostToHost post)
{
  await_predecessor();
  if (threadIdx.x < n)
    post.mailbox->value[threadIdx.x] = bytes[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0)
    post.publish();
}

class CudaBackend : public Backend
{
public:
  CudaBackend(const Device &usable, std::optional<cudaStream_t> callers_stream)
      : Backend(Executor::Kind::cuda, Executor::host().n_threads()), gpu(usable)
  {
    const DeviceScope scope(gpu.number);
    if (!callers_stream)
      own_stream = create_stream(cudaStreamDefault);
    work_stream = callers_stream.value_or(own_stream.get());
    capture_stream = create_stream(cudaStreamNonBlocking);

    workspace = take(*gpu.pool, LaunchResources::partial_bytes + sizeof(unsigned));
    mailbox = take(pinned_memory_pool(), sizeof(Mailbox));
    resources.partials = workspace.get();
    resources.finished_blocks =
        static_cast<unsigned *>(workspace.get()) + LaunchResources::partial_bytes / sizeof(unsigned);
    resources.mailbox = new (mailbox.get()) Mailbox{};
    resources.multiprocessors = gpu.multiprocessors;
    CudaBackend::fill_bytes(resources.finished_blocks, 0, sizeof(unsigned));
  }

  std::string name() const override { return gpu.name; }
  int device() const override { return gpu.number; }
  cudaStream_t stream() const override { return is_recording() ? capture_stream.get() : work_stream; }
  std::size_t total_memory() const override { return gpu.total_memory; }
  std::shared_ptr<MemoryPool> shared_pool() const override { return gpu.pool; }

  std::size_t free_memory() const override
  {
    const DeviceScope scope(gpu.number);
    std::size_t free = 0, total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "query the GPU's memory");
    return free;
  }

  void drain() noexcept override
  {
    // Pools call this from any thread, to which cudaStreamPerThread means a stream of its own.
    clean_up_on(gpu.number,
                [this] { work_stream == cudaStreamPerThread ? wait_for_blocking_streams() : synchronize(); });
  }

  void synchronize() override
  {
    const DeviceScope scope(gpu.number);
    check_cuda(cudaStreamSynchronize(work_stream), "finish the work on the GPU");
  }

  void wait_for_ticket(std::uint64_t ticket) override
  {
    // Polling saves microseconds. Work that takes longer, or has failed, is left to CUDA's wait.
    const std::atomic_ref posted(resources.mailbox->ticket);
    for (int poll = 0; poll < 1 << 22; ++poll)
      if (posted.load(std::memory_order_acquire) == ticket)
        return;
    synchronize();
  }

  void enqueue(std::function<void()>) override
  {
    throw InvalidInput("a GPU's executor cannot run host code");
  }

  void copy(const RowCopy &rows) override
  {
    const DeviceScope scope(gpu.number);
    constexpr std::size_t largest_pitch = std::numeric_limits<int>::max(); // cudaDeviceProp::memPitch
    if (rows.height > 1 && std::max(rows.dst_pitch, rows.src_pitch) <= largest_pitch)
      return check_cuda(cudaMemcpy2DAsync(rows.dst, rows.dst_pitch, rows.src, rows.src_pitch, rows.width,
                                          rows.height, cudaMemcpyDefault, stream()),
                        "copy");
    for (std::size_t row = 0; row < rows.height; ++row)
      check_cuda(cudaMemcpyAsync(static_cast<char *>(rows.dst) + row * rows.dst_pitch,
                                 static_cast<const char *>(rows.src) + row * rows.src_pitch, rows.width,
                                 cudaMemcpyDefault, stream()),
                 "copy");
  }

  void fill_bytes(void *dst, unsigned char value, std::size_t bytes) override
  {
    const DeviceScope scope(gpu.number);
    check_cuda(cudaMemsetAsync(dst, value, bytes, stream()), "fill memory");
  }

  void upload(const Executor &self, void *dst, const void *src, std::size_t bytes) override
  {
    const DeviceScope scope(gpu.number);
    const cudaMemoryType source = memory_type(src);
    if (source == cudaMemoryTypeUnregistered && bytes >= least_staged_bytes)
      return staged_upload(self, dst, src, bytes);
    copy({dst, bytes, src, bytes, bytes, 1});
    // CUDA has staged what the GPU cannot reach by now, but may read all else later.
    const bool is_staged = source == cudaMemoryTypeUnregistered && !gpu.uses_host_page_tables;
    if (source != cudaMemoryTypeDevice && !is_staged)
      synchronize();
  }

  void download(const Executor &self, void *dst, const void *src, std::size_t bytes) override
  {
    if (bytes <= Mailbox::capacity)
      return self.receive(dst, bytes, [&](std::uint64_t ticket) {
        static const Kernel kernel(reinterpret_cast<const void *>(&post_bytes), Mailbox::capacity);
        kernel.launch(self, 1, Mailbox::capacity, 0, src, bytes, PostToHost{resources.mailbox, ticket});
      });
    const DeviceScope scope(gpu.number);
    if (bytes >= least_staged_bytes && memory_type(dst) == cudaMemoryTypeUnregistered)
      return staged_download(self, dst, src, bytes);
    copy({dst, bytes, src, bytes, bytes, 1});
    synchronize();
  }

  std::function<void()> record_loop(const Executor &self, const int *keep_going,
                                    FunctionRef<void()> body) override
  {
    std::function<void()> replay;
    call_while_recording([&] { replay = record_graph_loop(self, capture_stream.get(), keep_going, body); });
    return replay;
  }

private:
  static std::shared_ptr<void> take(MemoryPool &pool, std::size_t bytes)
  {
    return {pool.allocate(bytes), [&pool](void *pointer) { pool.deallocate(pointer); }};
  }

  const Device &gpu;
  StreamOwner own_stream{nullptr, cudaStreamDestroy};
  StreamOwner capture_stream{nullptr, cudaStreamDestroy};
  cudaStream_t work_stream = nullptr;
  std::shared_ptr<void> workspace;
  std::shared_ptr<void> mailbox;
};
} // namespace

std::shared_ptr<Backend> make_cuda_backend(int device)
{
  return std::make_shared<CudaBackend>(usable_device(device), std::nullopt);
}

std::shared_ptr<Backend> make_cuda_backend(cudaStream_t stream)
{
  int device = 0;
  if (n_cuda_devices() > 0)
    check_cuda(cudaStreamGetDevice(stream, &device), "find the stream's GPU");
  return std::make_shared<CudaBackend>(usable_device(device), stream);
}
} // namespace fela::internal
