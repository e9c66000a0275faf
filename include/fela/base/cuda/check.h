#pragma once

#include <fela/base/exceptions.h>

#include <cuda_runtime_api.h>

namespace fela
{
/// Throws DeviceError, or OutOfMemory, unless a CUDA call succeeded. `action` ends the sentence "cannot ...".
inline void check_cuda(cudaError_t status, const char *action)
{
  if (status == cudaSuccess) [[likely]]
    return;
  cudaGetLastError(); // or the caller's next check would report this error again
  const std::string text = concatenate("cannot ", action, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation)
    throw OutOfMemory(text);
  throw DeviceError(text);
}

namespace internal
{
/// Whether this process has a primary context on a GPU.
bool has_context(int device) noexcept;
} // namespace internal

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
} // namespace fela
