#pragma once

#include "fe/mesh/parts.h"

namespace fela::internal
{
/// Where the second-order nodes of a straight-sided cell lie. On a GPU, a table is far quicker than the shape
/// functions.
struct StraightNodes
{
  double weights[ReferenceCell::max_nodes][ReferenceCell::max_vertices];

  static Buffer<ByKind<StraightNodes>> tabulate(const Mesh &mesh)
  {
    const auto make = [](ReferenceCell reference) {
      StraightNodes table = {};
      for (int node = 0; node < reference.n_nodes(2); ++node)
        for (int v = 0; v < reference.n_vertices(); ++v)
          table.weights[node][v] = reference.shape(1, v, reference.node(node)).value;
      return table;
    };
    return upload_one(ByKind<StraightNodes>::make(mesh.dimension(), make), mesh.executor());
  }

  FELA_HOST_DEVICE Coordinates position(const MeshView &mesh, std::size_t cell, int node) const
  {
    Coordinates sum = {};
    for (int v = 0; v < mesh.reference_cell(cell).n_vertices(); ++v)
      if (const double weight = weights[node][v]; weight != 0)
      {
        const Coordinates x = mesh.node(cell, v);
        sum = {sum[0] + weight * x[0], sum[1] + weight * x[1], sum[2] + weight * x[2]};
      }
    return sum;
  }
};
} // namespace fela::internal
