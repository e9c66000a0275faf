#pragma once

#include <cstddef>

/// This test program replaces operator new, which is why it is a program of its own.
namespace fela::test
{
/// Counts requests for memory, and refuses some.
struct Shortage
{
  std::size_t first_refused = 0;
  std::size_t n_refused = 0;
  std::size_t n_requests = 0;

  bool refuses()
  {
    const std::size_t request = n_requests++;
    return request >= first_refused && request - first_refused < n_refused;
  }

  bool has_begun() const { return n_refused > 0 && n_requests > first_refused; }
};

/// What operator new asks on the calling thread.
Shortage &heap_shortage();

/// What operator new has handed out on all threads, less what has come back.
std::ptrdiff_t n_heap_blocks();

/// False where a sanitizer insists on its own operator new.
bool is_heap_watched();
} // namespace fela::test
