#pragma once

#include <fela/fe/mesh.h>

namespace fela::internal
{
/// Integers in proportion to each vertex's share in a node.
using VertexWeights = std::array<int, ReferenceCell::max_vertices>;

/// Finds the nodes that this rank has in common with each neighbour. `cell_nodes` has equally many for each
/// cell, and `weights` says where they lie, by kind of cell and node. Collective.
CommonNumbers find_common_nodes(const Mesh &mesh, const Buffer<Index> &cell_nodes,
                                const std::vector<VertexWeights> &weights);
} // namespace fela::internal
