#pragma once

#include <fela/solvers/solver_base.h>

namespace fela
{
namespace internal
{
template <typename Number>
void solve_cg(const SolveTask<Number> &task, bool flexible);
}

/// Conjugate gradients, for a symmetric definite matrix and preconditioner. It stops on the l2 norm of the
/// updated, unpreconditioned residual, and fails with the cause if either operator proves indefinite.
template <typename VectorType = DeviceVector<double>>
class SolverCG : public SolverBase<VectorType>
{
public:
  /// There is nothing to choose.
  struct AdditionalData
  {};

  explicit SolverCG(SolverControl &solver_control, const AdditionalData & = {})
      : SolverBase<VectorType>(solver_control)
  {}

  /// Improves x, which is the start vector, until the control is met. Throws NoConvergence if it is not.
  template <typename Matrix, typename Preconditioner>
  void solve(const Matrix &A, VectorType &x, const VectorType &b, const Preconditioner &preconditioner)
  {
    this->run(A, x, b, preconditioner, [](const auto &task) { internal::solve_cg(task, false); });
  }
};

/// Conjugate gradients for a preconditioner that changes from step to step, such as an inner solve.
template <typename VectorType = DeviceVector<double>>
class SolverFlexibleCG : public SolverCG<VectorType>
{
public:
  using SolverCG<VectorType>::SolverCG;

  /// As SolverCG::solve().
  template <typename Matrix, typename Preconditioner>
  void solve(const Matrix &A, VectorType &x, const VectorType &b, const Preconditioner &preconditioner)
  {
    this->run(A, x, b, preconditioner, [](const auto &task) { internal::solve_cg(task, true); });
  }
};
} // namespace fela
