#include "fe/mesh/parts.h"

#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>
#include <fela/fe/grid_generator.h>

namespace fela::GridGenerator
{
namespace
{
using Extents = std::array<Index, 3>;

struct PlaceVertices
{
  int dimension;
  Extents bricks;
  Coordinates lower;
  Coordinates upper;
  double *vertices;
  std::uint8_t *sides; ///< A bit for each side of the box that the vertex lies on.

  FELA_HOST_DEVICE void operator()(std::size_t vertex) const
  {
    Index rest = static_cast<Index>(vertex);
    int touched = 0;
    for (int d = 0; d < dimension; ++d)
    {
      const Index i = rest % (bricks[d] + 1);
      rest /= bricks[d] + 1;
      const double fraction = static_cast<double>(i) / bricks[d];
      vertices[vertex * dimension + d] = (1 - fraction) * lower[d] + fraction * upper[d];
      touched |= (i == 0 ? 1 : i == bricks[d] ? 2 : 0) << 2 * d;
    }
    sides[vertex] = static_cast<std::uint8_t>(touched);
  }
};

FELA_HOST_DEVICE int cells_per_brick(CellKind kind)
{
  return kind == CellKind::tetrahedron ? 6 : kind == CellKind::triangle ? 2 : 1;
}

/// The brick's corner that is a vertex of one of its cells.
FELA_HOST_DEVICE int brick_corner(CellKind kind, int cell, int vertex)
{
  constexpr std::int8_t triangles[2][3] = {{0, 1, 3}, {0, 3, 2}};
  // Paths along the edges from corner 0 to 7. Swapping the first and third vertex of every other one makes it
  // positive, and keeps the diagonal along which refinement gives the same shapes again.
  constexpr std::int8_t tetrahedra[6][4] = {{0, 1, 3, 7}, {3, 2, 0, 7}, {0, 2, 6, 7},
                                            {6, 4, 0, 7}, {0, 4, 5, 7}, {5, 1, 0, 7}};
  return kind == CellKind::tetrahedron ? tetrahedra[cell][vertex]
         : kind == CellKind::triangle  ? triangles[cell][vertex]
                                       : vertex;
}

struct ConnectCells
{
  CellKind kind;
  Extents bricks;
  Index top_half; ///< The largest power of two below the longest extent.
  Index *cell_vertices;

  /// The brick at a place along the Z-shaped curve, which skips what lies outside the box.
  FELA_HOST_DEVICE Extents locate(Index place) const
  {
    Extents corner = {};
    Extents size = bricks;
    for (Index half = top_half; half > 0; half /= 2)
      for (int d = 2; d >= 0; --d)
        if (const Index beyond = size[d] - half; beyond > 0)
        {
          size[d] = half;
          if (const Index n_lower = size[0] * size[1] * size[2]; place >= n_lower)
          {
            place -= n_lower;
            corner[d] += half;
            size[d] = beyond;
          }
        }
    return corner;
  }

  FELA_HOST_DEVICE void operator()(std::size_t brick) const
  {
    const Extents at = locate(static_cast<Index>(brick));
    const int n_vertices = ReferenceCell{kind}.n_vertices();
    Index *next = cell_vertices + brick * cells_per_brick(kind) * n_vertices;
    for (int cell = 0; cell < cells_per_brick(kind); ++cell)
      for (int v = 0; v < n_vertices; ++v)
      {
        const int bits = brick_corner(kind, cell, v);
        const Index line = (at[2] + (bits >> 2)) * (bricks[1] + 1) + at[1] + ((bits >> 1) & 1);
        *next++ = line * (bricks[0] + 1) + at[0] + (bits & 1);
      }
  }
};

/// Counts each cell's faces on the box's sides or, once there is room for them, lists them.
struct ListSides
{
  MeshView mesh;
  const std::uint8_t *sides;
  Index *starts;
  BoundaryFace *faces;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    const ReferenceCell reference = {mesh.kind};
    int count = 0;
    for (int face = 0; face < reference.n_faces(); ++face)
    {
      unsigned common = ~0U;
      for (int i = 0; i < reference.n_face_vertices() && common != 0; ++i)
        common &= sides[mesh.vertices_of(cell)[reference.face_vertex(face, i)]];
      if (common != 0 && faces != nullptr)
        faces[starts[cell] + count] = {static_cast<Index>(cell), face, side_of(common)};
      count += common != 0;
    }
    if (faces == nullptr)
      starts[cell] = count;
  }

