#pragma once

#include "multigrid/near_null_space.h"

namespace fela::multigrid
{
/// Drops the small blocks of a smoothed prolongation, which would dominate the cost of the Galerkin product.
/// What they gave to the modes is moved to the block of the node's own aggregate, so the modes stay exact.
BlockCsr truncate(const BlockCsr &P, const Tentative &tentative, const RowFacts &facts);
} // namespace fela::multigrid
