#pragma once

#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/solvers/solver_direct.h>

namespace fela::internal
{
/// A direct solver for a distributed matrix: rank 0 gathers it, and then each right-hand side.
template <typename Number>
class GatheredFactors
{
public:
  using Factors = CUDAWrappers::SolverDirect<Number>;

  GatheredFactors() = default;

  /// What `factorise` throws on rank 0 is thrown on all.
  GatheredFactors(const DistributedMatrix<Number> &A,
                  FunctionRef<Factors(const CUDAWrappers::SparseMatrix<Number> &)> factorise);

  /// On the owned entries. Throws NoConvergence if the solution is not finite.
  void solve(DeviceVector<Number> &x, const DeviceVector<Number> &b) const;

private:
  std::shared_ptr<const Partitioner> rows;
  Factors factors;
};
} // namespace fela::internal
