#include "base/selection.h"
#include "fe/cell_kinds.h"
#include "fe/mesh/common_nodes.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

// Two neighbours list their common vertices in the same order. So both spell a node between such vertices in
// the same way, by their places in that list, and no global numbers are needed.

namespace fela::internal
{
namespace
{
struct Flag
{
  std::uint8_t *flags;
  FELA_HOST_DEVICE void operator()(Index vertex) const { flags[vertex] = 1; }
};

struct HasFlaggedVertex
{
  MeshView mesh;
  const std::uint8_t *flags;

  FELA_HOST_DEVICE bool operator()(std::size_t cell) const
  {
    for (int v = 0; v < mesh.reference_cell(cell).n_vertices(); ++v)
      if (flags[mesh.vertices_of(cell)[v]] != 0)
        return true;
    return false;
  }
};

/// For each vertex that other ranks have too, its place in the list of each of them.
using Places = std::unordered_map<Index, std::map<int, Index>>;

Places places_of_common_vertices(const Mesh &mesh)
{
  Places places;
  for (const auto &[rank, vertices] : mesh.arrays().sharing.common_vertices)
    for (Index place = 0; const Index vertex : vertices)
      places[vertex][rank] = place++;
  return places;
}

Buffer<Index> cells_at(const Places &places, const Mesh &mesh)
{
  std::vector<Index> vertices;
  for (const auto &entry : places)
    vertices.push_back(entry.first);
  const Executor &executor = mesh.executor();
  auto flags = Buffer<std::uint8_t>::zeros(mesh.n_vertices(), executor);
  parallel_for(executor, vertices.size(),
               entrywise(Flag{flags.data()}, Buffer<Index>(vertices, executor).const_data()));
  return positions_where(executor, mesh.n_cells(), HasFlaggedVertex{mesh.view(), flags.data()});
}

/// The place and the weight of up to four vertices, sorted. Zeros fill the rest.
using Spelling = std::array<std::array<Index, 2>, 4>;

/// A node that a neighbour may have too.
struct Candidate
{
  Spelling spelling;
  Index node;
};

using Candidates = std::map<int, std::vector<Candidate>>;

/// Offers the node to each neighbour that has all its vertices. `ranks` holds their places, or null.
void offer(Index node, const VertexWeights &weights, std::span<const std::map<int, Index> *const> ranks,
           Candidates &candidates)
{
  int divisor = 0;
  std::size_t n_corners = 0;
  std::array<std::size_t, std::tuple_size_v<Spelling>> corners = {};
  for (std::size_t v = 0; v < ranks.size(); ++v)
    if (weights[v] != 0)
    {
      if (ranks[v] == nullptr || n_corners == corners.size())
        return;
      corners[n_corners++] = v;
      divisor = std::gcd(divisor, weights[v]);
    }
  if (divisor == 0)
    return;

  for (const auto &neighbour : *ranks[corners[0]])
  {
    Spelling spelling = {};
    std::size_t n = 0;
    for (; n < n_corners && ranks[corners[n]]->contains(neighbour.first); ++n)
      spelling[n] = {ranks[corners[n]]->at(neighbour.first), weights[corners[n]] / divisor};
    std::ranges::sort(spelling);
    if (n == n_corners)
      candidates[neighbour.first].push_back({spelling, node});
  }
}

Candidates find_candidates(const Mesh &mesh, const Buffer<Index> &cell_nodes,
                           const std::vector<VertexWeights> &weights)
{
  const Places places = places_of_common_vertices(mesh);
  const Buffer<Index> cells = cells_at(places, mesh);
  const std::size_t n_vertices = mesh.reference_cell().n_vertices(),
                    n_nodes = weights.size() / kinds_in(mesh).size();
  const std::vector<Index> vertices = gather_rows(mesh.view().cell_vertices, n_vertices, cells).to_host();
  const std::vector<Index> nodes = gather_rows(cell_nodes.data(), n_nodes, cells).to_host();
  MeshView chosen = mesh.view();
  chosen.cell_vertices = vertices.data();

  Candidates candidates;
  std::vector<const std::map<int, Index> *> ranks(n_vertices);
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
  {
    for (std::size_t v = 0; v < n_vertices; ++v)
    {
      const auto found = places.find(chosen.vertices_of(cell)[v]);
      ranks[v] = found == places.end() ? nullptr : &found->second;
    }
    for (std::size_t i = 0; i < n_nodes; ++i)
      offer(nodes[cell * n_nodes + i], weights[kind_number(chosen, cell) * n_nodes + i], ranks, candidates);
  }
  for (auto &[rank, list] : candidates)
  {
    std::ranges::sort(list, {}, &Candidate::spelling);
    list.erase(std::ranges::unique(list, {}, &Candidate::spelling).begin(), list.end());
  }
  return candidates;
}
} // namespace

CommonNumbers find_common_nodes(const Mesh &mesh, const Buffer<Index> &cell_nodes,
                                const std::vector<VertexWeights> &weights)
{
  const Candidates own = mesh.arrays().sharing.common_vertices.empty()
                             ? Candidates{}
                             : find_candidates(mesh, cell_nodes, weights);
  CommonNumbers common;
  for (const auto &[rank, theirs] : mesh.communicator().exchange(own))
  {
    std::vector<Candidate> both;
    std::ranges::set_intersection(own.at(rank), theirs, std::back_inserter(both), {}, &Candidate::spelling,
                                  &Candidate::spelling);
    for (const Candidate &candidate : both)
      common[rank].push_back(candidate.node);
  }
  return common;
}
} // namespace fela::internal
