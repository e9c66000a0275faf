#pragma once

#include <fela/base/memory_pool.h>

#include <memory>
#include <string>

namespace fela::internal
{
/// A GPU that has been found able to run this build's kernels.
struct Device
{
  int number;
  std::string name;
  int multiprocessors;
  std::size_t total_memory;
  bool uses_host_page_tables; ///< Then it reaches ordinary host memory, as a Grace Hopper does.
  std::shared_ptr<MemoryPool> pool;
};

/// Throws DeviceError, saying why, if there is no such device or it cannot be used.
const Device &usable_device(int number);
} // namespace fela::internal
