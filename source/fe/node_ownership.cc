#include "fe/node_ownership.h"

#include "fe/mesh/common_nodes.h"
#include "fe/node_numbering.h"

#include <algorithm>
#include <ranges>

namespace fela::internal
{
GhostNodes find_ghost_nodes(const Mesh &mesh, int degree, const Buffer<Index> &cell_nodes,
                            std::size_t n_nodes)
{
  const Communicator &communicator = mesh.communicator();
  if (communicator.size() == 1)
    return {};
  std::vector<VertexWeights> weights;
  for (const LocalNode &node : local_nodes(mesh, degree).to_host())
    weights.push_back(node.vertex_weights);
  const CommonNumbers common = find_common_nodes(mesh, cell_nodes, weights);
  const auto first_higher = common.upper_bound(communicator.rank());

  std::set<Index> of_lower_ranks;
  for (const auto &[rank, nodes] : std::ranges::subrange(common.begin(), first_higher))
    of_lower_ranks.insert(nodes.begin(), nodes.end());
  const std::vector<Index> foreign(of_lower_ranks.begin(), of_lower_ranks.end());
  const auto first =
      communicator.prefix_sums<types::global_dof_index>(n_nodes - foreign.size())[communicator.rank()];

  std::map<int, std::vector<types::global_dof_index>> numbers;
  for (const auto &[rank, nodes] : std::ranges::subrange(first_higher, common.end()))
    for (const Index node : nodes)
      numbers[rank].push_back(of_lower_ranks.contains(node)
                                  ? IndexSet::invalid_index
                                  : first + node -
                                        (std::ranges::lower_bound(foreign, node) - foreign.begin()));

  GhostNodes ghosts;
  for (const auto &[rank, theirs] : communicator.exchange(numbers))
    for (std::size_t k = 0; k < theirs.size(); ++k)
      if (theirs[k] != IndexSet::invalid_index)
        ghosts.emplace(theirs[k], common.at(rank)[k]);
  return ghosts;
}
} // namespace fela::internal
