#include "fuzzing.h"

#include <fela/io/gmsh.h>

#include <algorithm>
#include <tuple>

namespace fela::test
{
namespace
{
auto read_arrays(const std::filesystem::path &path)
{
  static const Executor host = Executor::host(1);
  const Mesh mesh = Gmsh::read_mesh(path, host);
  const Mesh::Arrays &arrays = mesh.arrays();
  const std::vector<Index> corners = arrays.cell_vertices.to_host();
  const std::vector<BoundaryFace> faces = mesh.boundary_faces().to_host();

  check(mesh.volume() > 0, "the volume is positive");
  check(arrays.material_ids.size() == mesh.n_cells(), "each cell has a material");
  const auto [lowest, highest] = std::ranges::minmax(corners);
  check(lowest == (mesh.is_mixed() ? -1 : 0) && highest + std::size_t{1} == mesh.n_vertices(),
        "the cells use the mesh's vertices");
  for (const BoundaryFace &face : faces)
    check(static_cast<std::size_t>(face.cell) < mesh.n_cells(), "a boundary face belongs to a cell");
  return std::tuple(arrays.vertices.to_host(), corners, arrays.material_ids.to_host(), faces);
}
} // namespace
} // namespace fela::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
  fela::test::read_plain_and_gzipped({data, size}, fela::test::read_arrays);
  return 0;
}
