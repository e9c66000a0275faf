#pragma once

#include <fela/base/exceptions.h>

#include <cuda_runtime_api.h>

namespace fela
{
namespace internal
{
[[noreturn]] inline void throw_device_failure(const char *action, const std::string &cause, bool lacks_memory)
{
  const std::string text = concatenate("cannot ", action, ": ", cause);
  if (lacks_memory)
    throw OutOfMemory(text);
  throw DeviceError(text);
}

/// Whether this process has a primary context on a GPU.
bool has_context(int device) noexcept;
} // namespace internal

/// Throws DeviceError, or OutOfMemory, unless a CUDA call succeeded. `action` ends the sentence "cannot ...".
inline void check_cuda(cudaError_t status, const char *action)
{
  if (status == cudaSuccess) [[likely]]
    return;
  cudaGetLastError(); // or the caller's next check would report this error again
  internal::throw_device_failure(action, cudaGetErrorString(status), status == cudaErrorMemoryAllocation);
}

/// Makes a device current, and restores the caller's afterwards unless nothing has used that: selecting a GPU
/// makes a context on it, and every rank on a node would make one on GPU 0.
class DeviceScope
{
public:
  explicit DeviceScope(int device) : wanted(device)
  {
    check_cuda(cudaGetDevice(&earlier), "find the current GPU");
    if (earlier != wanted)
      check_cuda(cudaSetDevice(wanted), "select the GPU");
  }

  ~DeviceScope()
  {
    if (earlier != wanted && internal::has_context(earlier))
      cudaSetDevice(earlier);
  }

  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;

private:
  int wanted;
  int earlier = 0;
};

namespace internal
{
/// For destructors: calls `work` with a device current, and ignores CUDA's errors. A kernel's failure stays
/// with the context for the next call to report, and after the runtime has shut down nothing is left to do.
template <typename Work>
void clean_up_on(int device, const Work &work) noexcept
{
  try
  {
    const DeviceScope scope(device);
    work();
  }
  catch (const std::exception &)
  {
    return;
  }
}
} // namespace internal
} // namespace fela
