#include "fe/cell_kinds.h"
#include "fe/mesh/common_nodes.h"
#include "fe/mesh/entity_table.h"
#include "fe/mesh/straight_nodes.h"

#include <fela/fe/grid_tools.h>

namespace fela::GridTools
{
namespace
{
using namespace internal;

/// How a reference cell is split.
struct Rule
{
  int vertices[8][ReferenceCell::max_vertices];   ///< Each child's vertices, as nodes of the parent.
  Coordinates nodes[8][ReferenceCell::max_nodes]; ///< Where each child's nodes lie in the parent.
};

int child_vertex(ReferenceCell reference, int child, int vertex)
{
  constexpr int triangles[4][3] = {{0, 3, 5}, {3, 1, 4}, {5, 4, 2}, {4, 5, 3}};
  // Bey's rule (1995) gives at most three shapes however often it is applied. Two of its children are
  // negative; swapping their first and third vertex leaves their own inner diagonals as they are.
  constexpr int tetrahedra[8][4] = {{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3},
                                    {4, 6, 7, 8}, {5, 6, 4, 8}, {6, 7, 8, 9}, {8, 5, 6, 9}};
  if (reference.is_simplex())
    return reference.dimension() == 2 ? triangles[child][vertex] : tetrahedra[child][vertex];
  const Coordinates a = reference.vertex(child);
  const Coordinates b = reference.vertex(vertex);
  return node_at(reference, {(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2});
}

Rule make_rule(ReferenceCell reference)
{
  Rule rule = {};
  for (int child = 0; child < 1 << reference.dimension(); ++child)
    for (int v = 0; v < reference.n_vertices(); ++v)
    {
      rule.vertices[child][v] = child_vertex(reference, child, v);
      const Coordinates corner = reference.node(rule.vertices[child][v]);
      for (int n = 0; n < reference.n_nodes(2); ++n)
        for (int d = 0; d < 3; ++d)
          rule.nodes[child][n][d] += reference.shape(1, v, reference.node(n)).value * corner[d];
    }
  return rule;
}

/// The edge or face around each of a cell's second-order nodes. No other cell has a part in its centre.
struct MidpointEntities
{
  MeshView mesh;

  FELA_HOST_DEVICE VertexSet operator()(std::size_t cell, int midpoint) const
  {
    const ReferenceCell reference = mesh.reference_cell(cell);
    VertexSet set;
    if (midpoint < reference.n_edges())
      for (int end = 0; end < 2; ++end)
        set.insert(mesh.vertices_of(cell)[reference.edge_vertex(midpoint, end)]);
    else if (reference.kind == CellKind::hexahedron)
      set = face_vertices(mesh, cell, midpoint - reference.n_edges());
    return set;
  }
};

/// Makes one vertex of each midpoint, however many cells share it. The first of them owns it.
struct Midpoints
{
  MeshView mesh;
  int per_cell;
  Index n_old_vertices;
  const Index *owners;          ///< For each slot, the slot that owns its midpoint, or -1 if it has none.
  const Index *n_owners_before; ///< For each slot.

  FELA_HOST_DEVICE Index vertex(std::size_t cell, int node) const
  {
    const int midpoint = node - mesh.reference_cell(cell).n_vertices();
    return midpoint < 0 ? mesh.vertices_of(cell)[node]
                        : n_old_vertices + n_owners_before[owners[cell * per_cell + midpoint]];
  }
};

struct FindOwners
{
  MidpointEntities entities;
  EntityTable::View table;
  int per_cell;
  Index *owners;
  Index *is_owner;

  FELA_HOST_DEVICE void operator()(std::size_t slot) const
  {
    const std::size_t cell = slot / per_cell;
    const int midpoint = static_cast<int>(slot % per_cell);
    const ReferenceCell reference = entities.mesh.reference_cell(cell);
    const VertexSet set = entities(cell, midpoint);
    const bool exists = reference.n_vertices() + midpoint < reference.n_nodes(2);
    const auto own = static_cast<Index>(slot);
    owners[slot] = !exists ? -1 : set.empty() ? own : static_cast<Index>(table.first_slot(set));
    is_owner[slot] = owners[slot] == own;
  }
};

struct PlaceNewVertices
{
  Midpoints midpoints;
  const ByKind<StraightNodes> *straight;
  double *vertices;

  FELA_HOST_DEVICE void operator()(std::size_t slot) const
  {
    if (midpoints.owners[slot] != static_cast<Index>(slot))
      return;
    const MeshView &mesh = midpoints.mesh;
    const std::size_t cell = slot / midpoints.per_cell;
    const ReferenceCell reference = mesh.reference_cell(cell);
    const int node = reference.n_vertices() + static_cast<int>(slot % midpoints.per_cell);
    store_point(mesh.order == 2 ? mesh.node(cell, node) : (*straight)[reference].position(mesh, cell, node),
                mesh.dimension, vertices, midpoints.vertex(cell, node));
  }
};

struct MakeChildren
{
  Midpoints midpoints;
  const ByKind<Rule> *rules;
  Index *cell_vertices;
  double *child_midpoints;
  int *material_ids;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    const MeshView &mesh = midpoints.mesh;
    const std::size_t parent = cell >> mesh.dimension;
    const std::size_t child = cell - (parent << mesh.dimension);
    const ReferenceCell reference = mesh.reference_cell(parent);
    const Rule &rule = (*rules)[reference];
    const int width = ReferenceCell{mesh.kind}.n_vertices();
    for (int v = 0; v < width; ++v)
      cell_vertices[cell * width + v] =
          v < reference.n_vertices() ? midpoints.vertex(parent, rule.vertices[child][v]) : -1;
    for (int m = 0; m < mesh.midpoints_per_cell(); ++m)
      store_point(mesh.position(parent, rule.nodes[child][reference.n_vertices() + m]), mesh.dimension,
                  child_midpoints, cell * mesh.midpoints_per_cell() + m);
    material_ids[cell] = mesh.material_ids[parent];
  }
};

struct ChildFace
{
  int child;
  int face;
};

/// For each face of a cell, the faces of its children that cover it.
std::array<std::vector<ChildFace>, 6> split_faces(ReferenceCell reference)
{
  std::array<std::vector<ChildFace>, 6> parts;
  const auto covers = [&](ChildFace part, int face) {
    // Only on a face do the shape functions of its vertices sum to one.
    double sum = 0;
    for (int i = 0; i < reference.n_face_vertices(); ++i)
    {
      const Coordinates at =
          reference.node(child_vertex(reference, part.child, reference.face_vertex(part.face, i)));
      for (int j = 0; j < reference.n_face_vertices(); ++j)
        sum += reference.shape(1, reference.face_vertex(face, j), at).value;
    }
    return sum == reference.n_face_vertices();
  };
  for (int face = 0; face < reference.n_faces(); ++face)
    for (int child = 0; child < 1 << reference.dimension(); ++child)
      for (int child_face = 0; child_face < reference.n_faces(); ++child_face)
        if (covers({child, child_face}, face))
          parts[face].push_back({child, child_face});
  return parts;
}

Buffer<BoundaryFace> refine_boundary(const Mesh &mesh)
{
  const auto parts = ByKind<std::array<std::vector<ChildFace>, 6>>::make(mesh.dimension(), split_faces);
  const std::vector<CellKind> kinds = mesh.cell_kinds();
  std::vector<BoundaryFace> faces;
  for (const auto &[cell, face, id] : mesh.boundary_faces().to_host())
    for (const ChildFace &part : parts[{kinds[cell]}][face])
      faces.push_back({(cell << mesh.dimension()) + part.child, part.face, id});
  return sorted_faces(std::move(faces), mesh.executor());
}

/// Where the vertices of a cell's children lie in it.
std::vector<VertexWeights> weights_of_children(const Mesh &mesh)
{
  const int n_children = 1 << mesh.dimension();
  std::vector<VertexWeights> weights;
  for (const ReferenceCell reference : kinds_in(mesh))
    for (int child = 0; child < n_children; ++child)
      for (int v = 0; v < mesh.reference_cell().n_vertices(); ++v)
      {
        VertexWeights &of_vertex = weights.emplace_back();
        for (int w = 0; w < reference.n_vertices() && v < reference.n_vertices(); ++w)
          of_vertex[w] =
              reference.shape(1, w, reference.node(child_vertex(reference, child, v))).value > 0 ? 1 : 0;
      }
  return weights;
}

Mesh::Arrays split_cells(const Mesh &mesh)
{
  const Executor &executor = mesh.executor();
  const ReferenceCell reference = mesh.reference_cell();
  const int per_cell = reference.n_nodes(2) - reference.n_vertices();
  const std::size_t n_slots = mesh.n_cells() * per_cell;
  Buffer<Index> owners(n_slots, executor);
  auto n_owners_before = Buffer<Index>::zeros(n_slots + 1, executor);
  {
    const MidpointEntities entities = {mesh.view()};
    const EntityTable table = tabulate_entities(mesh.arrays(), per_cell, entities);
    parallel_for(executor, n_slots,
                 FindOwners{entities, table.view(), per_cell, owners.data(), n_owners_before.data()});
  }
  counts_to_starts(n_owners_before);
  const Midpoints midpoints = {mesh.view(), per_cell, static_cast<Index>(mesh.n_vertices()), owners.data(),
                               n_owners_before.data()};

  const std::size_t n_cells = mesh.n_cells() << mesh.dimension();
  Mesh::Arrays fine = without_arrays(mesh);
  fine.coarser = std::make_shared<const Mesh>(mesh);
  fine.vertices =
      Buffer<double>((mesh.n_vertices() + n_owners_before.read(n_slots)) * mesh.dimension(), executor);
  fine.cell_vertices = Buffer<Index>(n_cells * reference.n_vertices(), executor);
  fine.midpoints = Buffer<double>(mesh.arrays().midpoints.size() << mesh.dimension(), executor);
  fine.material_ids = Buffer<int>(n_cells, executor);
  executor.copy(fine.vertices.data(), mesh.view().vertices, mesh.arrays().vertices.bytes());
  const auto straight = StraightNodes::tabulate(mesh);
  parallel_for(executor, n_slots, PlaceNewVertices{midpoints, straight.data(), fine.vertices.data()});
  const auto rules = upload_one(ByKind<Rule>::make(mesh.dimension(), make_rule), executor);
  parallel_for(executor, n_cells,
               MakeChildren{midpoints, rules.data(), fine.cell_vertices.data(), fine.midpoints.data(),
                            fine.material_ids.data()});
  fine.boundary_faces = refine_boundary(mesh);
  return fine;
}

Mesh refine_once(const Mesh &mesh)
{
  Mesh::Arrays fine;
  mesh.communicator().fail_together([&] { fine = split_cells(mesh); });
  fine.sharing.common_vertices = find_common_nodes(mesh, fine.cell_vertices, weights_of_children(mesh));
  fine.sharing.n_global_cells <<= mesh.dimension();
  return Mesh(std::move(fine));
}
} // namespace

Mesh refine_global(const Mesh &mesh, unsigned int times)
{
  const double n_cells = static_cast<double>(mesh.communicator().max(mesh.n_cells())) *
                         std::exp2(static_cast<double>(times) * mesh.dimension());
  check_mesh_size(n_cells, static_cast<double>(mesh.n_vertices()));
  return times == 0 ? mesh : refine_global(refine_once(mesh), times - 1);
}
} // namespace fela::GridTools
