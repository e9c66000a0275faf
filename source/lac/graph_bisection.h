#pragma once

#include <fela/base/types.h>

#include <span>
#include <vector>

namespace fela::internal
{
/// What partition_graph() returns, for any valid graph and without METIS, with somewhat longer borders. Each
/// group of vertices is cut in two along a front of a breadth-first search from one of its ends.
std::vector<int> bisect_graph(std::span<const Offset> starts, std::span<const Index> neighbours, int n_parts,
                              std::span<const Index> weights);
} // namespace fela::internal
