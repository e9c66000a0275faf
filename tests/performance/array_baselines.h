#pragma once

#include "performance/baselines.h"

#include <fela/array/reduce.h>

namespace fela::benchmark
{
#ifdef FELA_WITH_CUDA
/// The sum, the maximum or the maximum with its index by CUB, with the result on the host.
template <typename Number>
std::optional<Baseline> time_cub(Reduction reduction, bool with_index, const DeviceVector<Number> &values);

/// One allocation and its release by CUDA, on the device or pinned.
std::optional<Baseline> time_cuda_malloc(const Executor &executor, std::size_t bytes, bool pinned);
#else
template <typename Number>
std::optional<Baseline> time_cub(Reduction, bool, const DeviceVector<Number> &)
{
  return {};
}

inline std::optional<Baseline> time_cuda_malloc(const Executor &, std::size_t, bool)
{
  return {};
}
#endif
} // namespace fela::benchmark
