#pragma once

#include <fela/base/buffer.h>
#include <fela/fe/mesh.h>
#include <fela/matrix_free/cell_loop.h>

namespace fela::matrix_free
{
/// The map of each cell, as the positions of its own Gauss-Lobatto nodes.
class CellGeometry
{
public:
  /// Cell i is cell `order[i]` of the arguments. If no cell is curved, only the corners are kept.
  /// @{
  CellGeometry(const Mesh &mesh, const Buffer<Index> &order);
  CellGeometry(int dimension, int map_degree, const Buffer<double> &vertices,
               const Buffer<Index> &cell_vertices, const Buffer<Index> &order);
  /// @}

  int dimension() const { return dim; }
  bool is_curved() const { return degree > 1; }
  std::size_t n_cells() const { return nodes.size() / power(degree + 1, dim) / dim; }
  const Buffer<double> &node_positions() const { return nodes; }

  /// A power of two near the side of a typical cell; see Shapes.
  double reference_side() const { return side; }

  /// Of the cells' parents.
  CellGeometry coarsened() const;

  /// The images of a lattice of points. Those of cell i go to the place of cell `order[i]`, if there is one.
  Buffer<double> positions(const std::vector<double> &points_1d, const Index *order) const;

  /// The first cell whose Jacobian is not positive at one of these points, or n_cells().
  std::size_t first_tangled(const std::vector<double> &points_1d) const;

  /// The numbers behind a GeometryView.
  template <typename Number>
  Buffer<Number> for_kernels(const std::vector<double> &points_1d, bool is_isotropic) const;

private:
  struct Maps;

  template <typename Source>
  CellGeometry(int dimension, int map_degree, std::size_t cells, const Executor &executor,
               const Source &source);

  Maps maps_at(const std::vector<double> &points_1d) const;

  int dim;
  int degree;
  Buffer<double> nodes;
  double side = 1;
};
} // namespace fela::matrix_free
