#include "fe/mesh_helpers.h"
#include "io/helpers.h"
#include "support/data.h"
#include "support/throws.h"

#include <fela/fe/grid_tools.h>
#include <fela/io/gmsh.h>

#include <random>

namespace fela::test
{
namespace
{
using Gmsh::read_mesh;
using testing::ElementsAre;
using testing::HasSubstr;

struct Sample
{
  const char *file;
  std::size_t n_cells;
  double volume;
  std::map<int, int> materials;
  std::map<int, int> groups_of_faces;
};

TEST(Gmsh, ReadsOtherPeoplesMeshes)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const Sample samples[] = {
      {"example", 744, 42.80116298, {{2, 744}}, {{1, 12}, {2, 8}, {3, 8}}},
      {"sphere_r6", 4625, 108.1870563, {{1, 4625}}, {{2, 150}}},
      {"grid_in_msh_01.3da.v41", 200, 1.47254196, {{2, 200}}, {{1, 460}}},
      {"beams", 851, 0.12, {{2, 851}}, {{1, 8}}},
      {"gmsh-3d-binary-64", 364, 1, {{1, 364}}, {{1, 160}}},
      {"square_bin_physnames", 242, 1, {{9, 242}}, {{5, 10}, {6, 10}, {7, 10}, {8, 10}}},
      {"tagged_gmsh4", 80, 0.55, {{8, 80}}, {{6, 8}, {7, 8}}},
      {"mixedtriquad", 52, 0.3864440765, {{3, 52}}, {{2, 22}}},
      {"quadratic_quad", 237, 0.7853975942, {{0, 237}}, {}},
      {"quadratic_sphere_tet", 722, 0.5235186377, {{0, 722}}, {}}};
  for (const Sample &sample : samples)
  {
    SCOPED_TRACE(sample.file);
    const Mesh mesh = read_mesh(data_path("meshes") / (sample.file + std::string(".msh")));
    EXPECT_EQ(mesh.n_cells(), sample.n_cells);
    EXPECT_NEAR(mesh.volume() / sample.volume, 1, 1e-9);
    EXPECT_NEAR(GridTools::refine_global(mesh).volume() / sample.volume, 1, 1e-9);
    std::map<int, int> materials;
    std::map<int, int> groups;
    const HostMesh host(mesh);
    for (const int id : host.material_ids)
      ++materials[id];
    for (const BoundaryFace &face : host.faces)
      ++groups[face.id];
    groups.erase(0);
    EXPECT_EQ(materials, sample.materials);
    EXPECT_EQ(groups, sample.groups_of_faces);
  }
  const Mesh ball = read_mesh(data_path("meshes/quadratic_sphere_tet.msh"));
  EXPECT_EQ(ball.boundary_faces().size(), 322U);
  EXPECT_EQ(GridTools::refine_global(ball).n_vertices(), 1310U);
  EXPECT_EQ(read_mesh(data_path("meshes/beams.msh")).boundary_id("fixed"), 1);
}

std::vector<std::filesystem::path> own_meshes()
{
  std::vector<std::filesystem::path> paths;
  for (const auto &entry : std::filesystem::directory_iterator(FELA_IO_TEST_FOLDER "/meshes"))
    if (entry.path().extension() == ".msh")
      paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

TEST(Gmsh, ReadsEveryFormThatGmshWrites)
{
  ASSERT_EQ(own_meshes().size(), 11U);
  for (const std::filesystem::path &path : own_meshes())
  {
    SCOPED_TRACE(path);
    const Mesh mesh = read_mesh(path);
    const double floor = mesh.dimension() == 2 ? 1 : 2;
    EXPECT_NEAR(mesh.volume(), 3 * floor, 1e-10);
    expect_measures(mesh, {{0, mesh.dimension() == 2 ? 6 : 18},
                           {mesh.boundary_id("floor"), floor},
                           {mesh.boundary_id("floor and roof"), 2 * floor},
                           {mesh.boundary_id("between"), floor}});
    EXPECT_THAT([&] { mesh.material_id("all"); }, throws("it has 'high layer', 'low layer'"));

    const HostMesh host(mesh);
    MeshView straight = host.view;
    straight.order = 1;
    for (std::size_t cell = 0; cell < mesh.n_cells(); ++cell)
    {
      const ReferenceCell reference = straight.reference_cell(cell);
      const double height =
          straight.position(cell, {0.2, 0.2, mesh.dimension() == 3 ? 0.2 : 0})[mesh.dimension() - 1];
      EXPECT_EQ(host.material_ids[cell], mesh.material_id(height < 1 ? "low layer" : "high layer"));
      for (int n = 0; n < reference.n_nodes(mesh.order()); ++n)
        EXPECT_THAT(host.view.node(cell, n), is_near(straight.position(cell, reference.node(n)), 1e-10));
    }
  }
}

TEST(Gmsh, LeavesTheGhostsOutOfOnePartition)
{
  const Mesh first = read_mesh(FELA_IO_TEST_FOLDER "/meshes/parts/tet4_1.msh");
  const Mesh second = read_mesh(FELA_IO_TEST_FOLDER "/meshes/parts/tet4_2.msh");
  EXPECT_EQ(first.n_cells() + second.n_cells(), 12U);
  EXPECT_NEAR(first.volume() + second.volume(), 6, 1e-14);
}

TEST(Gmsh, SurvivesDamageAnywhere)
{
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const std::filesystem::path &path : own_meshes())
  {
    const std::string whole = folder.read(path);
    for (int trial = 0; trial < 40; ++trial)
    {
      const auto cut = folder.write("bad.msh", whole.substr(0, random() % whole.find("$EndElements")));
      EXPECT_THAT([&] { read_mesh(cut); }, throws("bad.msh:"));
      std::string damaged = whole;
      damaged[random() % whole.size()] = static_cast<char>(trial % 2 == 0 ? random() : '0' + random() % 10);
      const auto read = [&] { EXPECT_GT(read_mesh(folder.write("bad.msh", damaged)).volume(), 0); };
      EXPECT_THAT(refusal(read), testing::AnyOf("nothing was thrown", HasSubstr("bad.msh:")));
    }
  }
}

const std::string square = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
5
40 0 1 7
10 0 0 7
50 5 5 5
9000000000 1 0 7
30 1 1 7
$EndNodes
$Elements
2
1 1 2 4 1 10 40
2 3 2 6 1 10 9000000000 30 40
$EndElements
)";

