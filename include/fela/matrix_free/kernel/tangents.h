#pragma once

#include <fela/matrix_free/cell_loop.h>
#include <fela/matrix_free/kernel/line_operator.h>

/// The derivatives of a cell's map by the reference coordinates, one in each row, along a line in x.
namespace fela::matrix_free
{
/// Recomputed, for a straight-sided cell.
template <int dim, typename V>
class StraightTangents
{
public:
  StraightTangents() = default;

  /// `number(k)` gives the cell's description, and y and z say where the line is.
  template <typename Numbers>
  FELA_HOST_DEVICE StraightTangents(const Numbers &number, const V &y, [[maybe_unused]] const V &z)
  {
    // The factor of a monomial in x and y, given by its bits, in the plane of this z.
    const auto in_plane = [&](int monomial, int d) -> V {
      if constexpr (dim == 2)
        return number((monomial - 1) * dim + d);
      else
        return number((monomial - 1) * dim + d) + z * number((monomial + 3) * dim + d);
    };
    FELA_UNROLL
    for (int d = 0; d < dim; ++d)
    {
      start[1][d] = in_plane(2, d);
      growth[1][d] = in_plane(3, d);
      start[0][d] = in_plane(1, d) + y * growth[1][d];
      if constexpr (dim == 3)
      {
        start[2][d] = number(3 * dim + d) + y * number(5 * dim + d);
        growth[2][d] = number(4 * dim + d) + y * number(6 * dim + d);
      }
    }
  }

  FELA_HOST_DEVICE Tensor<2, dim, V> operator()(int /*place*/, const V &x) const
  {
    Tensor<2, dim, V> tangents = start;
    FELA_UNROLL
    for (int a = 1; a < dim; ++a)
      tangents[a] += x * growth[a];
    return tangents;
  }

private:
  Tensor<2, dim, V> start = {};
  Tensor<2, dim, V> growth = {};
};

/// Loaded, for a curved cell.
template <int dim, bool is_isotropic, typename Number, typename V>
struct CurvedTangents
{
  const Number *numbers;
  CellLanes<V> cells;
  int n_points;

  FELA_HOST_DEVICE Tensor<2, dim, V> operator()(int place, const V & /*x*/) const
  {
    const std::ptrdiff_t cell_size = curved_point_size(dim, is_isotropic) * n_points;
    Tensor<2, dim, V> tangents = {};
    FELA_UNROLL
    for (int a = 0; a < dim; ++a)
    {
      FELA_UNROLL
      for (int d = 0; d < (is_isotropic ? a + 1 : dim); ++d, place += n_points)
        tangents[a][d] = cells.gather([&](Index cell) { return numbers[cell * cell_size + place]; });
    }
    return tangents;
  }
};
} // namespace fela::matrix_free
