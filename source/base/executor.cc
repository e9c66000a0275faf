#include "base/backend.h"
#include "base/launcher.h"

#include <fela/base/exceptions.h>
#include <fela/base/executor.h>

#include <charconv>
#include <cstring>

namespace fela
{
namespace
{
void require_not_recording(const internal::Backend &backend, const char *action)
{
  if (backend.is_recording())
    throw Error(concatenate("cannot ", action,
                            " while a step is being recorded for replay: an operator that does "
                            "must not declare itself replayable"));
}
} // namespace

void internal::Backend::call_while_recording(FunctionRef<void()> body) const
{
  const std::unique_ptr<const Backend, void (*)(const Backend *)> stop(
      this, [](const Backend *) { recording = nullptr; });
  recording = this;
  body();
}

struct Executor::State
{
  std::shared_ptr<internal::Backend> backend;
  std::shared_ptr<MemoryPool> pool;
  std::shared_ptr<WorkQueue> queue; // none where work is done at once
  std::recursive_mutex mutex;
  std::uint64_t last_ticket = 0;

  // Pools take a queue that is gone for one that is empty.
  ~State()
  {
    if (queue)
      queue->drain();
  }
};

Executor::Executor(std::shared_ptr<internal::Backend> backend, std::shared_ptr<Allocator> allocator)
    : state(std::make_shared<State>())
{
  state->pool = allocator ? std::make_shared<MemoryPool>(std::move(allocator),
                                                         internal::default_limits(backend->total_memory()),
                                                         "the caller's memory")
                          : backend->shared_pool();
  if (backend->kind != Kind::host)
    state->queue = backend;
  state->backend = std::move(backend);
}

Executor Executor::host(int threads, std::shared_ptr<Allocator> allocator)
{
  return {internal::make_host_backend(threads), std::move(allocator)};
}

Executor Executor::host_async(int threads, std::shared_ptr<Allocator> allocator)
{
  return {internal::make_async_host_backend(threads), std::move(allocator)};
}

Executor Executor::cuda(int device, std::shared_ptr<Allocator> allocator)
{
  return {internal::make_cuda_backend(device), std::move(allocator)};
}

Executor Executor::on_stream(CUstream_st *stream, std::shared_ptr<Allocator> allocator)
{
  return {internal::make_cuda_backend(stream), std::move(allocator)};
}

Executor Executor::from_name(const std::string &name)
{
  if (name == "auto")
    return from_name(n_cuda_devices() > 0 ? "cuda" : "host");
  if (name == "host")
    return host();
  if (name == "host-async")
    return host_async();
  if (name == "cuda")
    return cuda(internal::launcher::device_among(n_cuda_devices()));
  if (const std::string prefix = "cuda:"; name.starts_with(prefix))
  {
    int number = 0;
    const char *end = name.data() + name.size();
    if (const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, number);
        error == std::errc{} && stop == end)
      return cuda(number);
  }
  throw InvalidInput("unknown device '" + name + "': expected auto, cuda, cuda:N, host or host-async");
}

Executor::Kind Executor::kind() const
{
  return state->backend->kind;
}
std::string Executor::name() const
{
  return state->backend->name();
}
int Executor::device() const
{
  return state->backend->device();
}
CUstream_st *Executor::stream() const
{
  return state->backend->stream();
}
std::size_t Executor::total_memory() const
{
  return state->backend->total_memory();
}

std::size_t Executor::available_memory() const
{
  return state->backend->free_memory() + state->pool->statistics().cached_bytes;
}

void Executor::synchronize() const
{
  require_not_recording(backend(), "wait");
  state->backend->synchronize();
}

void *Executor::allocate(std::size_t bytes) const
{
  require_not_recording(backend(), "allocate");
  void *pointer = state->pool->allocate(bytes, state->queue.get());
  try
  {
    if (memory_debugging())
      fill_bytes(pointer, 0xff, bytes);
  }
  catch (...)
  {
    deallocate(pointer);
    throw;
  }
  return pointer;
}

bool Executor::deallocate(void *pointer) const noexcept
{
  return state->pool->deallocate(pointer, state->queue);
}
MemoryPool &Executor::memory_pool() const
{
  return *state->pool;
}

void Executor::copy(void *dst, const void *src, std::size_t bytes) const
{
  copy_rows(dst, bytes, src, bytes, bytes, 1);
}

void Executor::copy_rows(void *dst, std::size_t dst_pitch, const void *src, std::size_t src_pitch,
                         std::size_t width, std::size_t height) const
{
  require(width <= dst_pitch && width <= src_pitch, "rows of ", width, " bytes do not fit pitches of ",
          dst_pitch, " and ", src_pitch);
  if (height > 1 && width == dst_pitch && width == src_pitch)
    copy(dst, src, width * height);
  else if (width > 0 && height > 0 && (dst != src || dst_pitch != src_pitch))
    state->backend->copy({dst, dst_pitch, src, src_pitch, width, height});
}

void Executor::fill_bytes(void *dst, unsigned char value, std::size_t bytes) const
{
  if (bytes > 0)
    state->backend->fill_bytes(dst, value, bytes);
}

void Executor::upload(void *dst, const void *src, std::size_t bytes) const
{
  require_not_recording(backend(), "upload");
  if (bytes > 0)
    state->backend->upload(*this, dst, src, bytes);
}

void Executor::download(void *dst, const void *src, std::size_t bytes) const
{
  require_not_recording(backend(), "wait");
  if (bytes > 0)
    state->backend->download(*this, dst, src, bytes);
}

const internal::LaunchResources &Executor::launch_resources() const
{
  return state->backend->resources;
}
std::unique_lock<std::recursive_mutex> Executor::lock() const
{
  return std::unique_lock(state->mutex);
}

void Executor::receive(void *value, std::size_t bytes, FunctionRef<void(std::uint64_t)> launch) const
{
  require_not_recording(backend(), "wait");
  const auto only_receiver = lock();
  const std::uint64_t ticket = ++state->last_ticket; // `launch` may itself receive values first
  launch(ticket);
  state->backend->wait_for_ticket(ticket);
  std::memcpy(value, launch_resources().mailbox->value, bytes);
}

int Executor::n_threads() const
{
  return state->backend->threads;
}
void Executor::enqueue(std::function<void()> task) const
{
  state->backend->enqueue(std::move(task));
}
internal::Backend &Executor::backend() const
{
  return *state->backend;
}
std::shared_ptr<WorkQueue> Executor::queue() const
{
  return state->queue;
}

const Executor &default_executor()
{
  // Never destroyed, so that static objects can use it until the process ends.
  static const auto *executor =
      new Executor(Executor::from_name(internal::environment("FELA_DEVICE", "auto")));
  return *executor;
}

void require_same_executor(const Executor &a, const Executor &b)
{
  if (a != b)
    throw InvalidInput(concatenate(
        "the objects of one operation must share their executor, but two different ones meet here: ",
        a.name(), " and ", b.name()));
}
} // namespace fela