std::string replaced(std::string text, const std::string &from, const std::string &to)
{
  return text.replace(text.find(from), from.size(), to);
}

TEST(Gmsh, MapsTagsAndToleratesWhatEditorsDo)
{
  const ScratchFolder folder;
  std::string edited = "\xEF\xBB\xBF$Comments\n$Nodes\n$endcomments\n";
  for (const char c : square)
    edited += c == '\n' ? " \r\n\r\n" : c == ' ' ? "\t " : std::string(1, std::toupper(c));
  append_gzipped(folder / "packed.msh.gz", square);
  for (const auto &path :
       {folder.write("plain.msh", square.substr(0, square.size() - 1)), folder.write("edited.msh", edited),
        folder / "packed.msh.gz",
        folder.write("results.msh",
                     square + "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$NodeData\n0\n$EndNodeData\n")})
  {
    const Mesh mesh = read_mesh(path);
    EXPECT_THAT(HostMesh(mesh).vertices, ElementsAre(0, 1, 0, 0, 1, 0, 1, 1));
    EXPECT_THAT(HostMesh(mesh).cell_vertices, ElementsAre(1, 2, 0, 3));
    expect_measures(mesh, {{0, 3}, {4, 1}});
  }
}

TEST(Gmsh, NamesTheLineAndTheCause)
{
  const ScratchFolder folder;
  const std::string cases[][3] = {
      {"$MeshFormat", "solid", ":1: this is not a Gmsh mesh"},
      {"$MeshFormat\n", "$MeshFormat\r", ":1: '$MeshFormat' must have a line of its own"},
      {"$MeshFormat", "\xFF\xFE$", ": the text is encoded as UTF-16"},
      {"$MeshFormat", "$NOD", ":1: version 1 of the format is not supported"},
      {"$Nodes", "$MeshFormat\n2.2 1 8", ":5: the file is partly ASCII and partly binary"},
      {"$Nodes", "$Elements", ":5: 5 elements are announced, but only 0 nodes come before them"},
      {"2.2 0", "4 0", ":2: version 4 of the format is not supported"},
      {"\n5\n", "\n5000000000000\n",
       ":5: the number of nodes is 5000000000000, more than the file is long enough for"},
      {"\n5\n", "\n6\n", ":11: '$EndNodes' comes before"},
      {"\n5\n", "\n4\n", ":10: found '30' where $EndNodes should be"},
      {"50 5 5 5", "10 5 5 5", ":8: there are two nodes with the tag 10"},
      {"50 5 5 5", "50 5 5,5 5", ":8: the y coordinate '5,5' is not a number"},
      {"30 40\n", "30 41\n", ":15: there is no node with the tag 41"},
      {"30 40\n", "30\n", ":15: a node of the element is missing"},
      {"30 40\n", "40 30\n", ":15: cell 0 at (0, 0) is tangled"},
      {"30 1 1 7", "30 1 1 8", ":15: this element leaves the plane"},
      {"2 3 2", "2 6 2", ":15: the element type 6, the 6-node prism, is not supported"},
      {"2 3 2", "2 777 2", ":15: the element type 777 is not supported"},
      {"1 1 2 4 1 10 40", "1 9 0 10 30 40 10 30 40",
       ":15: this 4-node quadrilateral cannot share a mesh with a 6-node"},
      {"1 1 2 4 1 10 40", "1 4 0 10 30 40 50",
       ":15: this 4-node quadrilateral cannot be a face of a 4-node tetra"},
      {"1 10 40", "1 10 30", ": a face with the id 4 at (0, 0) belongs to no cell"},
      {"2 3 2 6 1 10 9000000000", "2 1 0", ": there are no elements of dimension 2 or 3"},
      {"$EndElements", "", ":16: the file ends before '$EndElements'"}};
  for (const auto &[from, to, message] : cases)
  {
    const auto path = folder.write("bad.msh", replaced(square, from, to));
    EXPECT_THAT([&] { read_mesh(path); }, throws(path.string() + message));
  }
  EXPECT_THAT([&] { read_mesh(folder / "none.msh"); }, throws("none.msh: cannot read the file"));
}

