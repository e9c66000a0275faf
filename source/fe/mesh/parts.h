#pragma once

#include <fela/fe/mesh.h>

#include <span>

/// The steps that the makers of meshes share.
namespace fela::internal
{
/// Throws unless a mesh of this size is within the limits. The counts are real so that products cannot
/// overflow.
void check_mesh_size(double n_cells, double n_vertices);

/// Mirrors each cell whose Jacobian is negative throughout. Throws TangledCell.
void reorient_cells(Mesh::Arrays &mesh);

/// Throws TangledCell unless every Jacobian is positive.
void check_orientation(const Mesh::Arrays &mesh);

/// The faces that have one cell, and the listed ones, whose vertices are numbered as in the mesh.
Buffer<BoundaryFace> find_boundary(const Mesh::Arrays &mesh, std::span<const MeshData::Face> listed);

/// The two cells of each inner face. Waits.
std::vector<std::array<Index, 2>> neighbouring_cells(const Mesh::Arrays &mesh);

/// Sorts the faces, drops repetitions and uploads them.
Buffer<BoundaryFace> sorted_faces(std::vector<BoundaryFace> faces, const Executor &executor);

/// As in "(0.5, 1)".
std::string describe_vertex(const Mesh::Arrays &mesh, std::size_t vertex);

/// As in "cell 17 at (0.5, 1)".
std::string describe_cell(const Mesh::Arrays &mesh, std::size_t cell);

/// The kind, order, names and sharing.
Mesh::Arrays without_arrays(const Mesh &mesh);

FELA_HOST_DEVICE inline void store_point(const Coordinates &point, int dimension, double *points,
                                         std::size_t place)
{
  for (int d = 0; d < dimension; ++d)
    points[place * dimension + d] = point[d];
}

/// The second-order node at a position.
FELA_HOST_DEVICE constexpr int node_at(ReferenceCell reference, const Coordinates &position)
{
  int n = 0;
  while (reference.node(n) != position)
    ++n;
  return n;
}

/// Something that depends on a cell's kind, for both kinds that a mesh may hold.
template <typename T>
struct ByKind
{
  T of_simplex;
  T of_cube;

  template <typename Make>
  static ByKind make(int dimension, const Make &make_one)
  {
    return {make_one(ReferenceCell{dimension == 2 ? CellKind::triangle : CellKind::tetrahedron}),
            make_one(ReferenceCell{dimension == 2 ? CellKind::quadrilateral : CellKind::hexahedron})};
  }

  FELA_HOST_DEVICE const T &operator[](ReferenceCell reference) const
  {
    return reference.is_simplex() ? of_simplex : of_cube;
  }
};

template <typename T>
Buffer<T> upload(const std::vector<T> &values, const Executor &executor)
{
  return Buffer<T>(std::span<const T>(values), executor);
}

/// Tables that kernels index go through memory: as arguments they would be copied to each thread's stack.
template <typename T>
Buffer<T> upload_one(const T &value, const Executor &executor)
{
  return Buffer<T>(std::span<const T>(&value, 1), executor);
}
} // namespace fela::internal
