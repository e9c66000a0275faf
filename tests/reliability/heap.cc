#include "reliability/heap.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace
{
std::atomic<std::ptrdiff_t> n_blocks = 0;

void *take(std::size_t bytes) noexcept
{
  if (fela::test::heap_shortage().refuses())
    return nullptr;
  void *block = std::malloc(std::max<std::size_t>(bytes, 1));
  n_blocks.fetch_add(block != nullptr, std::memory_order_relaxed);
  return block;
}

void give_back(void *block) noexcept
{
  n_blocks.fetch_sub(block != nullptr, std::memory_order_relaxed);
  std::free(block);
}
} // namespace

fela::test::Shortage &fela::test::heap_shortage()
{
  thread_local Shortage shortage;
  return shortage;
}

std::ptrdiff_t fela::test::n_heap_blocks()
{
  return n_blocks;
}

bool fela::test::is_heap_watched()
{
  return n_blocks > 0;
}

// Weak, because clang links a sanitizer's own into the program.
[[gnu::weak]] void *operator new(std::size_t bytes)
{
  void *block = take(bytes);
  return block != nullptr ? block : throw std::bad_alloc();
}

// The standard library builds the other forms on the plain ones, but a sanitizer has its own of each.
// clang-format off
[[gnu::weak]] void *operator new[](std::size_t bytes) { return operator new(bytes); }
[[gnu::weak]] void *operator new(std::size_t bytes, const std::nothrow_t &) noexcept { return take(bytes); }
[[gnu::weak]] void *operator new[](std::size_t bytes, const std::nothrow_t &) noexcept { return take(bytes); }
[[gnu::weak]] void operator delete(void *block) noexcept { give_back(block); }
[[gnu::weak]] void operator delete[](void *block) noexcept { give_back(block); }
[[gnu::weak]] void operator delete(void *block, std::size_t) noexcept { give_back(block); }
[[gnu::weak]] void operator delete[](void *block, std::size_t) noexcept { give_back(block); }
// clang-format on
