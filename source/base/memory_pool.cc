#include "base/environment.h"

#include <fela/base/exceptions.h>
#include <fela/base/memory_pool.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <new>
#include <vector>

namespace fela
{
namespace
{
/// At least sixteen sizes for each power of two: similar requests share blocks, and at most 6% or 1 MiB is
/// wasted.
std::size_t size_class(std::size_t bytes)
{
  if (memory_debugging() || bytes > std::numeric_limits<std::size_t>::max() / 2)
    return bytes;
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(bytes) / 16, 512, 1 << 20);
  return (bytes + step - 1) / step * step;
}
} // namespace

bool memory_debugging()
{
  static const bool enabled = internal::environment("FELA_MEM_DEBUG", "0") != "0";
  return enabled;
}

MemoryPool::MemoryPool(std::shared_ptr<Allocator> source_allocator, Limits initial_limits,
                       std::string memory_description)
    : allocator(std::move(source_allocator)), description(std::move(memory_description)),
      current_limits(initial_limits)
{}

MemoryPool::~MemoryPool()
{
  garbage_collect();
}

void *MemoryPool::allocate(std::size_t bytes, const WorkQueue *user)
{
  if (bytes == 0)
    return nullptr;
  const std::size_t rounded = size_class(bytes);
  void *pointer = take_from_cache(rounded, user);
  if (pointer == nullptr)
    pointer = take_from_allocator(rounded);
  if (pointer == nullptr)
  {
    garbage_collect();
    pointer = take_from_allocator(bytes); // without the rounding, it may just fit
  }
  if (pointer == nullptr)
    throw OutOfMemory(concatenate("cannot allocate ", bytes, " bytes of ", description, "; Fela holds ",
                                  statistics().bytes_in_use, " bytes of it"));
  return pointer;
}

void *MemoryPool::take_from_cache(std::size_t bytes, const WorkQueue *user)
{
  // A queue that ends gives its own blocks back, so no reference to one may be dropped under the lock.
  std::vector<std::shared_ptr<WorkQueue>> other_queues;
  IdleList taken;
  {
    const std::scoped_lock lock(mutex);
    const auto [first, last] = idle_by_size.equal_range(bytes);
    if (first == last)
      return nullptr;
    // The newest block that needs no waiting is likeliest to be in a cache; else the oldest waits least.
    auto choice = last;
    const auto is_ready = [&](const IdleBlock &block) {
      auto last_user = block.last_user.lock();
      if (last_user == nullptr || last_user.get() == user)
        return true;
      other_queues.push_back(std::move(last_user));
      return false;
    };
    do
      --choice;
    while (choice != first && !is_ready(*choice->second));
    mark_in_use(choice->second->pointer, bytes);
    move_out_of_cache(choice->second, taken);
    ++counters.hits;
  }
  if (const auto last_user = taken.front().last_user.lock(); last_user && last_user.get() != user)
    last_user->drain();
  return taken.front().pointer;
}

void *MemoryPool::take_from_allocator(std::size_t bytes)
{
  void *pointer = nullptr;
  try
  {
    pointer = allocator->allocate(bytes);
    if (pointer != nullptr)
    {
      const std::scoped_lock lock(mutex);
      mark_in_use(pointer, bytes);
      ++counters.misses;
    }
    return pointer;
  }
  catch (const std::bad_alloc &)
  {
    if (pointer != nullptr)
      allocator->deallocate(pointer, bytes);
    return nullptr;
  }
}

void MemoryPool::mark_in_use(void *pointer, std::size_t bytes)
{
  in_use.emplace(pointer, bytes);
  counters.bytes_in_use += bytes;
  counters.buffers_in_use += 1;
  counters.peak_bytes_in_use = std::max(counters.peak_bytes_in_use, counters.bytes_in_use);
}

void MemoryPool::move_out_of_cache(IdleList::iterator block, IdleList &destination) noexcept
{
  counters.cached_bytes -= block->bytes;
  counters.cached_buffers -= 1;
  idle_by_size.erase(block->index_entry);
  destination.splice(destination.end(), idle, block);
}

bool MemoryPool::deallocate(void *pointer, const std::shared_ptr<WorkQueue> &last_user) noexcept
{
  if (pointer == nullptr)
    return true;
  std::unique_lock lock(mutex);
  const auto found = in_use.find(pointer);
  if (found == in_use.end())
    return false;
  const std::size_t bytes = found->second;
  in_use.erase(found);
  counters.bytes_in_use -= bytes;
  counters.buffers_in_use -= 1;

  // A block that exceeds the limit by itself goes first, so that it does not push out all others.
  const Limits bounds = memory_debugging() ? Limits{0, 0} : current_limits;
  try
  {
    IdleList block{{pointer, bytes, last_user, {}}};
    block.front().index_entry = idle_by_size.emplace(bytes, block.begin());
    idle.splice(bytes > bounds.cached_bytes ? idle.begin() : idle.end(), block);
  }
  catch (const std::bad_alloc &)
  {
    // Without the memory to keep a record of the block, it is not kept.
    lock.unlock();
    if (last_user)
      last_user->drain();
    allocator->deallocate(pointer, bytes);
    return true;
  }
  counters.cached_bytes += bytes;
  counters.cached_buffers += 1;
  lock.unlock();
  shrink_to(bounds);
  return true;
}

void MemoryPool::shrink_to(Limits bounds) noexcept
{
  IdleList surplus;
  {
    const std::scoped_lock lock(mutex);
    while (counters.cached_bytes > bounds.cached_bytes || counters.cached_buffers > bounds.cached_buffers)
      move_out_of_cache(idle.begin(), surplus);
  }
  for (const IdleBlock &block : surplus)
  {
    if (const auto last_user = block.last_user.lock())
      last_user->drain();
    allocator->deallocate(block.pointer, block.bytes);
  }
}

void MemoryPool::garbage_collect() noexcept
{
  shrink_to({0, 0});
}

MemoryPool::Limits MemoryPool::limits() const
{
  const std::scoped_lock lock(mutex);
  return current_limits;
}

void MemoryPool::set_limits(Limits new_limits)
{
  {
    const std::scoped_lock lock(mutex);
    current_limits = new_limits;
  }
  shrink_to(new_limits);
}

MemoryPool::Statistics MemoryPool::statistics() const
{
  const std::scoped_lock lock(mutex);
  return counters;
}

void MemoryPool::reset_peak()
{
  const std::scoped_lock lock(mutex);
  counters.peak_bytes_in_use = counters.bytes_in_use;
}
} // namespace fela
