#pragma once

#include <fela/fe/tensor.h>
#include <fela/matrix_free/kernel/lanes.h>
#include <fela/matrix_free/shapes.h>

namespace fela::matrix_free
{
template <int n, typename V>
using Line = SmallVector<n, V>;

template <int n, typename V>
FELA_HOST_DEVICE inline Line<n, V> load_line(const V *first, int stride)
{
  Line<n, V> line;
  FELA_UNROLL
  for (int i = 0; i < n; ++i)
    line[i] = first[i * stride];
  return line;
}

template <int n, typename V>
FELA_HOST_DEVICE inline void store_line(const Line<n, V> &line, V *first, int stride)
{
  FELA_UNROLL
  for (int i = 0; i < n; ++i)
    first[i * stride] = line[i];
}

/// A matrix that acts along one line of a cell. Mirroring its argument mirrors its result, with `sign`. So it
/// acts on the even and the odd part of a line separately, which at large sizes halves the work.
template <typename V, int n_out, int n_in, int sign>
class LineOperator
{
public:
  explicit LineOperator(const Table &table)
  {
    for (int o = 0; o < n_rows; ++o)
      for (int i = 0; i < n_in; ++i)
      {
        const double own = table(o, i), mirrored = table(o, n_in - 1 - i);
        const double part = i < n_even ? (own + mirrored) / 2 : (mirrored - own) / 2;
        entries[o][i] = V(is_split ? part : own);
      }
  }

  FELA_HOST_DEVICE Line<n_out, V> operator()(const Line<n_in, V> &in) const
  {
    Line<n_out, V> out;
    if constexpr (is_split)
    {
      Line<n_in, V> parts;
      FELA_UNROLL
      for (int i = 0; i < n_in; ++i)
        parts[i] = i < n_in / 2 ? in[i] + in[n_in - 1 - i] : i < n_even ? in[i] : in[n_in - 1 - i] - in[i];
      FELA_UNROLL
      for (int o = 0; o < n_rows; ++o)
      {
        const V even = dot<0, n_even>(o, parts), odd = dot<n_even, n_in>(o, parts);
        out[n_out - 1 - o] = sign > 0 ? even - odd : odd - even;
        out[o] = 2 * o + 1 < n_out ? even + odd : sign > 0 ? even : odd;
      }
    }
    else
    {
      FELA_UNROLL
      for (int o = 0; o < n_out; ++o)
        out[o] = dot<0, n_in>(o, in);
    }
    return out;
  }

private:
  static constexpr bool is_split = n_in * n_out > 9;
  static constexpr int n_rows = is_split ? (n_out + 1) / 2 : n_out;
  static constexpr int n_even = (n_in + 1) / 2;

  template <int first, int end>
  FELA_HOST_DEVICE V dot(int row, const Line<n_in, V> &in) const
  {
    V sum = entries[row][first] * in[first];
    FELA_UNROLL
    for (int i = first + 1; i < end; ++i)
      sum += entries[row][i] * in[i];
    return sum;
  }

  V entries[n_rows][n_in];
};

/// Shapes::Tables from `n_from` places to `n_to`, of which `n_points` are the points.
template <typename V, int n_to, int n_from, int n_points>
struct LineOperators
{
  explicit LineOperators(const Shapes::Tables &tables)
      : value(tables.value), slope(tables.slope), point_slope(tables.point_slope)
  {}

  LineOperator<V, n_to, n_from, 1> value;
  LineOperator<V, n_to, n_from, -1> slope;
  LineOperator<V, n_points, n_points, -1> point_slope;
};
} // namespace fela::matrix_free
