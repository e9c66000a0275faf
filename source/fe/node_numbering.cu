#include "base/selection.h"
#include "fe/cell_kinds.h"
#include "fe/incidence.h"
#include "fe/mesh/morton_curve.h"
#include "fe/node_numbering.h"

#include <fela/base/atomics.h>
#include <fela/base/scan_and_sort.h>
#include <fela/lac/entry_functions.h>

#include <algorithm>
#include <numeric>

// Of all the slots that stand for one node, that of the first cell owns it. The others find their owner from
// the node's weights on the mesh's vertices, which do not depend on how edges and faces are turned.

namespace fela::internal
{
namespace
{
/// By kind of cell and place in the lattice, x running fastest.
Buffer<int> nodes_by_place(const Mesh &mesh, int degree)
{
  const int side = degree + 1;
  std::vector<int> table;
  for (const ReferenceCell cell : kinds_in(mesh))
  {
    const LagrangeBasis basis(cell, degree);
    for (int i = 0; i < side * side * side; ++i)
      table.push_back(basis.node_at({i % side, i / side % side, i / side / side}));
  }
  return Buffer<int>(table, mesh.executor());
}

struct Slots
{
  MeshView mesh;
  int nodes_per_cell;
  const LocalNode *nodes;

  FELA_HOST_DEVICE Index cell_of(Index slot) const { return slot / nodes_per_cell; }
  FELA_HOST_DEVICE const LocalNode &node_of(Index slot) const
  {
    return nodes[kind_number(mesh, cell_of(slot)) * nodes_per_cell + slot % nodes_per_cell];
  }
};

/// Leaves each vertex with the first slot that stands for it.
struct ClaimVertices : Slots
{
  Index *vertex_owners;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const auto slot = static_cast<Index>(position);
    if (const int v = node_of(slot).vertex; v >= 0)
      atomic_min(vertex_owners[mesh.vertices_of(cell_of(slot))[v]], slot);
  }
};

struct FindOwner : Slots
{
  int degree;
  const int *by_place;
  const Index *vertex_owners;
  PatternView cells_of_vertex; ///< Only above degree 1.
  Index *owners;

  FELA_HOST_DEVICE void operator()(std::size_t slot) const
  {
    owners[slot] = owner_of(static_cast<Index>(slot));
  }

  FELA_HOST_DEVICE Index owner_of(Index slot) const
  {
    const Index cell = cell_of(slot);
    const LocalNode &node = node_of(slot);
    if (node.weight_sum == 0)
      return -1;
    if (node.vertex >= 0)
      return vertex_owners[mesh.vertices_of(cell)[node.vertex]];
    if (node.on_face == 0)
      return slot;
    int v = 0;
    while (node.vertex_weights[v] == 0)
      ++v;
    for (const Index *other = cells_of_vertex.columns + cells_of_vertex.begin(mesh.vertices_of(cell)[v]);
         *other != cell; ++other)
      if (const int twin = same_node_in(*other, cell, node); twin >= 0)
        return *other * nodes_per_cell + twin;
    return slot;
  }

  /// The number that a node of `cell` has in `other`, or -1 if that lacks one of the node's vertices.
  FELA_HOST_DEVICE int same_node_in(Index other, Index cell, const LocalNode &node) const
  {
    const ReferenceCell reference = mesh.reference_cell(other);
    const Index *vertices = mesh.vertices_of(cell), *other_vertices = mesh.vertices_of(other);
    const int side = degree + 1, n_vertices = reference.n_vertices();
    int weighted_places = 0;
    for (int v = 0; v < ReferenceCell::max_vertices; ++v)
    {
      if (node.vertex_weights[v] == 0)
        continue;
      int w = 0;
      while (w < n_vertices && other_vertices[w] != vertices[v])
        ++w;
      if (w == n_vertices)
        return -1;
      const Coordinates corner = reference.vertex(w);
      weighted_places += node.vertex_weights[v] * degree *
                         static_cast<int>(corner[0] + side * (corner[1] + side * corner[2]));
    }
    return by_place[kind_number(mesh, other) * side * side * side + weighted_places / node.weight_sum];
  }
};

struct OwnsItself
{
  const Index *owners;
  FELA_HOST_DEVICE bool operator()(std::size_t slot) const
  {
    return owners[slot] == static_cast<Index>(slot);
  }
};

/// Keeps the nodes of one cell together: the key is that of the owning cell.
struct MortonKey : Slots
{
  MortonCurve curve;

  FELA_HOST_DEVICE void operator()(std::uint64_t &key, Offset &payload, Index slot) const
  {
    key = curve.key(mesh, cell_of(slot));
    payload = slot;
  }
};

struct NameNode : Slots
{
  const Offset *owning_slots;
  Index *cell_nodes;
  double *support_points;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    const auto slot = static_cast<Index>(owning_slots[node]);
    cell_nodes[slot] = static_cast<Index>(node);
    Coordinates x = {};
    for (int n = 0; n < ReferenceCell{mesh.kind}.n_nodes(mesh.order); ++n)
      if (const double weight = node_of(slot).geometry_weights[n]; weight != 0)
        for (int d = 0; d < 3; ++d)
          x[d] += weight * mesh.node(cell_of(slot), n)[d];
    for (int d = 0; d < 3; ++d)
      if (d < mesh.dimension)
        support_points[node * mesh.dimension + d] = x[d];
  }
};

