#include "fe/mesh/straight_nodes.h"

#include <fela/base/parallel.h>
#include <fela/fe/grid_tools.h>

namespace fela::GridTools
{
namespace
{
using PointMap = std::function<Coordinates(const Coordinates &)>;

/// Everything but the positions and the coarser meshes.
Mesh::Arrays copy_of_cells(const Mesh &mesh)
{
  Mesh::Arrays copy = internal::without_arrays(mesh);
  copy.cell_vertices = mesh.arrays().cell_vertices.clone();
  copy.material_ids = mesh.arrays().material_ids.clone();
  copy.boundary_faces = mesh.boundary_faces().clone();
  return copy;
}

Buffer<double> images(const PointMap &function, const Buffer<double> &points, int dimension)
{
  std::vector<double> coordinates = points.to_host();
  for (std::size_t k = 0; k < coordinates.size() / dimension; ++k)
  {
    const Coordinates point = internal::load_point(&coordinates[k * dimension], dimension);
    const Coordinates image = function(point);
    for (int d = 0; d < dimension; ++d)
      require(std::isfinite(image[d]), "the image of (", point[0], ", ", point[1], ", ", point[2],
              ") is not finite");
    internal::store_point(image, dimension, coordinates.data(), k);
  }
  return internal::upload(coordinates, points.executor());
}

struct PlaceMidpoints
{
  MeshView straight;
  const internal::ByKind<internal::StraightNodes> *nodes;

  int per_cell;
  double *midpoints;

  FELA_HOST_DEVICE void operator()(std::size_t slot) const
  {
    const std::size_t cell = slot / per_cell;
    const ReferenceCell reference = straight.reference_cell(cell);
    const int node = reference.n_vertices() + static_cast<int>(slot % per_cell);
    const Coordinates x =
        (*nodes)[reference].position(straight, cell, node < reference.n_nodes(2) ? node : 0);
    internal::store_point(x, straight.dimension, midpoints, slot);
  }
};

Mesh::Arrays moved_cells(const PointMap &function, const Mesh &mesh)
{
  Mesh::Arrays moved = copy_of_cells(mesh);
  moved.vertices = images(function, mesh.arrays().vertices, mesh.dimension());
  moved.midpoints = images(function, mesh.arrays().midpoints, mesh.dimension());
  internal::check_orientation(moved);
  return moved;
}

/// Null if the mesh is too coarse to follow the new shape, on any rank.
std::shared_ptr<const Mesh> moved_if_possible(const PointMap &function, const Mesh *mesh)
{
  if (mesh == nullptr)
    return nullptr;
  Mesh::Arrays moved;
  bool is_tangled = false;
  mesh->communicator().fail_together([&] {
    try
    {
      moved = moved_cells(function, *mesh);
    }
    catch (const TangledCell &)
    {
      is_tangled = true;
    }
  });
  if (mesh->communicator().any(is_tangled))
    return nullptr;
  moved.coarser = moved_if_possible(function, mesh->coarser());
  return std::make_shared<const Mesh>(std::move(moved));
}
} // namespace

Mesh transform(const PointMap &function, const Mesh &mesh)
{
  Mesh::Arrays moved;
  mesh.communicator().fail_together([&] { moved = moved_cells(function, mesh); });
  moved.coarser = moved_if_possible(function, mesh.coarser());
  return Mesh(std::move(moved));
}

Mesh with_second_order(const Mesh &mesh)
{
  if (mesh.order() == 2)
    return mesh;
  Mesh::Arrays curved = copy_of_cells(mesh);
  curved.order = 2;
  curved.vertices = mesh.arrays().vertices.clone();
  const int per_cell = curved.view().midpoints_per_cell();
  curved.midpoints = Buffer<double>(mesh.n_cells() * per_cell * mesh.dimension(), mesh.executor());
  const auto nodes = internal::StraightNodes::tabulate(mesh);
  parallel_for(mesh.executor(), mesh.n_cells() * per_cell,
               PlaceMidpoints{mesh.view(), nodes.data(), per_cell, curved.midpoints.data()});
  if (mesh.coarser() != nullptr)
    curved.coarser = std::make_shared<const Mesh>(with_second_order(*mesh.coarser()));
  return Mesh(std::move(curved));
}
} // namespace fela::GridTools