  FELA_HOST_DEVICE static int side_of(unsigned bit)
  {
    int side = 0;
    while (bit >> side != 1)
      ++side;
    return side;
  }
};

Buffer<BoundaryFace> list_sides(const Mesh::Arrays &mesh, const Buffer<std::uint8_t> &sides)
{
  const Executor &executor = sides.executor();
  const std::size_t n_cells = mesh.material_ids.size();
  auto starts = Buffer<Index>::zeros(n_cells + 1, executor);
  parallel_for(executor, n_cells, ListSides{mesh.view(), sides.data(), starts.data(), nullptr});
  counts_to_starts(starts);
  Buffer<BoundaryFace> faces(starts.read(n_cells), executor);
  parallel_for(executor, n_cells, ListSides{mesh.view(), sides.data(), starts.data(), faces.data()});
  return faces;
}

std::map<std::string, int> side_names(int dimension)
{
  if (dimension == 2)
    return {{"left", 0}, {"right", 1}, {"bottom", 2}, {"top", 3}};
  return {{"left", 0}, {"right", 1}, {"front", 2}, {"back", 3}, {"bottom", 4}, {"top", 5}};
}
} // namespace

Mesh subdivided_hyper_rectangle(CellKind kind, const std::vector<std::size_t> &repetitions,
                                const Coordinates &lower, const Coordinates &upper, const Executor &executor)
{
  const ReferenceCell reference = {kind};
  const int dimension = reference.dimension();
  require(dimension > 1, "a mesh cannot be made of lines");
  require(std::ssize(repetitions) == dimension, "a ", reference.name(), " has ", dimension,
          " axes, but there are ", repetitions.size(), " repetitions");
  Extents bricks = {1, 1, 1};
  double n_bricks = 1;
  double n_vertices = 1;
  for (int d = 0; d < dimension; ++d)
  {
    require(repetitions[d] > 0, "axis ", d, " has no slices");
    require(lower[d] < upper[d] && std::isfinite(upper[d] - lower[d]), "axis ", d, " runs from ", lower[d],
            " to ", upper[d], ", which is not a finite, positive length");
    n_bricks *= static_cast<double>(repetitions[d]);
    n_vertices *= static_cast<double>(repetitions[d]) + 1;
    bricks[d] = static_cast<Index>(repetitions[d]);
  }
  internal::check_mesh_size(n_bricks * cells_per_brick(kind), n_vertices);

  Buffer<std::uint8_t> sides(static_cast<std::size_t>(n_vertices), executor);
  Mesh::Arrays mesh;
  mesh.kind = kind;
  mesh.material_ids =
      Buffer<int>::zeros(static_cast<std::size_t>(n_bricks) * cells_per_brick(kind), executor);
  mesh.vertices = Buffer<double>(sides.size() * dimension, executor);
  mesh.cell_vertices = Buffer<Index>(mesh.material_ids.size() * reference.n_vertices(), executor);
  mesh.midpoints = Buffer<double>(executor);
  parallel_for(executor, sides.size(),
               PlaceVertices{dimension, bricks, lower, upper, mesh.vertices.data(), sides.data()});
  const Index top_half = Index{1} << (bits_below(std::ranges::max(bricks)) - 1);
  parallel_for(executor, static_cast<std::size_t>(n_bricks),
               ConnectCells{kind, bricks, top_half, mesh.cell_vertices.data()});
  mesh.boundary_faces = list_sides(mesh, sides);
  mesh.boundary_names = side_names(dimension);
  return Mesh(std::move(mesh));
}

Mesh subdivided_hyper_cube(CellKind kind, std::size_t repetitions, const Executor &executor)
{
  return subdivided_hyper_rectangle(kind, std::vector(ReferenceCell{kind}.dimension(), repetitions),
                                    {0, 0, 0}, {1, 1, 1}, executor);
}
} // namespace fela::GridGenerator
