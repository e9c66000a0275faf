#pragma once

#include <fela/fe/mesh.h>

#include <vector>

namespace fela::internal
{
/// The kinds of cell in a mesh. Tables for kernels have a section for each, in this order.
inline std::vector<ReferenceCell> kinds_in(const Mesh &mesh)
{
  std::vector<ReferenceCell> kinds{mesh.reference_cell()};
  if (mesh.is_mixed())
    kinds.push_back({CellKind::triangle});
  return kinds;
}

/// The place of a cell's kind in that list.
FELA_HOST_DEVICE inline int kind_number(const MeshView &mesh, std::size_t cell)
{
  return mesh.reference_cell(cell).kind == mesh.kind ? 0 : 1;
}
} // namespace fela::internal
