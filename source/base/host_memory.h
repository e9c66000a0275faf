#pragma once

#include <fela/base/memory_pool.h>

#include <cstddef>
#include <memory>

namespace fela::internal
{
std::size_t total_host_memory();
std::size_t available_host_memory();

std::shared_ptr<MemoryPool> host_memory_pool();

/// Memory that, like a GPU's, crashes the program when it is touched outside a GuardedAccess.
std::shared_ptr<MemoryPool> guarded_memory_pool();

/// Opens all guarded memory for as long as any such object lives.
class GuardedAccess
{
public:
  GuardedAccess();
  ~GuardedAccess();
  GuardedAccess(const GuardedAccess &) = delete;
  GuardedAccess &operator=(const GuardedAccess &) = delete;
};
} // namespace fela::internal
