#pragma once

#include "multigrid/row_facts.h"

#include <fela/multigrid/cycle.h>

#include <optional>

namespace fela::multigrid
{
struct Smoother
{
  std::vector<double> weights;
  std::optional<double> largest_eigenvalue; ///< Estimated from below; only for a symmetric matrix.
};

/// Chebyshev smoothing of a symmetric scaled matrix. With `takes_no_risk` its interval ends at Gershgorin's
/// bound, which costs steps, and else a margin above the estimate.
template <typename Number>
Smoother chebyshev_smoother(const LevelOperator<Number> &matrix, const RowFacts &facts, bool is_finest,
                            bool constant_mode, bool takes_no_risk, const Communicator &communicator = {});

/// For a nonsymmetric matrix scaled by l1_scale().
inline Smoother l1_jacobi_smoother(bool takes_no_risk)
{
  return {std::vector<double>(2, takes_no_risk ? 1 : 1.7), std::nullopt};
}
} // namespace fela::multigrid
