#pragma once

#include <fela/fe/affine_constraints.h>
#include <fela/fe/forms.h>
#include <fela/lac/distributed/sparse_matrix.h>

#include <memory>
#include <vector>

namespace fela
{
/// The settings of an Assembler.
struct AssemblerData
{
  /// Gauss points in each direction. Zero stands for the highest degree plus one.
  int n_points_1d = 0;

  /// Bounds the memory for a batch of element matrices; results do not depend on it. Zero lets Fela choose.
  std::size_t workspace_bytes = 0;
};

/// Sums weak forms into matrices and right-hand sides on the device, and eliminates the constraints:
///
///     Assembler assembler(dofs, constraints);
///     assembler.assemble(A, b, {forms::Diffusion<3>{}, forms::Source<3>{1.0}});
///
/// Every entry is summed term by term and cell by cell, so a run repeats bit for bit. The first call finds
/// the sparsity pattern and later ones reuse it. An assembler is move-only, and serves one thread at a time.
/// On a distributed mesh, all its calls are collective.
class Assembler
{
public:
  using Vector = DeviceVector<double>;
  using Matrix = CUDAWrappers::SparseMatrix<double>;
  using AdditionalData = AssemblerData;

  /// It keeps what it needs of its arguments alive. Constraints must be closed.
  /// @{
  explicit Assembler(const DoFHandler &dofs, const AdditionalData &data = {});
  Assembler(const DoFHandler &dofs, const AffineConstraints &constraints, const AdditionalData &data = {});

  /// Between two spaces on one mesh: rows belong to the first and columns to the second. Constrained rows
  /// become zero, with nothing on the diagonal.
  Assembler(const DoFHandler &test_dofs, const AffineConstraints &test_constraints,
            const DoFHandler &trial_dofs, const AffineConstraints &trial_constraints,
            const AdditionalData &data = {});
  /// @}

  Assembler(Assembler &&) noexcept;
  Assembler &operator=(Assembler &&) noexcept;
  ~Assembler();

  /// Other constraints for the same unknowns, such as the boundary values of the next time step.
  /// @{
  void set_constraints(const AffineConstraints &constraints);
  void set_constraints(const AffineConstraints &test_constraints, const AffineConstraints &trial_constraints);
  /// @}

  /// Overwrites A with the sum of the bilinear terms, and b with that of the linear ones less what the
  /// prescribed values contribute. A matrix from an earlier call gets its new values in place; any other is
  /// replaced. The vector is resized if need be, and must not be one that a term reads.
  void assemble(Matrix &A, Vector &b, const std::vector<Term> &terms);
  /// The matrix alone.
  void assemble(Matrix &A, const std::vector<Term> &terms);

  /// Without a matrix, prescribed values contribute nothing, as suits the residual of Newton's method.
  void assemble(Vector &b, const std::vector<Term> &terms);

  /// The same across ranks. A vector keeps its partitioner if the owners are right.
  /// @{
  void assemble(DistributedMatrix<double> &A, DistributedVector<double> &b, const std::vector<Term> &terms);
  void assemble(DistributedMatrix<double> &A, const std::vector<Term> &terms);
  void assemble(DistributedVector<double> &b, const std::vector<Term> &terms);
  /// @}

private:
  class Implementation;
  Implementation &self();

  std::unique_ptr<Implementation> implementation;
};
} // namespace fela
