#pragma once

#include "multigrid/near_null_space.h"
#include "multigrid/prolongation.h"
#include "multigrid/truncation.h"

#include <optional>

namespace fela::multigrid
{
/// A level during set-up.
struct AlgebraicLevel
{
  BlockCsr A;
  Modes modes;
  Buffer<double> mass; ///< See examine_rows().
};

struct Transfers
{
  BlockCsr prolongation;
  BlockCsr restriction;
  AlgebraicLevel coarse;
};

/// The way from one level to the next. The first call finds the aggregates and every pattern; later calls,
/// with new values in the same pattern, only compute.
class Coarsening
{
public:
  /// None if nothing is worth coarsening. A symmetric matrix comes with its scaled form's largest eigenvalue.
  std::optional<Transfers> coarsen(const AlgebraicLevel &level, const RowFacts &facts,
                                   std::optional<double> largest_eigenvalue);

  std::size_t memory_consumption() const;

private:
  /// What turns the tentative prolongation into a prolongation, or into the transpose of a restriction.
  struct Improvement
  {
    std::optional<ProlongationSmoother> smoother;
    std::optional<Truncation> truncation;

    BlockCsr apply(const BlockCsr &A, const RowFacts &facts, const Buffer<double> &row_sums,
                   const Tentative &tentative, double damping);
  };

  std::shared_ptr<const CsrPattern> aggregates;
  std::shared_ptr<const CsrPattern> members;
  Improvement of_prolongation;
  Improvement of_restriction;
  MappedPattern restriction_pattern;
  ProductPattern AP_pattern;
  ProductPattern coarse_pattern;
};
} // namespace fela::multigrid
