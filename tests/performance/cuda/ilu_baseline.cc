// cuSPARSE's incomplete factorisations are deprecated, and have no successor to compare with.
#define DISABLE_CUSPARSE_DEPRECATED

#include "performance/ilu_baseline.h"

#include "performance/cuda/vendor.h"

#include <memory>
#include <optional>

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;
using Matrix = CUDAWrappers::CusparseMatrix<double>;

template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments)
{
  check_cuda(function(vendor_handles().cusparse_handle, arguments...), "precondition with cuSPARSE");
}

template <typename Pointer, auto create, auto destroy>
internal::Owner<Pointer, destroy> make()
{
  Pointer pointer = nullptr;
  check_cuda(create(&pointer), "make a cuSPARSE object");
  return internal::Owner<Pointer, destroy>(pointer);
}

/// Overwrites a copy of the matrix's values with the factors.
void factorise(const Matrix &A, int n, Buffer<double> &values, const auto &info, auto measure, auto analyse,
               auto compute)
{
  const auto run = [&](auto function, auto... more) {
    call(function, n, static_cast<int>(values.size()), A.legacy_descriptor, values.data(), A.row_starts,
         A.columns, info.get(), more...);
  };
  int bytes = 0;
  run(measure, &bytes);
  Buffer<std::byte> workspace(bytes, values.executor());
  run(analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  run(compute, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  values.executor().synchronize();
}

class TriangularSolve
{
public:
  TriangularSolve(const Matrix &pattern, Buffer<double> &values, const Vector &model, cusparseFillMode_t side,
                  cusparseDiagType_t diagonal, cusparseOperation_t how = CUSPARSE_OPERATION_NON_TRANSPOSE)
      : operation(how), x(describe_vector(model)), b(describe_vector(model))
  {
    cusparseSpMatDescr_t descriptor = nullptr;
    check_cuda(cusparseCreateCsr(&descriptor, model.size(), model.size(), values.size(),
                                 const_cast<int *>(pattern.row_starts), const_cast<int *>(pattern.columns),
                                 values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F),
               action);
    triangle.reset(descriptor);
    check_cuda(cusparseSpMatSetAttribute(descriptor, CUSPARSE_SPMAT_FILL_MODE, &side, sizeof(side)), action);
    check_cuda(cusparseSpMatSetAttribute(descriptor, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof(diagonal)),
               action);
    std::size_t bytes = 0;
    run(cusparseSpSV_bufferSize, &bytes);
    workspace = Buffer<std::byte>(bytes, model.executor());
    run(cusparseSpSV_analysis, workspace.data());
  }

  void operator()(Vector &dst, const Vector &src) const
  {
    check_cuda(cusparseDnVecSetValues(x.get(), dst.data()), action);
    check_cuda(cusparseDnVecSetValues(b.get(), src.get_values()), action);
    run(cusparseSpSV_solve);
  }

private:
  static constexpr const char *action = "describe a triangular system";

  template <typename Function, typename... More>
  void run(Function function, More... more) const
  {
    const double one = 1;
    call(function, operation, &one, triangle.get(), b.get(), x.get(), CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,
         analysis.get(), more...);
  }

  cusparseOperation_t operation;
  internal::Owner<cusparseDnVecDescr_t, cusparseDestroyDnVec> x, b;
  internal::Owner<cusparseSpMatDescr_t, cusparseDestroySpMat> triangle;
  Buffer<std::byte> workspace;
  internal::Owner<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> analysis =
      make<cusparseSpSVDescr_t, cusparseSpSV_createDescr, cusparseSpSV_destroyDescr>();
};

struct Factors
{
  Factors(const CUDAWrappers::SparseMatrix<double> &A, bool is_cholesky)
      : matrix(A), values(A.csr().values.clone()), halfway(A.m(), A.executor())
  {
    const int n = static_cast<int>(A.m());
    if (is_cholesky)
    {
      factorise(matrix, n, values,
                make<csric02Info_t, cusparseCreateCsric02Info, cusparseDestroyCsric02Info>(),
                cusparseDcsric02_bufferSize, cusparseDcsric02_analysis, cusparseDcsric02);
      forward.emplace(matrix, values, halfway, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_NON_UNIT);
      backward.emplace(matrix, values, halfway, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_NON_UNIT,
                       CUSPARSE_OPERATION_TRANSPOSE);
      return;
    }
    factorise(matrix, n, values,
              make<csrilu02Info_t, cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info>(),
              cusparseDcsrilu02_bufferSize, cusparseDcsrilu02_analysis, cusparseDcsrilu02);
    forward.emplace(matrix, values, halfway, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_UNIT);
    backward.emplace(matrix, values, halfway, CUSPARSE_FILL_MODE_UPPER, CUSPARSE_DIAG_TYPE_NON_UNIT);
  }

  Matrix matrix;
  Buffer<double> values;
  Vector halfway;
  std::optional<TriangularSolve> forward, backward;
};
} // namespace

AnyPreconditioner factorise_with_cusparse(const CUDAWrappers::SparseMatrix<double> &A, bool is_cholesky)
{
  return {[factors = std::make_shared<Factors>(A, is_cholesky)](Vector &dst, const Vector &src) {
    (*factors->forward)(factors->halfway, src);
    (*factors->backward)(dst, factors->halfway);
  }};
}
} // namespace fela::benchmark
