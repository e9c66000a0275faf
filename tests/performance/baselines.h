#pragma once

#include "performance/problems.h"

#include <functional>
#include <optional>
#include <string>

/// The same work done by NVIDIA's libraries. Each is empty unless the executor is a GPU's.
namespace fela::benchmark
{
struct Baseline
{
  std::string name;
  double seconds;
};

/// y = A x by the faster of cuSPARSE's two CSR algorithms, after its preprocessing.
std::optional<Baseline> time_cusparse_product(const CUDAWrappers::SparseMatrix<double> &A,
                                              DeviceVector<double> &y, const DeviceVector<double> &x);

/// `operation` is "dot", "l1_norm", "l2_norm" or "add_and_dot", with the result on the host.
template <typename Number>
std::optional<Baseline> time_cublas(const std::string &operation, DeviceVector<Number> &u,
                                    const DeviceVector<Number> &v, const DeviceVector<Number> &w);

/// One cudaMemcpy between ordinary memory and the device.
std::optional<Baseline> time_cuda_memcpy(const Executor &executor, void *dst, const void *src,
                                         std::size_t bytes);

/// The time that the copy bandwidth needs for some bytes.
inline Baseline bandwidth_floor(const Executor &executor, double bytes)
{
  return {"bytes / copy bandwidth", bytes / copy_bandwidth(executor)};
}

inline Row compare(const std::string &name, double seconds, const Baseline &baseline,
                   std::map<std::string, double> details = {})
{
  return {name, seconds, baseline.name, baseline.seconds, std::move(details)};
}

#ifndef FELA_WITH_CUDA
inline std::optional<Baseline> time_cusparse_product(const CUDAWrappers::SparseMatrix<double> &,
                                                     DeviceVector<double> &, const DeviceVector<double> &)
{
  return {};
}

template <typename Number>
std::optional<Baseline> time_cublas(const std::string &, DeviceVector<Number> &, const DeviceVector<Number> &,
                                    const DeviceVector<Number> &)
{
  return {};
}

inline std::optional<Baseline> time_cuda_memcpy(const Executor &, void *, const void *, std::size_t)
{
  return {};
}
#endif
} // namespace fela::benchmark
