#include "fe/mesh_helpers.h"
#include "support/throws.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/grid_tools.h>

#include <numbers>
#include <numeric>
#include <random>
#include <set>

namespace fela::test
{
namespace
{
using enum CellKind;
using GridGenerator::subdivided_hyper_cube;
using GridTools::refine_global;
using GridTools::with_second_order;
using testing::ElementsAre;

/// The box [1, 2] x [0, 2] x [-1, 2] in 3 x 5 x 2 bricks, or its floor.
Mesh box(CellKind kind)
{
  std::vector<std::size_t> repetitions = {3, 5, 2};
  repetitions.resize(ReferenceCell{kind}.dimension());
  return GridGenerator::subdivided_hyper_rectangle(kind, repetitions, {1, 0, -1}, {2, 2, 2});
}

/// On the box its Jacobian is 1 + x, which makes the volume 2.5 times as large.
Coordinates bend(const Coordinates &x)
{
  return {x[0] + x[0] * x[0] / 2, x[1] + x[0] * x[0], x[2] + x[0] * x[1]};
}

/// The cells of a mesh with their own copies of the midpoints, and no faces.
MeshData data_of(const Mesh &mesh)
{
  const HostMesh host(mesh);
  MeshData data;
  data.kinds = mesh.cell_kinds();
  data.order = mesh.order();
  data.points = host.vertices;
  for (std::size_t cell = 0; cell < mesh.n_cells(); ++cell)
  {
    const ReferenceCell reference = {data.kinds[cell]};
    data.cells.insert(data.cells.end(), host.view.vertices_of(cell),
                      host.view.vertices_of(cell) + reference.n_vertices());
    for (int n = reference.n_vertices(); n < reference.n_nodes(mesh.order()); ++n)
    {
      data.cells.push_back(data.points.size() / mesh.dimension());
      const Coordinates x = host.view.node(cell, n);
      data.points.insert(data.points.end(), x.begin(), x.begin() + mesh.dimension());
    }
  }
  return data;
}

/// A unit square and a triangle to its right, both clockwise, after a point that neither uses.
MeshData house()
{
  MeshData data;
  data.kinds = {quadrilateral, triangle};
  data.points = {9, 9, 0, 0, 1, 0, 0, 1, 1, 1, 2, 0.5};
  data.cells = {1, 3, 2, 4, 2, 4, 5};
  data.material_ids = {4, 6};
  data.faces = {{{1, 3, -1, -1}, 7}, {{3, 1, -1, -1}, 8}, {{4, 2, -1, -1}, 9}, {{1, 3, -1, -1}, 7}};
  data.material_names = {{"roof", 6}};
  data.boundary_names = {{"floor", 7}, {"ceiling", 9}};
  return data;
}

MeshData one_cell(CellKind kind, const std::vector<double> &points)
{
  MeshData data;
  data.kinds = {kind};
  data.points = points;
  data.cells.resize(points.size() / ReferenceCell{kind}.dimension());
  data.order = std::ssize(data.cells) > ReferenceCell{kind}.n_vertices() ? 2 : 1;
  std::iota(data.cells.begin(), data.cells.end(), 0);
  return data;
}

TEST(ReferenceCell, ShapeFunctionsInterpolateAndHaveTheirGradients)
{
  for (const CellKind kind : {line, triangle, quadrilateral, tetrahedron, hexahedron})
    for (const int order : {1, 2})
    {
      const ReferenceCell reference = {kind};
      Coordinates at = {};
      for (int d = 0; d < reference.dimension(); ++d)
        at[d] = 0.1 + 0.13 * d;
      for (int n = 0; n < reference.n_nodes(order); ++n)
      {
        for (int m = 0; m < reference.n_nodes(order); ++m)
          EXPECT_EQ(reference.shape(order, n, reference.node(m)).value, n == m) << reference.name();
        for (int d = 0; d < reference.dimension(); ++d)
        {
          const auto shifted = [&](double step) {
            Coordinates x = at;
            x[d] += step;
            return reference.shape(order, n, x).value;
          };
          EXPECT_NEAR(reference.shape(order, n, at).gradient[d], shifted(0.5) - shifted(-0.5), 1e-14);
        }
      }
    }
}

TEST(GridGenerator, BoxesHaveTheirVolumeAndSides)
{
  for (const CellKind kind : cell_kinds)
    for (const unsigned times : {0, 1})
    {
      SCOPED_TRACE(ReferenceCell{kind}.name());
      const Mesh mesh = refine_global(box(kind), times);
      const bool is_flat = mesh.dimension() == 2;
      EXPECT_NEAR(mesh.volume(), is_flat ? 2 : 6, 1e-13);
      EXPECT_EQ(mesh.n_vertices(), times == 0 ? 4 * 6 * (is_flat ? 1 : 3) : 7 * 11 * (is_flat ? 1 : 5));
      if (is_flat)
        expect_measures(mesh, {{0, 2}, {1, 2}, {2, 1}, {3, 1}});
      else
        expect_measures(mesh, {{0, 6}, {1, 6}, {2, 3}, {3, 3}, {4, 2}, {5, 2}});
      EXPECT_EQ(mesh.boundary_id("top"), is_flat ? 3 : 5);

      // Matching the faces anew finds the same boundary only if the cells conform.
      const HostMesh host(mesh);
      const HostMesh imported{Mesh(data_of(mesh))};
      EXPECT_EQ(imported.cell_vertices, host.cell_vertices);
      ASSERT_EQ(imported.faces.size(), host.faces.size());
      for (std::size_t k = 0; k < host.faces.size(); ++k)
      {
        const BoundaryFace &face = host.faces[k];
        EXPECT_EQ(imported.faces[k], (BoundaryFace{face.cell, face.face, 0}));
        EXPECT_EQ(host.corner(face, 1)[face.id / 2], (std::array{1, 2, 0, 2, -1, 2}[face.id]));
      }
    }
}

TEST(GridGenerator, ConsecutiveCellsShareTheirVertices)
{
  const HostMesh mesh(subdivided_hyper_cube(hexahedron, 12));
  for (auto first = mesh.cell_vertices.begin(); first != mesh.cell_vertices.end(); first += 64 * 8)
    EXPECT_EQ(std::set(first, first + 64 * 8).size(), 125U);
}

TEST(GridGenerator, RefusesWhatIsNoBox)
{
  using GridGenerator::subdivided_hyper_rectangle;
  EXPECT_THAT([] { subdivided_hyper_cube(line, 2); }, throws("lines"));
  EXPECT_THAT([] { subdivided_hyper_cube(triangle, 0); }, throws("no slices"));
  EXPECT_THAT([] { subdivided_hyper_cube(hexahedron, 1ULL << 32); }, throws("too large"));
  EXPECT_THAT([] { subdivided_hyper_rectangle(hexahedron, {1, 1}, {}, {1, 1, 1}); }, throws("has 3 axes"));
  EXPECT_THAT([] { subdivided_hyper_rectangle(triangle, {1, 1}, {}, {1, 0}); },
              throws("axis 1 runs from 0 to 0"));
  EXPECT_THAT([] { refine_global(box(hexahedron), 12); }, throws("too large"));
}

TEST(Mesh, MixesKindsAndKeepsIdsThroughRefinement)
{
  const Mesh mesh(house());
  EXPECT_EQ(mesh.n_vertices(), 5U);
  EXPECT_THAT(mesh.cell_kinds(), ElementsAre(quadrilateral, triangle));
  for (const Mesh &each : {mesh, refine_global(mesh, 2), refine_global(with_second_order(mesh))})
  {
    EXPECT_NEAR(each.volume(), 1.5, 1e-14);
    expect_measures(each, {{0, 2 + std::sqrt(5.)}, {7, 1}, {8, 1}, {9, 1}});
    EXPECT_EQ(each.material_id("roof"), 6);
  }
  EXPECT_EQ(refine_global(mesh).n_vertices(), 12U);
  EXPECT_THAT(HostMesh(refine_global(mesh)).material_ids, ElementsAre(4, 4, 4, 4, 6, 6, 6, 6));
  EXPECT_THAT([&] { mesh.boundary_id("wall"); },
              throws("no boundary named 'wall'; it has 'ceiling', 'floor'"));
}

TEST(Mesh, MirrorsCellsOneByOne)
{
  for (const CellKind kind : cell_kinds)
  {
    // Two copies of a curved mesh, one of them in a mirror.
    const Mesh half = GridTools::transform(bend, with_second_order(box(kind)));
    const MeshData original = data_of(half);
    MeshData data = original;
    data.kinds = {kind};
    for (std::size_t k = 0; k < original.points.size(); ++k)
      data.points.push_back(k % half.dimension() == 0 ? -original.points[k] : original.points[k]);
    for (const Index point : original.cells)
      data.cells.push_back(point + original.points.size() / half.dimension());
    const Mesh mesh(data);
    EXPECT_NEAR(mesh.volume(), 2 * 2.5 * box(kind).volume(), 1e-12);
    EXPECT_EQ(mesh.boundary_faces().size(), 2 * half.boundary_faces().size());
  }
}

TEST(Mesh, FindsTheBoundaryOfALargeShuffledFan)
{
  constexpr int n = 5000;
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  MeshData data = one_cell(triangle, {0, 0});
  data.cells.clear();
  for (int k = 0; k < n; ++k)
  {
    const double angle = 2 * std::numbers::pi * k / n;
    data.points.insert(data.points.end(), {std::cos(angle), std::sin(angle)});
    data.cells.insert(data.cells.end(), {0, 1 + order[k], 1 + (order[k] + 1) % n});
  }
  expect_measures(Mesh(data), {{0, 2 * n * std::sin(std::numbers::pi / n)}});
}

TEST(Mesh, NamesATangledCell)
{
  const auto refuses = [](const MeshData &data, const char *message) {
    EXPECT_THAT([&] { Mesh{data}; }, throws<TangledCell>(message));
  };
  refuses(one_cell(quadrilateral, {0, 0, 1, 0, 1, 1, 0, 1}), "cell 0 at (0, 0) is tangled");
  refuses(one_cell(quadrilateral, {0, 0, 1, 0, 0, 1, 0.3, 0.3}), "is tangled");
  refuses(one_cell(triangle, {0, 0, 0.1, 0.7, 0.3, 2.1}), "is flat");
  refuses(one_cell(triangle, {0, 0, 1, 0, 0, 1, 0.5, 0.6, 0.5, 0.5, 0, 0.5}), "is tangled");
  refuses(one_cell(hexahedron, {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1}),
          "is tangled");
  MeshData data = house();
  data.cells.back() = 4;
  refuses(data, "cell 1 at (1, 0) is collapsed");
  data = one_cell(triangle, {0, 0, 1, 0, 0, 1});
  data.points.insert(data.points.end(), {0, -1, 1, 1});
  data.cells.insert(data.cells.end(), {0, 1, 3, 0, 1, 4});
  refuses(data, "cell 2 at (0, 0) overlaps");

  EXPECT_NEAR(Mesh(one_cell(quadrilateral, {0, 0, 1, 0, 0, 1, 0.5, 0.5})).volume(), 0.5, 1e-15);
  EXPECT_NEAR(Mesh(one_cell(triangle, {0, 0, 1e-20, 0, 0, 1e-30})).volume(), 5e-51, 1e-65);
}

TEST(Mesh, RefusesArraysThatDoNotFit)
{
  const auto refuses = [](const char *message, void (*damage)(MeshData &)) {
    MeshData data = house();
    damage(data);
    EXPECT_THAT([&] { Mesh{data}; }, throws(message));
  };
  refuses("needs cells", [](MeshData &data) { data = {}; });
  refuses("order of the geometry is 3", [](MeshData &data) { data.order = 3; });
  refuses("both a triangle and a hexahedron", [](MeshData &data) { data.kinds[0] = hexahedron; });
  refuses("need 7 nodes, but there are 6", [](MeshData &data) { data.cells.pop_back(); });
  refuses("need 8 nodes, but there are 7", [](MeshData &data) { data.kinds.pop_back(); });
  refuses("1 material ids for 2 cells", [](MeshData &data) { data.material_ids.pop_back(); });
  refuses("11 coordinates", [](MeshData &data) { data.points.pop_back(); });
  refuses("point 2 is not finite", [](MeshData &data) { data.points[5] = NAN; });
  refuses("cell 1 has the point 6", [](MeshData &data) { data.cells[5] = 6; });
  refuses("face 1 has the point -1", [](MeshData &data) { data.faces[1].vertices[1] = -1; });
  refuses("id 8 belongs to no cell", [](MeshData &data) { data.faces[1].vertices[0] = 0; });
  refuses("id 8 at (1, 1) belongs to no cell", [](MeshData &data) { data.faces[1].vertices[0] = 4; });
}

TEST(GridTools, RefinementFollowsCurvedGeometry)
{
  for (const CellKind kind : cell_kinds)
  {
    const Mesh straight = with_second_order(box(kind));
    const Mesh mesh = refine_global(GridTools::transform(bend, straight));
    EXPECT_NEAR(mesh.volume(), 2.5 * straight.volume(), 1e-12);
    const HostMesh fine(mesh);
    const HostMesh unbent(refine_global(straight));
    const HostMesh coarse(*mesh.coarser());
    const Coordinates at = {0.2, 0.3, mesh.dimension() == 3 ? 0.1 : 0};
    for (std::size_t cell = 0; cell < mesh.n_cells(); ++cell)
    {
      Coordinates expected = bend(unbent.view.position(cell, at));
      expected[2] *= mesh.dimension() - 2;
      EXPECT_THAT(fine.view.position(cell, at), is_near(expected));
      if (mesh.reference_cell().is_simplex())
        continue;
      const Coordinates corner = mesh.reference_cell().vertex(cell % (1 << mesh.dimension()));
      const Coordinates in_parent = {(corner[0] + at[0]) / 2, (corner[1] + at[1]) / 2,
                                     (corner[2] + at[2]) / 2};
      EXPECT_THAT(coarse.view.position(cell >> mesh.dimension(), in_parent), is_near(expected));
    }
  }
}

TEST(GridTools, RefinedKuhnTetrahedraKeepTheirShape)
{
  const HostMesh mesh(refine_global(subdivided_hyper_cube(tetrahedron, 1), 3));
  for (std::size_t cell = 0; cell < mesh.material_ids.size(); ++cell)
  {
    std::multiset<double> squares;
    for (int v = 0; v < 4; ++v)
      for (int w = 0; w < v; ++w)
      {
        const Coordinates a = mesh.view.node(cell, v);
        const Coordinates b = mesh.view.node(cell, w);
        squares.insert(std::round(64 * std::pow(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]), 2)));
      }
    ASSERT_THAT(squares, ElementsAre(1, 1, 1, 2, 2, 3));
  }
}

