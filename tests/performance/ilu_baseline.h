#pragma once

#include "performance/baselines.h"

namespace fela::benchmark
{
/// A preconditioner of any type.
struct AnyPreconditioner
{
  std::function<void(DeviceVector<double> &, const DeviceVector<double> &)> vmult;
};

#ifdef FELA_WITH_CUDA
/// cuSPARSE's IC(0) or ILU(0) in natural order, applied by its generic triangular solves.
AnyPreconditioner factorise_with_cusparse(const CUDAWrappers::SparseMatrix<double> &A, bool is_cholesky);
#else
inline AnyPreconditioner factorise_with_cusparse(const CUDAWrappers::SparseMatrix<double> &, bool)
{
  throw DeviceError("cannot use cuSPARSE: Fela was built without the CUDA toolkit");
}
#endif
} // namespace fela::benchmark
