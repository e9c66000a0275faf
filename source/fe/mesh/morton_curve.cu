#include "fe/mesh/morton_curve.h"

#include <fela/base/parallel.h>

#include <algorithm>

namespace fela::internal
{
namespace
{
struct Box
{
  Coordinates lower;
  Coordinates upper;
};

struct Enclose
{
  using value_type = Box;

  FELA_HOST_DEVICE static Box identity()
  {
    constexpr double far = std::numeric_limits<double>::max();
    return {{far, far, far}, {-far, -far, -far}};
  }

  FELA_HOST_DEVICE Box operator()(Box a, const Box &b) const
  {
    for (int d = 0; d < 3; ++d)
    {
      a.lower[d] = std::min(a.lower[d], b.lower[d]);
      a.upper[d] = std::max(a.upper[d], b.upper[d]);
    }
    return a;
  }
};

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
  double width = 0;
  for (int d = 0; d < 3; ++d)
    width = std::max(width, box.upper[d] - box.lower[d]);
  return {box.lower, width};
}
} // namespace fela::internal
