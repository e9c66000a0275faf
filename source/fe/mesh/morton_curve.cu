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
    const double *x = mesh.vertices + vertex * mesh.dimension;
    const Coordinates point = {x[0], x[1], mesh.dimension == 3 ? x[2] : 0};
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
