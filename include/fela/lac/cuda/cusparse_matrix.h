#pragma once

#include <fela/base/cuda/handle.h>
#include <fela/lac/sparse_matrix.h>

#include <limits>
#include <type_traits>

namespace fela::CUDAWrappers
{
/// A matrix as cuSPARSE takes it, with deal.II's five parts in its order. It shares the columns and values of
/// the SparseMatrix and keeps them alive. Do not write to the values: Fela's products use a copy.
template <typename Number>
class CusparseMatrix
{
  SparseMatrix<Number> matrix;
  Buffer<int> narrow_row_starts; // cuSPARSE wants offsets of the columns' type
  internal::Owner<cusparseMatDescr_t, cusparseDestroyMatDescr> legacy_owner;
  internal::Owner<cusparseSpMatDescr_t, cusparseDestroySpMat> generic_owner;

public:
  /// Throws InvalidInput for 2³¹ entries or more.
  explicit CusparseMatrix(const SparseMatrix<Number> &A) : matrix(A.share())
  {
    require(A.n_nonzero_elements() <= std::numeric_limits<int>::max(), "a matrix of ", A.n_nonzero_elements(),
            " entries does not fit cuSPARSE's 32-bit offsets");
    const CsrPattern &pattern = *A.csr().pattern;
    narrow_row_starts = IndexArray(pattern.row_starts).to_device<int>(A.m() + 1, A.executor(), "row starts");
    values = A.csr().values.data();
    columns = pattern.columns.data();
    row_starts = narrow_row_starts.data();

    check_cuda(cusparseCreateMatDescr(&legacy_descriptor), "describe a matrix to cuSPARSE");
    legacy_owner.reset(legacy_descriptor);
    check_cuda(cusparseCreateCsr(&descriptor, A.m(), A.n(), A.n_nonzero_elements(), narrow_row_starts.data(),
                                 const_cast<int *>(columns), const_cast<Number *>(values), CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 std::is_same_v<Number, float> ? CUDA_R_32F : CUDA_R_64F),
               "describe a matrix to cuSPARSE");
    generic_owner.reset(descriptor);
  }

  const Number *values = nullptr;
  const int *columns = nullptr;
  const int *row_starts = nullptr;
  cusparseMatDescr_t legacy_descriptor = nullptr;
  cusparseSpMatDescr_t descriptor = nullptr;
};

/// deal.II's member function of this name, kept out of SparseMatrix so that that needs no CUDA header.
template <typename Number>
CusparseMatrix<Number> get_cusparse_matrix(const SparseMatrix<Number> &A)
{
  return CusparseMatrix<Number>(A);
}
} // namespace fela::CUDAWrappers
