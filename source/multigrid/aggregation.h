#pragma once

#include "multigrid/strength.h"

namespace fela::multigrid
{
/// Groups strongly coupled nodes. The result has a row for each node, holding its aggregate or nothing, and
/// depends only on the input. Aggregates are numbered in the order of their roots, which keeps any locality.
std::shared_ptr<const CsrPattern> aggregate(const CsrPattern &nodes, const Couplings &couplings);
} // namespace fela::multigrid
