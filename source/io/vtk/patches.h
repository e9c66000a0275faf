#pragma once

#include <fela/fe/dof_handler.h>

#include <vector>

namespace fela::internal
{
/// A mesh divided into straight cells whose vertices are the nodes of a DoFHandler, in VTK's terms and on the
/// host.
class Patches
{
public:
  explicit Patches(const DoFHandler &nodes);

  /// A finite-element function on the same mesh, at each node in turn.
  std::vector<double> evaluate(const DoFHandler &dofs, const std::vector<double> &values) const;

  /// Repeats each cell's values for each of its parts.
  template <typename T>
  std::vector<T> spread(const std::vector<T> &cell_values) const
  {
    const std::size_t width = cell_values.size() / kinds.size();
    std::vector<T> values;
    values.reserve(types.size() * width);
    for (std::size_t k = 0; k < types.size(); ++k)
    {
      const auto first = cell_values.begin() + k / parts_per_cell * width;
      values.insert(values.end(), first, first + width);
    }
    return values;
  }

  std::vector<Index> connectivity;
  std::vector<Offset> ends;
  std::vector<std::uint8_t> types;

private:
  DoFHandler lattice;
  std::vector<Index> cell_nodes;
  std::vector<CellKind> kinds;
  std::size_t parts_per_cell = 0;
};
} // namespace fela::internal
