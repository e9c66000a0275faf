#pragma once

#include <fela/driver/report.h>
#include <fela/driver/settings.h>
#include <fela/lac/distributed/sparse_matrix.h>

#include <memory>

namespace fela
{
namespace internal
{
template <typename Number>
class Strategy;
}

/// Solves A x = b with no options: it looks at the matrix, chooses a method, and moves on to a sturdier one
/// if that fails. doc/solvers.md says how. It is move-only, and solves one system at a time.
template <typename Number = double>
class LinearSolver
{
public:
  using Matrix = CUDAWrappers::SparseMatrix<Number>;
  using Vector = DeviceVector<Number>;
  using Settings = SolverSettings<Number>;

  /// Inspects the matrix, which it keeps alive, and sets up the first method. Throws InvalidInput if the
  /// matrix is not square or not finite, or the settings do not fit it.
  explicit LinearSolver(const Matrix &A, SolverSettings<std::type_identity_t<Number>> settings = {});

  /// Across ranks every call is collective, and all get the same report. A DeviceVector, in the settings too,
  /// then stands for the entries that the rank owns, and the memory budget is for each rank.
  explicit LinearSolver(const DistributedMatrix<Number> &A,
                        SolverSettings<std::type_identity_t<Number>> settings = {});

  LinearSolver(LinearSolver &&) noexcept;
  LinearSolver &operator=(LinearSolver &&) noexcept;
  ~LinearSolver();

  /// Starts from x. Returns only if the recomputed residual meets the tolerance, and comes within a factor of
  /// 10 of it with each row divided by its scale. Otherwise it throws SolveFailure, a NoConvergence, and
  /// leaves a finite iterate in x. The next solve starts with the method that succeeded.
  /// @{
  SolveReport solve(Vector &x, const Vector &b);
  SolveReport solve(DistributedVector<Number> &x, const DistributedVector<Number> &b);
  /// @}

  /// Takes new values in the same pattern, and reuses what it can of the set-up.
  /// @{
  void update(const Matrix &A);
  void update(const DistributedMatrix<Number> &A);
  /// @}

  /// What the inspection of the matrix found.
  const MatrixFacts &facts() const;

private:
  internal::Strategy<Number> &strategy() const;

  std::unique_ptr<internal::Strategy<Number>> state;
};
} // namespace fela
