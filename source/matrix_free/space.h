#pragma once

#include "matrix_free/cell_geometry.h"
#include "matrix_free/slot_map.h"

#include <fela/matrix_free/matrix_free.h>

namespace fela::matrix_free
{
/// A finite-element space with its quadrature rule: what a MatrixFree holds, or a level of multigrid.
struct Space
{
  /// Collective.
  /// @{
  static Space of(const DoFHandler &dofs, const AffineConstraints &constraints, const Quadrature &rule);
  static Space of(int dim, const MatrixFreeCells &cells, const AffineConstraints &constraints,
                  const Quadrature &rule);
  /// @}

  int dimension() const { return geometry->dimension(); }
  int degree() const { return shapes.n_nodes() - 1; }
  std::size_t n_cells() const { return geometry->n_cells(); }
  int nodes_per_cell() const { return power(shapes.n_nodes(), dimension()); }
  int points_per_cell() const { return power(shapes.n_points(), dimension()); }
  const Executor &executor() const { return slots->executor(); }

  /// Throws InvalidInput, naming the vector's role, unless it has the owned entries.
  template <typename Number>
  void require_owned(const DeviceVector<Number> &v, const char *role) const
  {
    v.require_layout(slots->n_owned(), executor(), role);
  }

  int n_components;
  unsigned n_refinements;
  std::shared_ptr<const CellGeometry> geometry;
  Shapes shapes;
  std::shared_ptr<const SlotMap> slots;

  /// @name Only for a space of the user's
  /// @{
  std::shared_ptr<const Buffer<Index>> cell_order = {}; ///< The user's number of each cell.
  std::shared_ptr<const Partitioner> vector_partitioner = {};
  /// @}
};
} // namespace fela::matrix_free
