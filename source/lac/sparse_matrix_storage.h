#pragma once

#include <fela/lac/csr_import.h>
#include <fela/lac/product_matrix.h>
#include <fela/lac/sparse_matrix.h>

#include <mutex>

namespace fela::CUDAWrappers
{
template <typename Number>
struct SparseMatrix<Number>::Storage
{
  CsrMatrix<Number> csr;
  EntryMap from_given;           ///< From the order in which the caller gave the entries.
  ProductMatrix<Number> product; ///< Without tiles, its values are those of `csr`.

  std::mutex transpose_mutex;
  SparseMatrix transpose; ///< Empty until a transposed product asks for it.
  EntryMap to_transpose;
};
} // namespace fela::CUDAWrappers
