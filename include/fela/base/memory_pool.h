#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace fela
{
/// Where a pool gets its memory. Implement it to put Fela on your own allocator.
class Allocator
{
public:
  virtual ~Allocator() = default;

  /// Returns memory aligned to 256 bytes. When there is none, returns null or throws std::bad_alloc.
  virtual void *allocate(std::size_t bytes) = 0;

  /// No queued work uses the memory any more when this is called.
  virtual void deallocate(void *pointer, std::size_t bytes) noexcept = 0;
};

/// Work that runs later than the call which asked for it, and may still use memory that was given back.
class WorkQueue
{
public:
  virtual ~WorkQueue() = default;

  /// Waits for everything queued so far, and leaves its errors for the queue's owner to find.
  virtual void drain() noexcept = 0;
};

/// A thread-safe cache of memory blocks. It grows on demand and never refuses a request because of a limit.
class MemoryPool
{
public:
  /// Bounds on idle memory. Past either, the blocks that have been idle longest are freed.
  struct Limits
  {
    std::size_t cached_bytes;
    std::size_t cached_buffers;
  };

  struct Statistics
  {
    std::size_t bytes_in_use = 0;
    std::size_t buffers_in_use = 0;
    std::size_t peak_bytes_in_use = 0;
    std::size_t cached_bytes = 0;
    std::size_t cached_buffers = 0;
    std::size_t hits = 0;   ///< Requests served from the cache.
    std::size_t misses = 0; ///< Requests served by the allocator.
  };

  /// The description names the memory in error messages, as in "pinned memory".
  MemoryPool(std::shared_ptr<Allocator> allocator, Limits limits, std::string description);
  ~MemoryPool();
  MemoryPool(const MemoryPool &) = delete;
  MemoryPool &operator=(const MemoryPool &) = delete;

  /// Returns a block for use in the given queue, or at once if there is none; null for zero bytes.
  /// When memory runs out it releases the cache and tries again, and only then throws OutOfMemory.
  void *allocate(std::size_t bytes, const WorkQueue *user = nullptr);

  /// Takes a block back. Work in `last_user` may still use it: any other user first waits for that queue.
  /// Returns false, and does nothing, for a pointer that is not in use in this pool.
  bool deallocate(void *pointer, const std::shared_ptr<WorkQueue> &last_user = nullptr) noexcept;

  /// Frees every idle block.
  void garbage_collect() noexcept;

  Limits limits() const;
  void set_limits(Limits limits);

  Statistics statistics() const;

  /// Starts a new measurement of `peak_bytes_in_use`.
  void reset_peak();

private:
  struct IdleBlock;
  using IdleList = std::list<IdleBlock>;
  using SizeIndex = std::multimap<std::size_t, IdleList::iterator>;
  struct IdleBlock
  {
    void *pointer;
    std::size_t bytes;
    std::weak_ptr<WorkQueue> last_user;
    SizeIndex::iterator index_entry;
  };

  void *take_from_cache(std::size_t bytes, const WorkQueue *user);
  void *take_from_allocator(std::size_t bytes);
  void mark_in_use(void *pointer, std::size_t bytes);
  void move_out_of_cache(IdleList::iterator block, IdleList &destination) noexcept;
  void shrink_to(Limits bounds) noexcept;

  const std::shared_ptr<Allocator> allocator;
  const std::string description;

  mutable std::mutex mutex;
  Limits current_limits;
  Statistics counters;
  std::unordered_map<void *, std::size_t> in_use;
  IdleList idle; // oldest first
  SizeIndex idle_by_size;
};

/// Page-locked host memory, one pool for the process whichever device is active. Without a GPU it is ordinary
/// memory. Wait for any copy that uses a block before giving it back, or name the copy's queue.
MemoryPool &pinned_memory_pool();

/// Whether FELA_MEM_DEBUG is set: pools then cache nothing, and fresh memory is filled with NaN.
bool memory_debugging();
} // namespace fela
