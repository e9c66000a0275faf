#pragma once

#include "solvers/direct/factors.h"

#include <fela/lac/vector.h>

namespace fela::internal
{
/// A square matrix together with the factors of its equilibrated form.
class FactorisedMatrix
{
public:
  using Vector = DeviceVector<double>;

  /// Throws InvalidInput if the matrix is singular to working precision, or not definite enough for Cholesky.
  FactorisedMatrix(std::shared_ptr<const CsrPattern> sparsity, Vector entries, DirectMethod method);

  const CsrPattern &pattern() const { return *shared_pattern; }
  bool has_values(const Vector &others) const;

  /// A⁻¹ b, unrefined.
  Vector solve(const Vector &b) const;

  /// Improves x until that no longer pays, and returns the number of corrections.
  unsigned refine(Vector &x, const Vector &b) const;

  /// b - A x, as if computed in twice the precision.
  Vector residual(const Vector &x, const Vector &b) const;

private:
  CsrView<double> view() const { return {pattern().view(), values.data()}; }
  CsrMatrix<double> equilibrate(bool keep_symmetry);
  bool refinement_converges() const;

  std::shared_ptr<const CsrPattern> shared_pattern;
  Vector values;
  Vector row_scales;
  std::unique_ptr<Factors> factors;
};
} // namespace fela::internal