struct AskOwner
{
  const Index *owners;
  Index *cell_nodes;

  FELA_HOST_DEVICE void operator()(std::size_t slot) const
  {
    if (const Index owner = owners[slot]; owner != static_cast<Index>(slot))
      cell_nodes[slot] = owner < 0 ? -1 : cell_nodes[owner];
  }
};

Buffer<Index> find_owners(const Mesh &mesh, int degree, const Slots &slots)
{
  const std::size_t n_slots = mesh.n_cells() * slots.nodes_per_cell;
  Buffer<Index> vertex_owners(mesh.n_vertices(), mesh.executor());
  parallel_for(mesh.executor(), vertex_owners.size(),
               entrywise(entry::Set<Index>{std::numeric_limits<Index>::max()}, vertex_owners.data()));
  parallel_for(mesh.executor(), n_slots, ClaimVertices{slots, vertex_owners.data()});
  const CsrPattern cells_of_vertex =
      degree == 1 ? CsrPattern{}
                  : cells_of_nodes(mesh.arrays().cell_vertices, mesh.reference_cell().n_vertices(),
                                   mesh.n_vertices());
  const Buffer<int> by_place = nodes_by_place(mesh, degree);
  Buffer<Index> owners(n_slots, mesh.executor());
  parallel_for(
      mesh.executor(), owners.size(),
      FindOwner{slots, degree, by_place.data(), vertex_owners.data(), cells_of_vertex.view(), owners.data()});
  return owners;
}

Buffer<Offset> along_morton_curve(const Mesh &mesh, const Slots &slots, const Buffer<Index> &chosen)
{
  const Executor &executor = mesh.executor();

  Buffer<std::uint64_t> keys(chosen.size(), executor);
  Buffer<Offset> sorted(chosen.size(), executor);
  parallel_for(
      executor, chosen.size(),
      entrywise(MortonKey{slots, MortonCurve::through(mesh)}, keys.data(), sorted.data(), chosen.data()));
  sort_by_key(keys, sorted, MortonCurve::key_bits);
  return sorted;
}
} // namespace

Buffer<LocalNode> local_nodes(const Mesh &mesh, int degree)
{
  const int nodes_per_cell = LagrangeBasis(mesh.reference_cell(), degree).n_nodes();
  std::vector<LocalNode> table;
  for (const ReferenceCell cell : kinds_in(mesh))
  {
    const LagrangeBasis basis(cell, degree);
    for (int i = 0; i < basis.n_nodes(); ++i)
    {
      const auto weights = basis.vertex_weights(i);
      unsigned on_face = 0;
      for (int face = 0; face < cell.n_faces(); ++face)
        on_face |= basis.is_on_face(i, face) ? 1U << face : 0;
      const int sum = std::reduce(weights.begin(), weights.end());
      const auto vertex = static_cast<int>(std::ranges::find(weights, sum) - weights.begin());
      table.push_back({weights, sum, vertex < cell.n_vertices() ? vertex : -1, on_face});
      for (int n = 0; n < cell.n_nodes(mesh.order()); ++n)
        table.back().geometry_weights[n] = cell.shape(mesh.order(), n, basis.unit_support_point(i)).value;
    }
    table.resize(table.size() + nodes_per_cell - basis.n_nodes());
  }
  return Buffer<LocalNode>(table, mesh.executor());
}

NodeNumbering number_nodes(const Mesh &mesh, int degree)
{
  const Executor &executor = mesh.executor();
  const Buffer<LocalNode> nodes = local_nodes(mesh, degree);
  const Slots slots{mesh.view(), static_cast<int>(nodes.size() / kinds_in(mesh).size()), nodes.data()};
  const std::size_t n_slots = mesh.n_cells() * slots.nodes_per_cell;
  require(n_slots <= max_rows, mesh.n_cells(), " cells of ", slots.nodes_per_cell,
          " nodes exceed the limit of ", max_rows, " in all");

  const Buffer<Index> owners = find_owners(mesh, degree, slots);
  const Buffer<Offset> owning_slots =
      along_morton_curve(mesh, slots, positions_where(executor, n_slots, OwnsItself{owners.data()}));
  NodeNumbering result{slots.nodes_per_cell, Buffer<Index>(n_slots, executor),
                       Buffer<double>(owning_slots.size() * mesh.dimension(), executor)};
  parallel_for(executor, owning_slots.size(),
               NameNode{slots, owning_slots.data(), result.cell_nodes.data(), result.support_points.data()});
  parallel_for(executor, n_slots, AskOwner{owners.data(), result.cell_nodes.data()});
  return result;
}
} // namespace fela::internal
