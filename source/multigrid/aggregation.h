#pragma once

#include "multigrid/strength.h"

namespace fela::multigrid
{
/// Groups strongly coupled nodes, whichever ranks own them. The result has a row for each owned node, holding
/// its aggregate or nothing. Aggregates are numbered in the order of their roots, which keeps any locality.
/// They belong to their roots' ranks, except that ranks with fewer than `fewest_per_rank` pool theirs.
OwnedRows aggregate(const CsrPattern &pattern, const Partitioner &nodes, const Couplings &couplings,
                    std::size_t fewest_per_rank);
} // namespace fela::multigrid
