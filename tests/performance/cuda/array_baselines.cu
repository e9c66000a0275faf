#include "performance/array_baselines.h"

#include <fela/array/mirrored_array.h>
#include <fela/base/cuda/check.h>

#include <cub/device/device_reduce.cuh>

namespace fela::benchmark
{
template <typename Number>
std::optional<Baseline> time_cub(Reduction reduction, bool with_index, const DeviceVector<Number> &values)
{
  const Executor &executor = values.executor();
  if (!executor.is_cuda())
    return {};

  struct Result
  {
    Number value;
    std::int64_t index;
  };
  MirroredArray<Result> result(1, executor);
  Result *target = result.device_view().data();
  Buffer<std::byte> workspace(1 << 20, executor);
  std::size_t bytes = workspace.bytes();
  const int n = static_cast<int>(values.size());
  const cudaStream_t stream = executor.stream();
  using cub::DeviceReduce;
  const auto queue = [&] {
    if (with_index)
      return DeviceReduce::ArgMax(workspace.data(), bytes, values.data(), &target->value, &target->index, n,
                                  stream);
    if (reduction == Reduction::max)
      return DeviceReduce::Max(workspace.data(), bytes, values.data(), &target->value, n, stream);
    return DeviceReduce::Sum(workspace.data(), bytes, values.data(), &target->value, n, stream);
  };
  return Baseline{"CUB", time_repeated(executor, [&] {
                    check_cuda(queue(), "reduce with CUB");
                    executor.copy(result.host_view().data(), target, sizeof(Result));
                    executor.synchronize();
                  })};
}

template std::optional<Baseline> time_cub(Reduction, bool, const DeviceVector<float> &);
template std::optional<Baseline> time_cub(Reduction, bool, const DeviceVector<double> &);

std::optional<Baseline> time_cuda_malloc(const Executor &executor, std::size_t bytes, bool pinned)
{
  if (!executor.is_cuda())
    return {};
  return Baseline{pinned ? "cudaMallocHost" : "cudaMalloc", time_repeated(executor, [&] {
                    void *pointer = nullptr;
                    check_cuda(pinned ? cudaMallocHost(&pointer, bytes) : cudaMalloc(&pointer, bytes),
                               "allocate");
                    check_cuda(pinned ? cudaFreeHost(pointer) : cudaFree(pointer), "free");
                  })};
}
} // namespace fela::benchmark
