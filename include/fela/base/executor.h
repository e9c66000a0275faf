#pragma once

#include <fela/base/config.h>
#include <fela/base/function_ref.h>
#include <fela/base/memory_pool.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

// cudaStream_t is a pointer to this, so that no CUDA header is needed here.
struct CUstream_st;

namespace fela
{
namespace internal
{
class Backend;

/// Where a kernel leaves a result for the host: first the value, then the ticket that the host waits for.
struct Mailbox
{
  static constexpr std::size_t capacity = 256;
  alignas(16) unsigned char value[capacity];
  std::uint64_t ticket;
};

/// What the kernel launchers need from an executor. Kernels run in order, so one of each serves them all.
struct LaunchResources
{
  static constexpr std::size_t partial_bytes = std::size_t{1} << 19;
  void *partials = nullptr;            ///< One partial result for each block of a reduction.
  unsigned *finished_blocks = nullptr; ///< Zero between kernels.
  Mailbox *mailbox = nullptr;
  int multiprocessors = 0;
};
} // namespace internal

/// Says where data lives and in which order work runs. Copies are cheap and refer to the same executor, which
/// lives as long as any of them. Every call is thread-safe.
class Executor
{
public:
  /// The back ends, named after the functions that make them.
  enum class Kind : std::uint8_t
  {
    host,
    host_async,
    cuda
  };

  /// Host threads, as many as OpenMP offers if `threads` is 0. Work is done when the call returns.
  static Executor host(int threads = 0, std::shared_ptr<Allocator> allocator = nullptr);

  /// Host threads behind an in-order queue that behaves like a device: calls that return a value wait, all
  /// others return at once, and an exception from a kernel is thrown by the next wait.
  static Executor host_async(int threads = 0, std::shared_ptr<Allocator> allocator = nullptr);

  /// A new stream on a GPU, ordered with that GPU's legacy default stream.
  static Executor cuda(int device = 0, std::shared_ptr<Allocator> allocator = nullptr);

  /// The caller's cudaStream_t, which must outlive the executor and everything made on it.
  static Executor on_stream(CUstream_st *stream, std::shared_ptr<Allocator> allocator = nullptr);

  /// One of "auto" (a GPU if there is one), "cuda", "cuda:N", "host" and "host-async".
  static Executor from_name(const std::string &name);

  Kind kind() const;
  bool is_cuda() const { return kind() == Kind::cuda; }

  /// For people, as in "NVIDIA H100 80GB HBM3" or "host (16 threads)".
  std::string name() const;

  /// The CUDA device's number, or -1 on the host.
  int device() const;

  /// The cudaStream_t to launch on, or null on the host. Ask at every launch: it differs while recording.
  CUstream_st *stream() const;

  /// The size in bytes of the memory that this executor works in.
  std::size_t total_memory() const;
  /// How much of total_memory() Fela could get now.
  std::size_t available_memory() const;

  /// Waits for all queued work and throws its first error.
  void synchronize() const;

  /// Uninitialised memory from the pool. Throws OutOfMemory if there is none.
  void *allocate(std::size_t bytes) const;
  /// Memory is reused in queue order, so it may be given back while queued work still uses it. Returns false
  /// for a pointer that is not in use.
  bool deallocate(void *pointer) const noexcept;
  /// For its statistics and limits.
  MemoryPool &memory_pool() const;

  /// Queues a copy. Each side is device memory or pinned memory.
  void copy(void *dst, const void *src, std::size_t bytes) const;
  /// As copy(), for `height` rows of `width` bytes that lie a pitch apart.
  void copy_rows(void *dst, std::size_t dst_pitch, const void *src, std::size_t src_pitch, std::size_t width,
                 std::size_t height) const;
  /// Queues the setting of every byte.
  void fill_bytes(void *dst, unsigned char value, std::size_t bytes) const;

  /// Copies to the device from memory of any kind. A source on the host may be reused when the call returns.
  void upload(void *dst, const void *src, std::size_t bytes) const;

  /// Copies from the device to host memory of any kind, and waits.
  void download(void *dst, const void *src, std::size_t bytes) const;

  friend bool operator==(const Executor &, const Executor &) = default;

  /// @name For the kernel launchers
  /// @{
  const internal::LaunchResources &launch_resources() const;

  /// Keeps other threads' work from coming between the caller's launches.
  std::unique_lock<std::recursive_mutex> lock() const;

  /// Calls `launch` with a fresh ticket, waits until it shows in the mailbox, and copies the value out.
  void receive(void *value, std::size_t bytes, FunctionRef<void(std::uint64_t)> launch) const;

  int n_threads() const;
  void enqueue(std::function<void()> task) const;
  internal::Backend &backend() const;
  std::shared_ptr<WorkQueue> queue() const;
  /// @}

private:
  struct State;
  Executor(std::shared_ptr<internal::Backend> backend, std::shared_ptr<Allocator> allocator);

  std::shared_ptr<State> state;
};

/// What FELA_DEVICE names; without it, the GPU if there is one and else the host.
const Executor &default_executor();

/// 0 without a driver, a visible device or CUDA in this build. Throws DeviceError if a GPU is unusable.
int n_cuda_devices();

/// Throws InvalidInput unless two objects that meet in an operation share their executor.
void require_same_executor(const Executor &a, const Executor &b);

namespace internal
{
/// Calls `work` for each number below `n_chunks` on up to `threads` threads, and throws its first exception.
void for_each_chunk(int threads, std::size_t n_chunks, FunctionRef<void(std::size_t)> work);

/// Runs host work in the executor's order: now, or later on a copy.
template <typename Work>
void run_on_host(const Executor &executor, const Work &work)
{
  if (executor.kind() == Executor::Kind::host_async)
    executor.enqueue(work);
  else
    work();
}
} // namespace internal
} // namespace fela
