#pragma once

#include <fela/fe/affine_constraints.h>
#include <fela/lac/matrix_product.h>

#include <optional>

namespace fela::internal
{
/// Takes constraints out of the matrices on one pattern. If none has entries, that pattern stays; otherwise
/// it grows to that of Cᵀ A C. Across ranks the matrix is the sum over a rank's own cells, and its rows and
/// columns pass from the local unknowns to the constraints' reach.
class Elimination
{
public:
  using Constraints = std::shared_ptr<const AffineConstraints::Closed>;

  /// Without constraints of their own, the columns have those of the rows, and a diagonal is kept.
  Elimination(std::shared_ptr<const CsrPattern> given_pattern, Constraints row_constraints,
              Constraints column_constraints);

  const std::shared_ptr<const CsrPattern> &pattern() const { return result.pattern; }

  const Partitioner &row_partitioner() const { return *rows->reach; }
  const std::shared_ptr<const Partitioner> &column_partitioner() const { return columns->reach; }

  /// Has `fill` write the unconstrained values, and leaves the constrained ones in `values`. Subtracts A g
  /// from b, if there is one. Collective.
  void apply(FunctionRef<void(Buffer<double> &)> fill, Buffer<double> &values, DeviceVector<double> *b) const;

private:
  bool is_square;
  Constraints rows;
  Constraints columns;
  std::shared_ptr<const CsrPattern> given;
  ProductPattern times_weights; ///< Of A C.
  ProductPattern result;
  AffineConstraints::Matrix transposed_weights;
};

/// A matrix as the sparse products take it, without a copy.
BlockCsr as_scalar_blocks(const AffineConstraints::Matrix &A);
} // namespace fela::internal
