#include "support/checks.h"
#include "support/matrices.h"

#include <fela/lac/cuda/cusparse_matrix.h>

namespace fela::test
{
namespace
{
class VendorLibraries : public testing::Test
{
  void SetUp() override
  {
    if (!default_executor().is_cuda())
      GTEST_SKIP() << "these need a GPU";
  }
};

TEST(Handle, RefusesAHostExecutor)
{
  FELA_EXPECT_REFUSAL(const Utilities::CUDA::Handle handle(Executor::host()), "cannot start cuBLAS on host");
}

TEST_F(VendorLibraries, CublasSeesQueuedWork)
{
  const Utilities::CUDA::Handle handle;
  constexpr int n = 1 << 22;
  DeviceVector<double> v(n);
  v = 2;
  double sum = 0;
  check_cuda(cublasDasum(handle.cublas_handle, n, v.data(), 1, &sum), "sum a vector");
  EXPECT_EQ(sum, 2 * n);
}

TEST_F(VendorLibraries, CusparseMultipliesAMatrixThatHasGone)
{
  const Utilities::CUDA::Handle handle;
  const HostMatrix host = random_matrix(70, std::vector<std::size_t>(50, 6));
  const auto A = CUDAWrappers::get_cusparse_matrix(host.on_device());
  const Values host_x = random_values(70);
  DeviceVector<double> x = to_device(host_x), y(50);

  const auto describe = [](DeviceVector<double> &v) {
    cusparseDnVecDescr_t descriptor = nullptr;
    check_cuda(cusparseCreateDnVec(&descriptor, v.size(), v.data(), CUDA_R_64F), "describe a vector");
    return internal::Owner<cusparseDnVecDescr_t, cusparseDestroyDnVec>(descriptor);
  };
  const auto src = describe(x), dst = describe(y);
  const double one = 1, zero = 0;
  const auto call = [&](auto function, auto *workspace) {
    check_cuda(function(handle.cusparse_handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, A.descriptor,
                        src.get(), &zero, dst.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, workspace),
               "multiply");
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  Buffer<char> workspace(bytes);
  call(cusparseSpMV, workspace.data());
  EXPECT_LE(distance(y, host * host_x), 1e-14);
}
} // namespace
} // namespace fela::test
