#pragma once

#include <fela/fe/boundary_conditions.h>

namespace fela::internal
{
/// The nodes of a part of the boundary, on the host.
struct BoundaryPoints
{
  BoundaryPoints(const DoFHandler &dofs, const Buffer<Index> &device_nodes);

  std::vector<Index> nodes;
  std::vector<Coordinates> points;
};
} // namespace fela::internal
