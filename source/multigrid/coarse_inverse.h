#pragma once

#include "multigrid/row_facts.h"

#include <fela/multigrid/cycle.h>

namespace fela::multigrid
{
/// The largest matrix whose inverse one team can hold in its scratch memory.
inline constexpr std::size_t most_inverted_rows = 84;

template <typename Number>
struct CoarseInverse
{
  std::unique_ptr<const LevelOperator<Number>> op;
  double softness; ///< As in RowFacts, but of every vector on this level.
};

/// Inverts the scaled matrix. A pivot that is only noise, as in examine_rows(), is replaced by 1. For a
/// singular matrix that gives a definite generalised inverse, which solves every consistent system.
/// One rank does it for all.
template <typename Number>
CoarseInverse<Number> invert(const BlockCsr &A, const Nodes &nodes, const RowFacts &facts,
                             const Buffer<double> &mass, double noise);
} // namespace fela::multigrid
