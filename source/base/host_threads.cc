#include <fela/base/host_schedule.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <vector>

namespace fela::internal
{
void for_each_chunk(int threads, std::size_t n_chunks, FunctionRef<void(std::size_t)> work)
{
  if (threads == 1 || n_chunks <= 1)
  {
    for (std::size_t chunk = 0; chunk < n_chunks; ++chunk)
      work(chunk);
    return;
  }

  // An exception must not leave an OpenMP region. Keeping the earliest chunk's makes the error repeatable.
  std::mutex mutex;
  std::exception_ptr error;
  std::size_t failed_chunk = n_chunks;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (std::size_t chunk = 0; chunk < n_chunks; ++chunk)
    try
    {
      work(chunk);
    }
    catch (...)
    {
      const std::scoped_lock lock(mutex);
      if (chunk < failed_chunk)
      {
        failed_chunk = chunk;
        error = std::current_exception();
      }
    }
  if (error)
    std::rethrow_exception(error);
}

bool has_wide_registers()
{
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
#else
  return true;
#endif
}

std::byte *thread_scratch(std::size_t bytes)
{
  thread_local std::vector<std::byte> scratch;
  if (scratch.size() < bytes)
    scratch.resize(bytes);
  if (memory_debugging())
    std::fill_n(scratch.begin(), bytes, std::byte{0xff});
  return scratch.data();
}
} // namespace fela::internal
