#pragma once

#include <fela/fe/mesh.h>

#include <gmock/gmock.h>

#include <cmath>

namespace fela::test
{
inline constexpr CellKind cell_kinds[] = {CellKind::triangle, CellKind::quadrilateral, CellKind::tetrahedron,
                                          CellKind::hexahedron};

/// A mesh's arrays on the host.
class HostMesh
{
public:
  explicit HostMesh(const Mesh &mesh)
      : vertices(mesh.arrays().vertices.to_host()), cell_vertices(mesh.arrays().cell_vertices.to_host()),
        midpoints(mesh.arrays().midpoints.to_host()), material_ids(mesh.arrays().material_ids.to_host()),
        faces(mesh.boundary_faces().to_host()),
        view{mesh.dimension(), mesh.order(),         mesh.reference_cell().kind, mesh.is_mixed(),
             vertices.data(),  cell_vertices.data(), midpoints.data(),           material_ids.data()}
  {}
  HostMesh(const HostMesh &) = delete;

  Coordinates corner(const BoundaryFace &face, int i) const
  {
    return view.node(face.cell, view.reference_cell(face.cell).face_vertex(face.face, i));
  }

  /// The total length or area of the faces with each id, if they are segments, triangles or parallelograms.
  std::map<int, double> boundary_measures() const
  {
    std::map<int, double> measures;
    for (const BoundaryFace &face : faces)
    {
      const auto side = [&](int i, int d) { return corner(face, i)[d] - corner(face, 0)[d]; };
      const auto minor = [&](int d, int e) { return side(1, d) * side(2, e) - side(1, e) * side(2, d); };
      measures[face.id] += view.dimension == 2 ? std::hypot(side(1, 0), side(1, 1))
                                               : std::hypot(minor(0, 1), minor(1, 2), minor(2, 0)) /
                                                     (view.kind == CellKind::tetrahedron ? 2 : 1);
    }
    return measures;
  }

  std::vector<double> vertices;
  std::vector<Index> cell_vertices;
  std::vector<double> midpoints;
  std::vector<int> material_ids;
  std::vector<BoundaryFace> faces;
  MeshView view;
};

inline auto is_near(const Coordinates &point, double tolerance = 1e-13)
{
  return testing::Pointwise(testing::DoubleNear(tolerance), point);
}

inline void expect_measures(const Mesh &mesh, const std::map<int, double> &expected)
{
  std::map<int, double> found = HostMesh(mesh).boundary_measures();
  EXPECT_EQ(found.size(), expected.size());
  for (const auto &[id, measure] : expected)
    EXPECT_NEAR(found[id], measure, 1e-10) << "boundary id " << id;
}
} // namespace fela::test
