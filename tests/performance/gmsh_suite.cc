#include "io/gmsh/element_types.h"
#include "performance/benchmark.h"
#include "support/scratch_folder.h"

#include <fela/fe/grid_generator.h>
#include <fela/io/gmsh.h>

#include <charconv>

namespace fela::benchmark
{
namespace
{
struct Records
{
  bool is_binary;
  std::string bytes;

  template <typename Number>
  void put(Number number)
  {
    char digits[32];
    if (is_binary)
      bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
    else
      bytes.append(digits, std::to_chars(digits, std::end(digits), number).ptr) += ' ';
  }

  template <typename... Numbers>
  void end_with(Numbers... numbers)
  {
    (put(numbers), ...);
    if (!is_binary)
      bytes.back() = '\n';
  }
};

/// The nodes and cells in version 4.1 of the format.
std::string gmsh_file(const Mesh &mesh, const Gmsh::ElementType &type, bool is_binary)
{
  constexpr std::size_t one = 1;
  Records file{is_binary, concatenate("$MeshFormat\n4.1 ", is_binary, " 8\n")};
  if (is_binary)
    file.put(1);

  file.bytes += "\n$EndMeshFormat\n$Nodes\n";
  file.end_with(one, mesh.n_vertices(), one, mesh.n_vertices());
  file.end_with(3, 1, 0, mesh.n_vertices());
  for (std::size_t tag = 1; tag <= mesh.n_vertices(); ++tag)
    file.end_with(tag);
  const std::vector<double> x = mesh.arrays().vertices.to_host();
  for (std::size_t k = 0; k < x.size(); k += 3)
    file.end_with(x[k], x[k + 1], x[k + 2]);

  file.bytes += "\n$EndNodes\n$Elements\n";
  file.end_with(one, mesh.n_cells(), one, mesh.n_cells());
  file.end_with(3, 1, type.number, mesh.n_cells());
  const std::vector<Index> vertices = mesh.arrays().cell_vertices.to_host();
  for (std::size_t cell = 0; cell < mesh.n_cells(); ++cell)
  {
    file.put(cell + 1);
    for (const int v : type.places) // at order 1 this permutation is its own inverse
      file.put(one + vertices[cell * type.places.size() + v]);
    file.end_with();
  }
  return std::move(file.bytes) + "\n$EndElements\n";
}

void time_reading(const Run &run, const Gmsh::ElementType &type, std::size_t slices)
{
  const Mesh mesh = GridGenerator::subdivided_hyper_cube(type.kind, slices, run.executor);
  const test::ScratchFolder folder;
  for (const bool is_binary : {false, true})
  {
    const auto path = folder.write("cube.msh", gmsh_file(mesh, type, is_binary));
    const double seconds = time_once(run.executor, [&] { Gmsh::read_mesh(path, run.executor); });
    run.report({concatenate("read ", type.name(), is_binary ? ", binary" : ", ASCII"),
                seconds,
                "a million cells a second",
                1e-6 * mesh.n_cells(),
                {{"Mcells", 1e-6 * mesh.n_cells()}, {"MB", 1e-6 * std::filesystem::file_size(path)}}});
  }
}

const Suite suite("gmsh", "reading meshes of five million cells", [](const Run &run) {
  constexpr int tetrahedron = 4;
  constexpr int hexahedron = 5;
  time_reading(run, Gmsh::element_type(tetrahedron), 95);
  time_reading(run, Gmsh::element_type(hexahedron), 171);
});
} // namespace
} // namespace fela::benchmark