TEST(GridTools, TransformKeepsTheCoarserMeshesThatItDoesNotTangle)
{
  const auto wrap = [](const Coordinates &x) {
    const double angle = 1.5 * std::numbers::pi * x[1];
    return Coordinates{(1 + x[0]) * std::cos(angle), (1 + x[0]) * std::sin(angle)};
  };
  const Mesh square = refine_global(subdivided_hyper_cube(quadrilateral, 1), 2);
  const Mesh ring = GridTools::transform(wrap, square);
  ASSERT_NE(ring.coarser(), nullptr);
  EXPECT_NEAR(ring.coarser()->volume(), 3 * std::sin(0.75 * std::numbers::pi), 1e-14);
  EXPECT_EQ(ring.coarser()->coarser(), nullptr);

  const auto mirror = [](const Coordinates &x) { return Coordinates{-x[0], x[1]}; };
  const auto invert = [](const Coordinates &x) { return Coordinates{1 / x[0], x[1]}; };
  EXPECT_THAT([&] { GridTools::transform(mirror, square); }, throws<TangledCell>("inside out"));
  EXPECT_THAT([&] { GridTools::transform(invert, square); }, throws("(0, 0, 0) is not finite"));
}

TEST(Partition, AlongTheCurveCutsASquareIntoItsQuadrants)
{
  const Mesh mesh = GridGenerator::subdivided_hyper_cube(CellKind::triangle, 6);
  const HostMesh on_host(mesh);
  const std::vector<int> parts = GridTools::partition_along_curve(mesh, 4);
  for (std::size_t cell = 0; cell < mesh.n_cells(); ++cell)
  {
    const Coordinates centre = on_host.view.position(cell, {0.3, 0.3, 0});
    EXPECT_EQ(parts[cell], (centre[0] > 0.5 ? 1 : 0) + (centre[1] > 0.5 ? 2 : 0));
  }
  EXPECT_THAT([&] { GridTools::partition(mesh, 0); }, throws("cut into 0 parts"));
}
} // namespace
} // namespace fela::test
