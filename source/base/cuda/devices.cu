#include "base/backend.h"
#include "base/cuda/devices.h"
#include "base/host_memory.h"

#include <fela/base/cuda/check.h>

#include <map>
#include <mutex>

namespace fela
{
namespace
{
__global__ void probe() {}

/// Null when memory has run out, so that the pool can release its cache and retry.
void *allocated_or_null(cudaError_t status, void *pointer)
{
  if (status == cudaErrorMemoryAllocation)
  {
    cudaGetLastError();
    return nullptr;
  }
  check_cuda(status, "allocate memory");
  return pointer;
}

// Freeing ignores errors: after a failed kernel or at the end of the process, the memory is gone anyway.

class DeviceAllocator : public Allocator
{
public:
  explicit DeviceAllocator(int number) : device(number) {}

  void *allocate(std::size_t bytes) override
  {
    const DeviceScope scope(device);
    void *pointer = nullptr;
    const cudaError_t status = cudaMalloc(&pointer, bytes);
    return allocated_or_null(status, pointer);
  }

  void deallocate(void *pointer, std::size_t) noexcept override
  {
    internal::clean_up_on(device, [pointer] { cudaFree(pointer); });
  }

private:
  int device;
};

class PinnedAllocator : public Allocator
{
public:
  void *allocate(std::size_t bytes) override
  {
    if (bytes > internal::total_host_memory())
      return nullptr;
    void *pointer = nullptr;
    const cudaError_t status = cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    return allocated_or_null(status, pointer);
  }

  void deallocate(void *pointer, std::size_t) noexcept override { cudaFreeHost(pointer); }
};

internal::Device open_device(int number)
{
  const int count = n_cuda_devices();
  if (count == 0)
    throw DeviceError("cannot use a GPU: there is no NVIDIA driver, or no device is visible");
  if (number < 0 || number >= count)
    throw DeviceError(concatenate("cannot use GPU ", number, ": the visible ones are 0 to ", count - 1));

  const DeviceScope scope(number);
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, number), "query the GPU");
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, probe),
             concatenate("run this build of Fela on the ", properties.name,
                         " (it needs CMAKE_CUDA_ARCHITECTURES=", properties.major, properties.minor, ')')
                 .c_str());
  return {number,
          properties.name,
          properties.multiProcessorCount,
          properties.totalGlobalMem,
          properties.pageableMemoryAccessUsesHostPageTables != 0,
          std::make_shared<MemoryPool>(std::make_shared<DeviceAllocator>(number),
                                       internal::default_limits(properties.totalGlobalMem),
                                       concatenate("memory on GPU ", number))};
}
} // namespace

int n_cuda_devices()
{
  // Without a driver, counting fails with the error that also means "driver too old".
  int driver_version = 0;
  check_cuda(cudaDriverGetVersion(&driver_version), "query the NVIDIA driver");
  if (driver_version == 0)
    return 0;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice)
  {
    cudaGetLastError();
    return 0;
  }
  check_cuda(status, "use the GPU (FELA_DEVICE=host runs without it)");
  return count;
}

const internal::Device &internal::usable_device(int number)
{
  static std::mutex mutex;
  static auto &devices = *new std::map<int, Device>; // never destroyed: static vectors may outlive it
  const std::scoped_lock lock(mutex);
  if (!devices.contains(number))
    devices.emplace(number, open_device(number));
  return devices.at(number);
}

std::shared_ptr<Allocator> internal::make_pinned_allocator()
{
  return std::make_shared<PinnedAllocator>();
}
} // namespace fela
