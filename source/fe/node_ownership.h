#pragma once

#include <fela/base/index_set.h>
#include <fela/fe/mesh.h>

namespace fela::internal
{
/// For the global number of each node that another rank owns, its number on this one.
using GhostNodes = std::map<types::global_dof_index, Index>;

/// Gives each node to the lowest rank that has it. Global numbers count each rank's own nodes in their
/// present order. Collective.
GhostNodes find_ghost_nodes(const Mesh &mesh, int degree, const Buffer<Index> &cell_nodes,
                            std::size_t n_nodes);
} // namespace fela::internal
