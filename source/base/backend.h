#pragma once

#include <fela/base/executor.h>

#include <functional>
#include <memory>
#include <string>

namespace fela::internal
{
/// A block of `height` rows of `width` bytes to copy.
struct RowCopy
{
  void *dst;
  std::size_t dst_pitch;
  const void *src;
  std::size_t src_pitch;
  std::size_t width;
  std::size_t height;
};

/// What differs between the kinds of executor. Executor documents the calls, and never passes on an empty
/// one.
class Backend : public WorkQueue
{
public:
  Backend(Executor::Kind backend_kind, int n_threads) : kind(backend_kind), threads(n_threads) {}

  virtual std::string name() const = 0;
  virtual int device() const { return -1; }
  virtual CUstream_st *stream() const { return nullptr; }
  virtual std::size_t total_memory() const = 0;
  virtual std::size_t free_memory() const = 0;

  /// The pool that all executors on this memory share.
  virtual std::shared_ptr<MemoryPool> shared_pool() const = 0;

  virtual void synchronize() = 0;
  virtual void wait_for_ticket(std::uint64_t) { synchronize(); }
  virtual void enqueue(std::function<void()> task) = 0;
  virtual void copy(const RowCopy &rows) = 0;
  virtual void fill_bytes(void *dst, unsigned char value, std::size_t bytes) = 0;
  virtual void upload(const Executor &self, void *dst, const void *src, std::size_t bytes) = 0;
  virtual void download(const Executor &self, void *dst, const void *src, std::size_t bytes) = 0;

  /// Records the work that this thread queues inside `body`. Returns a function that queues
  /// `while (*keep_going) work`, or none if recording would gain nothing or was interrupted.
  virtual std::function<void()> record_loop(const Executor &self, const int *keep_going,
                                            FunctionRef<void()> body) = 0;

  const Executor::Kind kind;
  const int threads;
  LaunchResources resources;

  /// Whether the calling thread is inside record_loop() of this back end.
  bool is_recording() const { return recording == this; }

protected:
  void call_while_recording(FunctionRef<void()> body) const;

private:
  static inline thread_local const Backend *recording = nullptr;
};

/// Limits that keep at most a quarter of some memory idle.
inline MemoryPool::Limits default_limits(std::size_t total_bytes)
{
  return {total_bytes / 4, 2048};
}

std::shared_ptr<Backend> make_host_backend(int threads);
std::shared_ptr<Backend> make_async_host_backend(int threads);

/// These throw DeviceError in a build without CUDA.
std::shared_ptr<Backend> make_cuda_backend(int device);
std::shared_ptr<Backend> make_cuda_backend(CUstream_st *stream);
std::shared_ptr<Allocator> make_pinned_allocator();
} // namespace fela::internal
