#pragma once

#include <fela/fe/quadrature.h>

#include <vector>

namespace fela::matrix_free
{
/// A small dense matrix on the host, row by row.
struct Table
{
  int n_rows = 0;
  int n_columns = 0;
  std::vector<double> entries;

  /// From `entry(row, column)`.
  template <typename Entry>
  static Table of(int rows, int columns, const Entry &entry)
  {
    Table table{rows, columns, {}};
    for (int i = 0; i < rows * columns; ++i)
      table.entries.push_back(entry(i / columns, i % columns));
    return table;
  }

  double operator()(int row, int column) const { return entries[row * n_columns + column]; }
  Table transposed() const;
};

/// The Lagrange polynomials of some nodes, a column for each, at some points.
Table lagrange_values(const std::vector<double> &nodes, const std::vector<double> &points);
/// Their derivatives.
Table lagrange_slopes(const std::vector<double> &nodes, const std::vector<double> &points);

/// The degree + 1 nodes of an element on the unit interval.
std::vector<double> gauss_lobatto_nodes(int degree);

/// Everything that an element and a quadrature rule are in one direction. Nodes and points lie on the unit
/// interval, symmetrically about its centre.
///
/// Derivatives and weights belong to a reference cell whose side is about that of the mesh's cells. So the
/// Jacobians are near 1, and a mesh in nanometres stays in the range of float.
struct Shapes
{
  /// One of a matrix and its adjoint under the quadrature's weights, which the adjoints carry.
  struct Tables
  {
    Table value;       ///< Between nodes and points.
    Table slope;       ///< Likewise.
    Table point_slope; ///< Between points and points.
  };

  Shapes(std::vector<double> element_nodes, const Quadrature &rule, double reference_side);

  int n_nodes() const { return static_cast<int>(nodes.size()); }
  int n_points() const { return static_cast<int>(points.size()); }

  std::vector<double> nodes;
  std::vector<double> points;
  std::vector<double> weights;
  Tables evaluation;
  Tables integration;
};
} // namespace fela::matrix_free
