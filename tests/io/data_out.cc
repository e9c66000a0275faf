#include "fe/mesh_helpers.h"
#include "io/meshio.h"
#include "support/throws.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/grid_tools.h>
#include <fela/io/data_out.h>

namespace fela::test
{
namespace
{
using GridGenerator::subdivided_hyper_cube;
using nlohmann::json;
using Vector = DeviceVector<double>;

double polynomial(const Coordinates &x, int degree, int component)
{
  return std::pow(0.3 * x[0] - 0.5 * x[1] + 0.7 * x[2], degree) + component;
}

void add_polynomial(DataOut &out, const Mesh &mesh, const FiniteElement &element, const std::string &name)
{
  const DoFHandler dofs(mesh, element);
  const std::vector<double> points = dofs.support_points().to_host();
  std::vector<double> values(dofs.n_dofs());
  for (std::size_t i = 0; i < values.size(); ++i)
  {
    Coordinates x = {};
    std::copy_n(&points[i / element.n_components * mesh.dimension()], mesh.dimension(), x.begin());
    values[i] = polynomial(x, element.degree, static_cast<int>(i % element.n_components));
  }
  out.add_data_vector(dofs, Vector(values), name);
}

/// The signed volume of a simplex or parallelepiped in VTK's order of vertices.
double volume(const json &file, const json &cell)
{
  const std::map<std::string, std::array<int, 4>> axes_and_divisor = {{"triangle", {1, 2, 0, 2}},
                                                                      {"quad", {1, 3, 0, 1}},
                                                                      {"tetra", {1, 2, 3, 6}},
                                                                      {"hexahedron", {1, 3, 4, 1}}};
  const std::array<int, 4> &ends = axes_and_divisor.at(cell[0]);
  const auto x = [&](int vertex, int d) -> double {
    return file["points"][cell[1][vertex].get<int>()][d % 3];
  };
  const auto side = [&](int axis, int d) {
    return ends[axis] == 0 ? d % 3 == 2 : x(ends[axis], d) - x(0, d);
  };
  double determinant = 0;
  for (int d = 0; d < 3; ++d)
    determinant += side(0, d) * (side(1, d + 1) * side(2, d + 2) - side(1, d + 2) * side(2, d + 1));
  return determinant / ends[3];
}

/// The unit square as a quadrilateral and two triangles.
Mesh mixed_square()
{
  MeshData data;
  data.kinds = {CellKind::triangle, CellKind::quadrilateral, CellKind::triangle};
  data.points = {0, 0, 0.5, 0, 1, 0, 0, 1, 0.5, 1, 1, 1};
  data.cells = {1, 2, 5, 0, 1, 3, 4, 1, 5, 4};
  data.material_ids = {7, -8, 9};
  return Mesh(data);
}

TEST_F(Meshio, FindsEveryElementsFieldsOnPartsThatFillTheMesh)
{
  std::vector<Mesh> meshes = {mixed_square()};
  for (const CellKind kind : cell_kinds)
    meshes.push_back(subdivided_hyper_cube(kind, 2));
  std::vector<std::pair<Mesh, int>> cases;
  std::string names;
  for (const Mesh &mesh : meshes)
    for (int degree = 1; degree <= (mesh.is_mixed() || mesh.reference_cell().is_simplex() ? 3 : 8); ++degree)
    {
      DataOut out(mesh);
      add_polynomial(out, mesh, FE_Q((degree + 1) / 2), "p");
      add_polynomial(out, mesh, FESystem(FE_Q(degree), mesh.dimension()), "u");
      out.write_vtu(folder / concatenate(cases.size(), ".vtu"));
      names += concatenate(' ', cases.size(), ".vtu");
      cases.emplace_back(mesh, degree);
    }

  const json files = read(names);
  for (std::size_t k = 0; k < cases.size(); ++k)
  {
    const auto &[mesh, degree] = cases[k];
    SCOPED_TRACE(concatenate(mesh.reference_cell().name(), " of degree ", degree));
    const json &file = files.at(k);
    ASSERT_EQ(file["cells"].size(), mesh.n_cells() * std::pow(degree, mesh.dimension()));
    double total = 0;
    for (const json &cell : file["cells"])
    {
      ASSERT_GT(volume(file, cell), 0);
      total += volume(file, cell);
    }
    EXPECT_NEAR(total, 1, 1e-12);
    for (std::size_t i = 0; i < file["points"].size(); ++i)
    {
      const Coordinates x = file["points"][i];
      const Coordinates u = {polynomial(x, degree, 0), polynomial(x, degree, 1),
                             mesh.dimension() == 3 ? polynomial(x, degree, 2) : 0};
      ASSERT_THAT(file["point_data"]["u"][i].get<Coordinates>(), is_near(u));
      ASSERT_NEAR(file["point_data"]["p"][i], polynomial(x, (degree + 1) / 2, 0), 1e-13);
    }
  }
}

TEST_F(Meshio, FindsCellDataCurvedGeometryAndAwkwardNames)
{
  const auto lift = [](const Coordinates &x) { return Coordinates{x[0], x[1] + x[0] * x[0]}; };
  DataOut out(GridTools::transform(lift, GridTools::with_second_order(mixed_square())));
  const std::string name = "σ <&amp;> \"x\" 'y'";
  out.add_cell_data(Vector(std::vector<double>{1, 2, 3}), name);
  out.add_cell_data(Vector(std::vector<double>{1, 2, 3, 4, 5, 6}), "flux");
  out.write_vtu(folder / "a.vtu");
  const json file = read("a.vtu").at(0);
  EXPECT_EQ(file["cell_data"][name], (json{1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}));
  EXPECT_EQ(file["cell_data"]["material_id"], (json{7, 7, 7, 7, -8, -8, -8, -8, 9, 9, 9, 9}));
  EXPECT_EQ(file["cell_data"]["flux"][4], (json{3, 4, 0}));
  EXPECT_THAT(file["points"].get<std::vector<Coordinates>>(), testing::Contains(is_near({0.25, 0.0625, 0})));
}

TEST_F(Meshio, FindsEachStepOfATimeSeries)
{
  // Enough cells that an array fills exactly one compressed block, and others several.
  const Mesh mesh =
      GridGenerator::subdivided_hyper_rectangle(CellKind::quadrilateral, {192, 128}, {}, {1, 1});
  std::vector<double> values(mesh.n_cells());
  TimeSeries series(folder / "a&b.pvd");
  for (const double time : {0.1, 1. / 3})
  {
    for (std::size_t cell = 0; cell < values.size(); ++cell)
      values[cell] = std::sin(time * cell);
    DataOut out(mesh);
    out.add_cell_data(Vector(values), "wave");
    series.write(time, out);
  }
  EXPECT_THAT([&] { series.write(0.2, DataOut(mesh)); }, throws("does not come after"));
  const json files = read("'a&b.pvd' 'a&b-0001.vtu'");
  EXPECT_EQ(files[0], json::parse(R"([{"timestep": "0.1", "file": "a&b-0000.vtu"},
                                      {"timestep": "0.3333333333333333", "file": "a&b-0001.vtu"}])"));
  EXPECT_EQ(files[1]["cell_data"]["wave"].get<std::vector<double>>(), values);
}

TEST(DataOut, RefusesFieldsThatDoNotFit)
{
  const Mesh mesh = mixed_square();
  const DoFHandler dofs(mesh, FE_Q(1));
  DataOut out(mesh);
  out.add_data_vector(dofs, Vector(6), "u");
  EXPECT_THAT([&] { out.add_data_vector(dofs, Vector(5), "v"); }, throws("5 values for 6 unknowns"));
  EXPECT_THAT([&] { out.add_cell_data(Vector(4), "v"); }, throws("4 values for 3 cells"));
  EXPECT_THAT([&] { DataOut(mixed_square()).add_data_vector(dofs, Vector(6), "v"); }, throws("another mesh"));
  for (const char *name : {"", "u", "material_id", "two\nlines", "\xE4", "\uFFFF"})
    EXPECT_THAT([&] { out.add_cell_data(Vector(3), name); }, throws("name"));
  const ScratchFolder folder;
  EXPECT_THAT([&] { out.write_vtu(folder / "absent/a.vtu"); }, throws("cannot write"));
}
} // namespace
} // namespace fela::test
