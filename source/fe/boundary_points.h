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

/// Throws InvalidInput on all ranks unless the constraints are on these unknowns.
void require_fit(const DoFHandler &dofs, const AffineConstraints &constraints);
} // namespace fela::internal
