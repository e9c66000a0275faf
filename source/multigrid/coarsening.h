#pragma once

#include "multigrid/near_null_space.h"

#include <fela/lac/matrix_product.h>

#include <optional>

namespace fela::multigrid
{
/// The way from one level to the next: transfers, and the patterns of the Galerkin product R A P. They are
/// found from one matrix's values, and also serve later values in its pattern.
class Coarsening
{
public:
  /// None if nothing is worth coarsening. A symmetric matrix comes with its scaled form's largest eigenvalue.
  /// `modes` become those of the next level.
  static std::optional<Coarsening> find(const BlockCsr &A, const RowFacts &facts,
                                        std::optional<double> largest_eigenvalue, Modes &modes);

  const BlockCsr &prolongation() const { return P; }

  /// Made anew each time: that is quick, and keeping it would raise the peak of memory.
  BlockCsr restriction() const;

  BlockCsr galerkin_product(const BlockCsr &R, const BlockCsr &A) const;

  std::size_t memory_consumption() const;

private:
  BlockCsr P;
  BlockCsr R_transposed; ///< Empty if it is P.
  std::shared_ptr<const CsrPattern> R_pattern;
  ProductPattern AP_pattern;
  ProductPattern coarse_pattern;
};
} // namespace fela::multigrid
