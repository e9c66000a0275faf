#pragma once

#include <fela/base/cuda/handle.h>
#include <fela/lac/cuda/cusparse_matrix.h>

#include <type_traits>

namespace fela::benchmark
{
/// The handles for the default executor.
inline const Utilities::CUDA::Handle &vendor_handles()
{
  static const Utilities::CUDA::Handle handles;
  return handles;
}

/// A cuSPARSE descriptor of a device vector.
inline auto describe_vector(const DeviceVector<double> &v)
{
  cusparseDnVecDescr_t descriptor = nullptr;
  check_cuda(cusparseCreateDnVec(&descriptor, v.size(), v.get_values(), CUDA_R_64F), "describe a vector");
  return internal::Owner<cusparseDnVecDescr_t, cusparseDestroyDnVec>(descriptor);
}

/// A matrix whose vmult is cuSPARSE's preprocessed CSR product.
class CusparseProduct
{
public:
  explicit CusparseProduct(const CUDAWrappers::SparseMatrix<double> &A,
                           cusparseSpMVAlg_t csr_algorithm = CUSPARSE_SPMV_CSR_ALG1)
      : matrix(A), algorithm(csr_algorithm), x(A.n(), A.executor()), y(A.m(), A.executor())
  {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    workspace = Buffer<std::byte>(bytes + 16, A.executor());
    call(cusparseSpMV_preprocess, workspace.data());
  }

  void vmult(DeviceVector<double> &dst, const DeviceVector<double> &src) const
  {
    check_cuda(cusparseDnVecSetValues(x_descriptor.get(), src.get_values()), "describe a vector");
    check_cuda(cusparseDnVecSetValues(y_descriptor.get(), dst.data()), "describe a vector");
    call(cusparseSpMV, workspace.data());
  }

private:
  template <typename Function, typename Last>
  void call(Function function, Last last) const
  {
    const double one = 1, zero = 0;
    check_cuda(function(vendor_handles().cusparse_handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                        matrix.descriptor, x_descriptor.get(), &zero, y_descriptor.get(), CUDA_R_64F,
                        algorithm, last),
               "multiply with cuSPARSE");
  }

  CUDAWrappers::CusparseMatrix<double> matrix;
  cusparseSpMVAlg_t algorithm;
  DeviceVector<double> x, y;
  decltype(describe_vector(x)) x_descriptor = describe_vector(x), y_descriptor = describe_vector(y);
  mutable Buffer<std::byte> workspace;
};
} // namespace fela::benchmark
