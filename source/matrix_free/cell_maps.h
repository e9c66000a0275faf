#pragma once

#include <fela/fe/tensor.h>
#include <fela/matrix_free/cell_loop.h>

#include <cmath>

/// How kernels evaluate the maps that a CellGeometry stores.
namespace fela::matrix_free
{
/// The places of a cell's nodes or points, x running fastest.
struct Lattice
{
  int dim;
  int n_1d;

  FELA_HOST_DEVICE int size() const { return power(n_1d, dim); }
  FELA_HOST_DEVICE int along(int axis, int number) const { return number / power(n_1d, axis) % n_1d; }

  /// The place of a corner, given by its bits.
  FELA_HOST_DEVICE int corner(int bits) const
  {
    return (n_1d - 1) * ((bits & 1) + n_1d * ((bits >> 1 & 1) + n_1d * (bits >> 2)));
  }
};

/// The nodes of all cells' maps. Everything here works in three dimensions, with a unit third axis if need
/// be.
struct Nodes : Lattice
{
  const double *positions;

  FELA_HOST_DEVICE Point<3> operator()(std::size_t cell, int node) const
  {
    const double *x = positions + (cell * size() + node) * dim;
    return {x[0], x[1], dim == 3 ? x[2] : 0};
  }

  FELA_HOST_DEVICE double diagonal(std::size_t cell) const
  {
    return std::sqrt(norm_square((*this)(cell, size() - 1) - (*this)(cell, 0)));
  }
};

/// The cells' maps at a lattice of points.
struct MapsView
{
  Nodes nodes;
  Lattice points;
  const double *values; // and behind them the slopes

  struct Image
  {
    Point<3> position;
    Tensor<2, 3> tangents;
  };

  FELA_HOST_DEVICE std::size_t cell_of(std::size_t i) const { return i / points.size(); }

  /// At point i of all cells. It sums offsets from the first node, so distance from the origin costs no
  /// digits.
  FELA_HOST_DEVICE Image operator()(std::size_t i) const
  {
    const std::size_t cell = cell_of(i);
    const int n = nodes.n_1d, q = static_cast<int>(i - cell * points.size()), to_slope = n * points.n_1d;
    const double *along_x = values + n * points.along(0, q), *along_y = values + n * points.along(1, q),
                 *along_z = values + n * points.along(2, q);
    const bool is_flat = nodes.dim == 2;
    const Point<3> origin = nodes(cell, 0);
    Image image = {origin, {{{}, {}, {0, 0, is_flat ? 1.0 : 0}}}};
    for (int z = 0, node = 0; z < (is_flat ? 1 : n); ++z)
      for (int y = 0; y < n; ++y)
      {
        Point<3> value = {}, slope = {};
        for (int x = 0; x < n; ++x, ++node)
        {
          const Point<3> offset = nodes(cell, node) - origin;
          value += along_x[x] * offset;
          slope += along_x[x + to_slope] * offset;
        }
        const double z_value = is_flat ? 1 : along_z[z], z_slope = is_flat ? 0 : along_z[z + to_slope];
        image.position += along_y[y] * z_value * value;
        image.tangents[0] += along_y[y] * z_value * slope;
        image.tangents[1] += along_y[y + to_slope] * z_value * value;
        image.tangents[2] += along_y[y] * z_slope * value;
      }
    return image;
  }
};
} // namespace fela::matrix_free
