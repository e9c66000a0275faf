#include "fe/mesh/box.h"
#include "fe/mesh/morton_curve.h"

#include <fela/base/parallel.h>

namespace fela::internal
{
namespace
{
struct BoxOfVertex
{
  MeshView mesh;

  FELA_HOST_DEVICE Box operator()(std::size_t vertex) const
  {
    const Coordinates point = load_point(mesh.vertices + vertex * mesh.dimension, mesh.dimension);
    return {point, point};
  }
};
} // namespace

MortonCurve MortonCurve::through(const Mesh &mesh)
{
  const Box box = parallel_reduce(mesh.executor(), mesh.n_vertices(), BoxOfVertex{mesh.view()}, Enclose{});
  return {box.lower, box.width()};
}
} // namespace fela::internal
