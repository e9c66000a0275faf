#pragma once

#include <fela/solvers/solver_base.h>

namespace fela
{
/// The AdditionalData of SolverGMRES.
struct GmresSettings
{
  GmresSettings(unsigned n_vectors = 30, bool right = false, bool default_residual = true, bool force = false)
      : max_n_tmp_vectors(n_vectors), right_preconditioning(right), use_default_residual(default_residual),
        force_re_orthogonalization(force)
  {}

  unsigned max_n_tmp_vectors; ///< As in deal.II, the method restarts after two steps fewer than this.
  bool right_preconditioning;

  /// If false, each step computes the residual that the method does not minimise, and is judged by that.
  bool use_default_residual;

  /// Orthogonalises every vector twice, not only those that need it.
  bool force_re_orthogonalization;
};

/// The AdditionalData of SolverFGMRES.
struct FlexibleGmresSettings
{
  FlexibleGmresSettings(unsigned basis_size = 30) : max_basis_size(basis_size) {}

  unsigned max_basis_size; ///< As in deal.II, the method restarts after one step fewer than this.
};

namespace internal
{
template <typename Number>
void solve_by(const GmresSettings &settings, const SolveTask<Number> &task);

template <typename Number>
void solve_by(const FlexibleGmresSettings &settings, const SolveTask<Number> &task);
} // namespace internal

/// Restarted GMRES, for any nonsingular matrix. By default it preconditions from the left, and so stops on
/// the norm of the *preconditioned* residual; from the right, it stops on that of the residual itself.
template <typename VectorType = DeviceVector<double>>
class SolverGMRES : public SolverWith<VectorType, GmresSettings>
{
public:
  explicit SolverGMRES(SolverControl &solver_control, const GmresSettings &data = {})
      : SolverGMRES::SolverWith(solver_control, data)
  {}
};

/// GMRES for a right preconditioner that may change from step to step, or that works in lower precision. It
/// keeps twice as many vectors, preconditions exactly once a step, and stops on the residual's l2 norm.
template <typename VectorType = DeviceVector<double>>
class SolverFGMRES : public SolverWith<VectorType, FlexibleGmresSettings>
{
public:
  explicit SolverFGMRES(SolverControl &solver_control, const FlexibleGmresSettings &data = {})
      : SolverFGMRES::SolverWith(solver_control, data)
  {}
};
} // namespace fela
