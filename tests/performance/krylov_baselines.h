#pragma once

#include "performance/baselines.h"

namespace fela::benchmark
{
/// What the suite and its baselines agree on.
inline constexpr int gmres_cycle = 28;
inline constexpr double richardson_damping = 0.25;

#ifdef FELA_WITH_CUDA
/// The time for some steps of a Jacobi-preconditioned method from x = 0, written as in a textbook with cuBLAS
/// and cuSPARSE calls. Each step brings its residual's norm to the host, to be tested there. `method` is
/// "CG", "MINRES", "BiCGStab", "GMRES" or "Richardson". Empty unless the executor is a GPU's.
std::optional<Baseline> time_composed(const std::string &method, unsigned steps,
                                      const CUDAWrappers::SparseMatrix<double> &A, DeviceVector<double> &x,
                                      const DeviceVector<double> &b);
#else
inline std::optional<Baseline> time_composed(const std::string &, unsigned,
                                             const CUDAWrappers::SparseMatrix<double> &,
                                             DeviceVector<double> &, const DeviceVector<double> &)
{
  return {};
}
#endif
} // namespace fela::benchmark