const std::string format_4 = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n";
const std::string three_nodes = "$Nodes\n1 3 1 3\n2 1 0 3\n1\n2\n3\n0 0 0\n1 0 0\n0 1 0\n$EndNodes\n";
const std::string one_triangle = "$Elements\n1 1 1 1\n2 1 2 1\n1 1 2 3\n$EndElements\n";

/// Puts surface 1 into the groups from 7 on.
std::string surface_in_groups(int n_groups)
{
  std::string text = concatenate("$Entities\n0 0 1 0\n1 0 0 0 1 1 0 ", n_groups);
  for (int k = 0; k < n_groups; ++k)
    text += ' ' + std::to_string(7 + k);
  return text + " 0\n$EndEntities\n";
}

TEST(Gmsh, TakesGroupsUpToTheLimitWhereverTheyStand)
{
  const ScratchFolder folder;
  const auto read = [&](int n_groups) {
    return read_mesh(
        folder.write("a.msh", format_4 + three_nodes + one_triangle + surface_in_groups(n_groups)));
  };
  EXPECT_THAT(HostMesh(read(1024)).material_ids, ElementsAre(7));
  EXPECT_THAT([&] { read(1025); }, throws(":21: an element cannot be in more than 1024 physical groups"));
}

TEST(Gmsh, StopsEarlyInAGzipBomb)
{
  const auto expect_refused = [](const std::string &start, const std::string &filler, const char *cause) {
    const ScratchFolder folder;
    const auto path = folder.write("bomb", gzip_bomb(format_4 + start, filler));
    EXPECT_THAT([&] { read_mesh(path); }, throws(cause));
  };
  const std::string padding(999, ' ');
  expect_refused("", "$", ":3: a line is longer");
  expect_refused("", padding + '\n', "MiB of blank lines");
  expect_refused("$Comments\n", "x\n" + padding, "too much text");
  expect_refused("$PhysicalNames\n100000000\n", "2 1 \"a\"\n" + padding, "too much text");
  expect_refused("$Nodes\n1 100000000 1 1\n2 1 0 100000000\n", "1\n", ":8: there are two nodes");
  expect_refused(three_nodes + "$Elements\n1 100000000 1 1\n2 1 2 100000000\n", "1 1 2 3\n",
                 ":15: 100000000 elements are announced, but only 3 nodes");
}

TEST(Gmsh, RefusesMoreNodesThanItCanNumber)
{
  const ScratchFolder folder;
  const auto path = folder.write("a.msh", concatenate(format_4, "$Nodes\n1 ", max_rows + 1, " 1 1\n"));
  std::filesystem::resize_file(path, 5 * max_rows); // a hole, which takes no space
  EXPECT_THAT([&] { read_mesh(path); }, throws(":5: there are more than the limit of 2147482624 nodes"));
}

TEST(Gmsh, ReadsBinaryDataAcrossBlocksThatHoldNoLineEnd)
{
  std::string file = "$MeshFormat\n4.1 1 4\n";
  const auto put = [&](auto... numbers) {
    (file.append(reinterpret_cast<const char *>(&numbers), sizeof numbers), ...);
  };
  constexpr int n = 750000;
  put(1);
  file += "\n$EndMeshFormat\n$Nodes\n";
  put(1, n, 1, n, 2, 1, 0, n);
  for (int tag = 1; tag <= n; ++tag)
    put(tag);
  file.append((n - 2) * sizeof(Coordinates), '\0');
  put(2., 0., 0., 0., 3., 0.);
  file += "\n$EndNodes\n$Elements\n";
  put(1, 1, 1, 1, 2, 1, 2, 1, 1, n - 2, n - 1, n);
  file += "\n$EndElements\n";
  const ScratchFolder folder;
  append_gzipped(folder / "large.msh.gz", file);
  for (const auto &path : {folder.write("large.msh", file), folder / "large.msh.gz"})
    EXPECT_NEAR(read_mesh(path).volume(), 3, 1e-14);
  const auto cut = folder.write("cut.msh", file.substr(0, file.size() - 16));
  EXPECT_THAT([&] { read_mesh(cut); },
              throws(concatenate("cut.msh: byte ", file.size() - 30, ": the file ends")));
}
} // namespace
} // namespace fela::test
