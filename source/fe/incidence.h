#pragma once

#include <fela/lac/csr.h>

/// Connectivity is a list of nodes for each cell, all of one length. A slot is a position in those lists.
namespace fela::internal
{
/// The slots of a connectivity, sorted by their node. Those of one node ascend, and the empty ones come last.
struct SortedSlots
{
  SortedSlots(const Index *cell_nodes, std::size_t n_slots, std::size_t n_nodes, const Executor &executor);

  Buffer<std::uint32_t> nodes; ///< `n_nodes` where a slot holds -1.
  Buffer<Index> slots;
};

/// For each node the cells that hold it, in ascending order.
CsrPattern cells_of_nodes(const Buffer<Index> &cell_nodes, int nodes_per_cell, std::size_t n_nodes);
} // namespace fela::internal
