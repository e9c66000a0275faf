#pragma once

#include "multigrid/row_facts.h"

#include <cstdint>

namespace fela::multigrid
{
/// How strongly the nodes of a level are coupled. Nodes i and j are strongly coupled if their weight is
/// positive and at least √(threshold[i] threshold[j]).
struct Couplings
{
  Buffer<float> weights;    ///< For each entry of the node pattern; 0 on the diagonal.
  Buffer<float> thresholds; ///< With ghosts. Infinite for a node that takes no part in coarsening.
};

/// A weight is minus the trace of the scaled block, so only couplings opposite in sign to the diagonal count.
/// With `mirrored`, the matrix's mirror(), the symmetric part is judged. Nodes with more than `longest_row`
/// neighbours take no part.
Couplings measure_couplings(const BlockCsr &A, const Partitioner &nodes, const BlockCsr *mirrored,
                            const RowFacts &facts, bool constant_mode, Index longest_row);

/// Flags the entries of a scalar matrix that smoothing the prolongation uses: the diagonal and the row's
/// larger couplings. Leaving the rest out keeps the coarse levels sparse, and stretched cells' false
/// couplings away.
Buffer<std::uint8_t> filter_couplings(const BlockCsr &A, const RowFacts &facts);

/// A matrix of just those entries. Rows with more than `longest_row` become empty.
BlockCsr filtered_copy(const BlockCsr &A, const RowFacts &facts, Index longest_row);
} // namespace fela::multigrid
