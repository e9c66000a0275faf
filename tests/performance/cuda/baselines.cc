#include "performance/baselines.h"

#include "performance/cuda/vendor.h"

#include <algorithm>

namespace fela::benchmark
{
std::optional<Baseline> time_cusparse_product(const CUDAWrappers::SparseMatrix<double> &A,
                                              DeviceVector<double> &y, const DeviceVector<double> &x)
{
  if (!A.executor().is_cuda())
    return {};
  const auto time = [&](cusparseSpMVAlg_t algorithm) {
    const CusparseProduct product(A, algorithm);
    return time_repeated(A.executor(), [&] { product.vmult(y, x); });
  };
  return Baseline{"cuSPARSE CSR", std::min(time(CUSPARSE_SPMV_CSR_ALG1), time(CUSPARSE_SPMV_CSR_ALG2))};
}

template <typename Number>
std::optional<Baseline> time_cublas(const std::string &operation, DeviceVector<Number> &u,
                                    const DeviceVector<Number> &v, const DeviceVector<Number> &w)
{
  if (!u.executor().is_cuda())
    return {};
  const auto call = [&](auto for_float, auto for_double, auto... arguments) {
    check_cuda(std::get<std::is_same_v<Number, double>>(std::pair(for_float, for_double))(
                   vendor_handles().cublas_handle, static_cast<int>(u.size()), arguments...),
               "call cuBLAS");
  };
  Number result = 0;
  const Number a = 1e-9;
  const auto dot = [&] { call(cublasSdot, cublasDdot, u.data(), 1, w.data(), 1, &result); };
  const std::map<std::string, std::function<void()>> operations{
      {"dot", dot},
      {"l1_norm", [&] { call(cublasSasum, cublasDasum, u.data(), 1, &result); }},
      {"l2_norm", [&] { call(cublasSnrm2, cublasDnrm2, u.data(), 1, &result); }},
      {"add_and_dot", [&] {
         call(cublasSaxpy, cublasDaxpy, &a, v.data(), 1, u.data(), 1);
         dot();
       }}};
  return Baseline{"cuBLAS", time_repeated(u.executor(), operations.at(operation))};
}

template std::optional<Baseline> time_cublas(const std::string &, DeviceVector<float> &,
                                             const DeviceVector<float> &, const DeviceVector<float> &);
template std::optional<Baseline> time_cublas(const std::string &, DeviceVector<double> &,
                                             const DeviceVector<double> &, const DeviceVector<double> &);

std::optional<Baseline> time_cuda_memcpy(const Executor &executor, void *dst, const void *src,
                                         std::size_t bytes)
{
  if (!executor.is_cuda())
    return {};
  return Baseline{"cudaMemcpy", time_best(executor, [&] {
                    check_cuda(cudaMemcpy(dst, src, bytes, cudaMemcpyDefault), "copy");
                  })};
}
} // namespace fela::benchmark
