#include "solvers/direct/factors.h"

#include <fela/base/cuda/handle.h>
#include <fela/lac/rows.h>

#include <cstdint>
#include <vector>

namespace fela::internal
{
namespace
{
struct WriteColumnMajor
{
  CsrView<double> A;
  std::int64_t n;
  double *dense;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = A.begin(row) + team.rank, end = A.end(row); k < end; k += team.size)
      dense[A.columns[k] * n + row] = A.values[k];
  }
};

class CusolverFactors : public Factors
{
public:
  CusolverFactors(const CsrMatrix<double> &A, bool cholesky)
      : executor(A.executor()), handle(create_cusolver_handle(executor)), is_cholesky(cholesky),
        n(static_cast<std::int64_t>(A.pattern->n_rows)), dense(Buffer<double>::zeros(n * n, executor)),
        pivots(n, executor), info(1, executor)
  {
    cusolverDnParams_t defaults = nullptr;
    check_cuda(cusolverDnCreateParams(&defaults), "start cuSOLVER");
    parameters.reset(defaults);
    for_each_row(*A.pattern, WriteColumnMajor{A.view(), n, dense.data()});
  }

  /// Returns whether every pivot was usable.
  bool factorise()
  {
    std::size_t device_bytes = 0, host_bytes = 0;
    if (is_cholesky)
      call(cusolverDnXpotrf_bufferSize, lower, n, type, dense.data(), n, type, &device_bytes, &host_bytes);
    else
      call(cusolverDnXgetrf_bufferSize, n, n, type, dense.data(), n, type, &device_bytes, &host_bytes);

    Buffer<std::byte> device_work(device_bytes, executor);
    std::vector<std::byte> host_work(host_bytes);
    if (is_cholesky)
      call(cusolverDnXpotrf, lower, n, type, dense.data(), n, type, device_work.data(), device_bytes,
           host_work.data(), host_bytes, info.data());
    else
      call(cusolverDnXgetrf, n, n, type, dense.data(), n, pivots.data(), type, device_work.data(),
           device_bytes, host_work.data(), host_bytes, info.data());
    return info.read() == 0;
  }

  void solve(Buffer<double> &x) const override
  {
    if (is_cholesky)
      call(cusolverDnXpotrs, lower, n, 1, type, dense.data(), n, type, x.data(), n, info.data());
    else
      call(cusolverDnXgetrs, CUBLAS_OP_N, n, 1, type, dense.data(), n, pivots.data(), type, x.data(), n,
           info.data());
  }

private:
  static constexpr cudaDataType type = CUDA_R_64F;
  static constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) const
  {
    const auto lock = executor.lock();
    const DeviceScope scope(executor.device());
    check_cuda(function(handle.get(), parameters.get(), arguments...), "solve a dense system");
  }

  Executor executor;
  Owner<cusolverDnHandle_t, cusolverDnDestroy> handle;
  Owner<cusolverDnParams_t, cusolverDnDestroyParams> parameters;
  bool is_cholesky;
  std::int64_t n;
  Buffer<double> dense;
  Buffer<std::int64_t> pivots;
  mutable Buffer<int> info;
};
} // namespace

std::unique_ptr<Factors> factorise_with_cusolver(const CsrMatrix<double> &A, bool is_cholesky)
{
  auto factors = std::make_unique<CusolverFactors>(A, is_cholesky);
  return factors->factorise() ? std::move(factors) : nullptr;
}
} // namespace fela::internal
