#pragma once

#include <fela/base/types.h>

#include <optional>
#include <span>
#include <vector>

namespace fela
{
/// The part, below `n_parts`, of each vertex of a graph, such that the parts weigh about the same and few
/// edges join them. It is the same in every run. None if Fela was built without METIS, or if the graph
/// does not suit it: no edges, fewer than 8 vertices for each part, or too large for its indices.
///
/// The graph is a square CSR pattern on the host, which need not be symmetric. Without weights, all vertices
/// weigh the same.
std::optional<std::vector<int>> partition_graph(std::span<const Offset> starts,
                                                std::span<const Index> neighbours, int n_parts,
                                                std::span<const Index> weights = {});
} // namespace fela
