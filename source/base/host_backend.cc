#include "base/backend.h"
#include "base/host_memory.h"
#include "base/launcher.h"
#include "base/task_queue.h"

#include <fela/base/exceptions.h>

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace fela::internal
{
namespace
{
constexpr std::size_t piece_bytes = std::size_t{1} << 18;

/// Calls `work(row, first byte, bytes)` in parallel over pieces of a block of rows.
template <typename Work>
void for_each_piece(int threads, std::size_t width, std::size_t height, const Work &work)
{
  const std::size_t pieces_in_row = (width + piece_bytes - 1) / piece_bytes;
  for_each_chunk(width * height > piece_bytes ? threads : 1, pieces_in_row * height, [&](std::size_t piece) {
    const std::size_t first = piece % pieces_in_row * piece_bytes;
    work(piece / pieces_in_row, first, std::min(piece_bytes, width - first));
  });
}

class HostBackend : public Backend
{
public:
  HostBackend(Executor::Kind host_kind, int n_threads)
      : Backend(host_kind, n_threads > 0 ? n_threads : launcher::threads_among(omp_get_max_threads()))
  {
    require(n_threads >= 0, "an executor cannot have ", n_threads, " threads");
    resources.mailbox = &mailbox;
  }

  std::string name() const override
  {
    return concatenate(kind == Executor::Kind::host ? "host (" : "host-async (", threads,
                       threads == 1 ? " thread)" : " threads)");
  }

  std::size_t total_memory() const override { return total_host_memory(); }
  std::size_t free_memory() const override { return available_host_memory(); }
  std::shared_ptr<MemoryPool> shared_pool() const override { return host_memory_pool(); }

  void drain() noexcept override {}
  void synchronize() override {}
  void enqueue(std::function<void()> task) override { task(); }

  void copy(const RowCopy &rows) override
  {
    enqueue([rows, n_threads = threads] {
      for_each_piece(n_threads, rows.width, rows.height,
                     [&](std::size_t row, std::size_t first, std::size_t bytes) {
                       std::memcpy(static_cast<char *>(rows.dst) + row * rows.dst_pitch + first,
                                   static_cast<const char *>(rows.src) + row * rows.src_pitch + first, bytes);
                     });
    });
  }

  void fill_bytes(void *dst, unsigned char value, std::size_t n) override
  {
    enqueue([=, n_threads = threads] {
      for_each_piece(n_threads, n, 1, [&](std::size_t, std::size_t first, std::size_t bytes) {
        std::memset(static_cast<char *>(dst) + first, value, bytes);
      });
    });
  }

  void upload(const Executor &self, void *dst, const void *src, std::size_t bytes) override
  {
    download(self, dst, src, bytes);
  }

  void download(const Executor &, void *dst, const void *src, std::size_t bytes) override
  {
    copy({dst, bytes, src, bytes, bytes, 1});
    synchronize();
  }

  std::function<void()> record_loop(const Executor &, const int *, FunctionRef<void()>) override
  {
    return {};
  }

private:
  Mailbox mailbox{};
};

class AsyncHostBackend : public HostBackend
{
public:
  explicit AsyncHostBackend(int n_threads) : HostBackend(Executor::Kind::host_async, n_threads) {}

  std::shared_ptr<MemoryPool> shared_pool() const override
  {
    return memory_debugging() ? guarded_memory_pool() : host_memory_pool();
  }

  void drain() noexcept override { queue.drain(); }

  void synchronize() override
  {
    queue.drain();
    queue.rethrow_error();
  }

  void enqueue(std::function<void()> task) override
  {
    if (is_recording())
      recorded.push_back(std::move(task));
    else
      queue.push(std::move(task));
  }

  std::function<void()> record_loop(const Executor &, const int *keep_going,
                                    FunctionRef<void()> body) override
  {
    recorded.clear();
    call_while_recording(body);
    return [this, keep_going, turn = std::make_shared<const Tasks>(std::move(recorded))] {
      queue.push([keep_going, turn] {
        while (*keep_going != 0)
          for (const auto &task : *turn)
            task();
      });
    };
  }

private:
  using Tasks = std::vector<std::function<void()>>;
  Tasks recorded;
  TaskQueue queue{memory_debugging()};
};
} // namespace

std::shared_ptr<Backend> make_host_backend(int threads)
{
  return std::make_shared<HostBackend>(Executor::Kind::host, threads);
}

std::shared_ptr<Backend> make_async_host_backend(int threads)
{
  return std::make_shared<AsyncHostBackend>(threads);
}
} // namespace fela::internal
