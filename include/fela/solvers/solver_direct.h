#pragma once

#include <fela/lac/write_entries.h>
#include <fela/solvers/solver_control.h>

#include <limits>
#include <memory>
#include <string>
#include <utility>

namespace fela
{
namespace Utilities::CUDA
{
class Handle;
}

namespace internal
{
class FactorisedMatrix;
}

namespace CUDAWrappers
{
/// Solves by a complete factorisation in double precision, which is made once and kept. Each answer is
/// refined for as long as it improves. The solver keeps its own copy of the matrix's values.
template <typename Number = double>
class SolverDirect
{
public:
  using value_type = Number;
  using Vector = DeviceVector<Number>;

  /// The method, and a bound on its memory.
  struct AdditionalData
  {
    AdditionalData(std::string type = "LU_dense") : solver_type(std::move(type)) {}

    /// "LU_dense" and "Cholesky_dense" work on the matrix's executor. "LU_host" and "Cholesky" are sparse,
    /// and work on the host.
    std::string solver_type;

    /// The most bytes to use, even if more are available.
    std::size_t memory_limit = std::numeric_limits<std::size_t>::max();
  };

  /// Without a control, every finite answer is accepted.
  explicit SolverDirect(const AdditionalData &data = {}) : settings(data) {}

  /// The control judges the residual of each solve; its steps are the first solution and the refinements.
  explicit SolverDirect(SolverControl &solver_control, const AdditionalData &data = {})
      : settings(data), judge(&solver_control)
  {}

  /// As in deal.II. The handle is not needed.
  SolverDirect(const Utilities::CUDA::Handle &, SolverControl &solver_control,
               const AdditionalData &data = {})
      : SolverDirect(solver_control, data)
  {}

  /// Factorises. Throws InvalidInput if the matrix is singular to working precision or does not suit the
  /// method, and OutOfMemory, before allocating the factors, if they would not fit.
  void initialize(const SparseMatrix<Number> &A);

  /// Overwrites x with the solution, and returns the recomputed ‖b - A x‖. Throws NoConvergence if that is
  /// not finite, or misses the control's tolerance.
  double solve(Vector &x, const Vector &b) const;

  /// First factorises, unless this pattern and these values are the ones already factorised.
  double solve(const SparseMatrix<Number> &A, Vector &x, const Vector &b);

  /// Applies the inverse without refinement, as a preconditioner.
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { apply_inverse(y, x); });
  }

  /// About the most bytes that initialize() needs, in the memory where the method works. A sparse method
  /// orders the matrix and counts the fill; it stops counting above `data.memory_limit`.
  static std::size_t memory_estimate(const SparseMatrix<Number> &A, const AdditionalData &data = {});

  SolverControl &control() const; ///< Throws InvalidInput if there is none.
  std::size_t m() const;
  std::size_t n() const { return m(); }

private:
  void apply_inverse(Vector &dst, const Vector &src) const;
  const internal::FactorisedMatrix &factorised_for(const Vector &x, const Vector &b) const;

  AdditionalData settings;
  SolverControl *judge = nullptr;
  std::shared_ptr<const internal::FactorisedMatrix> factorised;
};
} // namespace CUDAWrappers
} // namespace fela
