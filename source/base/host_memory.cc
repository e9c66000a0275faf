#include "base/host_memory.h"

#include "base/backend.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

// The pools below are never destroyed, so that a static vector can outlive any of them.

namespace fela::internal
{
namespace
{
class HostAllocator : public Allocator
{
public:
  void *allocate(std::size_t bytes) override
  {
    // Huge pages make the first touch of a large block several times faster.
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const bool is_large = bytes >= 2 * huge_page;
    void *pointer = nullptr;
    // Linux grants more than it has, and kills the process that touches it.
    if (bytes > total_host_memory() || held + bytes > memory_and_swap() ||
        posix_memalign(&pointer, is_large ? huge_page : 256, bytes) != 0)
      return nullptr;
    held += bytes;
    if (is_large)
      madvise(pointer, bytes, MADV_HUGEPAGE);
    return pointer;
  }

  void deallocate(void *pointer, std::size_t bytes) noexcept override
  {
    std::free(pointer);
    held -= bytes;
  }

private:
  static std::size_t memory_and_swap()
  {
    static const std::size_t bytes = [] {
      struct sysinfo machine = {};
      sysinfo(&machine);
      return total_host_memory() + machine.totalswap * machine.mem_unit;
    }();
    return bytes;
  }

  std::atomic<std::size_t> held = 0;
};

class GuardedAllocator : public Allocator
{
public:
  void *allocate(std::size_t bytes) override
  {
    if (bytes > total_host_memory())
      return nullptr;
    const std::scoped_lock lock(mutex);
    // The record comes first: if there is no memory for it, nothing needs undoing.
    auto record = blocks.extract(blocks.emplace(nullptr, bytes).first);
    void *pointer = mmap(nullptr, bytes, protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pointer == MAP_FAILED)
      return nullptr;
    record.key() = pointer;
    blocks.insert(std::move(record));
    return pointer;
  }

  void deallocate(void *pointer, std::size_t bytes) noexcept override
  {
    const std::scoped_lock lock(mutex);
    blocks.erase(pointer);
    munmap(pointer, bytes);
  }

  void count_visitors(int change)
  {
    const std::scoped_lock lock(mutex);
    const int earlier = protection();
    visitors += change;
    if (protection() != earlier)
      for (const auto &[pointer, bytes] : blocks)
        mprotect(pointer, bytes, protection());
  }

private:
  int protection() const { return visitors > 0 ? PROT_READ | PROT_WRITE : PROT_NONE; }

  std::mutex mutex;
  std::map<void *, std::size_t> blocks;
  int visitors = 0;
};

/// Fills fresh host memory with NaN. Executors do that for their own memory, in queue order.
class PoisoningAllocator : public Allocator
{
public:
  explicit PoisoningAllocator(std::shared_ptr<Allocator> allocator) : source(std::move(allocator)) {}

  void *allocate(std::size_t bytes) override
  {
    void *pointer = source->allocate(bytes);
    return pointer != nullptr && memory_debugging() ? std::memset(pointer, 0xff, bytes) : pointer;
  }

  void deallocate(void *pointer, std::size_t bytes) noexcept override { source->deallocate(pointer, bytes); }

private:
  std::shared_ptr<Allocator> source;
};

const std::shared_ptr<GuardedAllocator> &guarded_allocator()
{
  static const auto *allocator = new std::shared_ptr(std::make_shared<GuardedAllocator>());
  return *allocator;
}

std::shared_ptr<MemoryPool> *immortal_pool(std::shared_ptr<Allocator> allocator, const char *description)
{
  return new std::shared_ptr(
      std::make_shared<MemoryPool>(std::move(allocator), default_limits(total_host_memory()), description));
}
} // namespace

std::size_t total_host_memory()
{
  static const std::size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

std::size_t available_host_memory()
{
  // Unlike sysconf's free pages, this counts the file cache, which the kernel gives up on demand.
  std::ifstream facts("/proc/meminfo");
  std::size_t kilobytes = 0;
  for (std::string word; facts >> word;)
    if (word == "MemAvailable:" && facts >> kilobytes)
      return kilobytes * 1024;
  return total_host_memory();
}

std::shared_ptr<MemoryPool> host_memory_pool()
{
  static const auto *pool = immortal_pool(std::make_shared<HostAllocator>(), "host memory");
  return *pool;
}

std::shared_ptr<MemoryPool> guarded_memory_pool()
{
  static const auto *pool = immortal_pool(guarded_allocator(), "host memory");
  return *pool;
}

GuardedAccess::GuardedAccess()
{
  guarded_allocator()->count_visitors(1);
}

GuardedAccess::~GuardedAccess()
{
  guarded_allocator()->count_visitors(-1);
}
} // namespace fela::internal

fela::MemoryPool &fela::pinned_memory_pool()
{
  using namespace internal;
  static const auto *pool =
      immortal_pool(std::make_shared<PoisoningAllocator>(
                        n_cuda_devices() > 0 ? make_pinned_allocator() : std::make_shared<HostAllocator>()),
                    "pinned memory");
  return **pool;
}
