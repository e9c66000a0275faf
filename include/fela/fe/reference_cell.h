#pragma once

#include <fela/base/types.h>

#include <array>

namespace fela
{
/// The shape of a cell or face.
enum class CellKind : std::uint8_t
{
  line,
  triangle,
  quadrilateral,
  tetrahedron,
  hexahedron
};

/// A position or direction, in space or in a reference cell. Entries past the dimension are zero.
using Coordinates = std::array<double, 3>;

namespace internal
{
/// From two or three coordinates.
FELA_HOST_DEVICE inline Coordinates load_point(const double *x, int dimension)
{
  return {x[0], x[1], dimension == 3 ? x[2] : 0};
}
} // namespace internal

/// A function at one point.
struct ValueAndGradient
{
  double value;
  Coordinates gradient;
};

/// The unit cube or unit simplex, with deal.II's numbering of vertices, edges and faces. All of it works in
/// kernels, and folds to constants where the kind and the arguments are known to the compiler.
///
/// A cube's vertex v lies at the bits of v, x lowest, and its face 2d + s lies at x_d = s. A simplex has the
/// origin and then the unit vectors. The nodes of second-order geometry are the vertices, the midpoints of
/// the edges, those of a hexahedron's faces, and a cube's centre, in this order.
struct ReferenceCell
{
  static constexpr int max_vertices = 8;
  static constexpr int max_nodes = 27;

  CellKind kind;

  FELA_HOST_DEVICE constexpr int dimension() const { return by_kind(1, 2, 2, 3, 3); }
  FELA_HOST_DEVICE constexpr int n_vertices() const { return by_kind(2, 3, 4, 4, 8); }
  FELA_HOST_DEVICE constexpr int n_edges() const { return by_kind(1, 3, 4, 6, 12); }
  FELA_HOST_DEVICE constexpr int n_faces() const { return by_kind(2, 3, 4, 4, 6); }
  FELA_HOST_DEVICE constexpr int n_face_vertices() const { return by_kind(1, 2, 2, 3, 4); }
  /// Of a geometry of order 1 or 2.
  FELA_HOST_DEVICE constexpr int n_nodes(int order) const
  {
    return order == 1 ? n_vertices() : by_kind(3, 6, 9, 10, 27);
  }

  FELA_HOST_DEVICE constexpr bool is_simplex() const
  {
    return kind == CellKind::triangle || kind == CellKind::tetrahedron;
  }

  constexpr const char *name() const
  {
    return by_kind<const char *>("line", "triangle", "quadrilateral", "tetrahedron", "hexahedron");
  }

  /// The faces' own reference cell, in two and three dimensions.
  FELA_HOST_DEVICE constexpr ReferenceCell face_cell() const
  {
    return {
        by_kind(CellKind::line, CellKind::line, CellKind::line, CellKind::triangle, CellKind::quadrilateral)};
  }

  /// End 0 or 1 of an edge.
  FELA_HOST_DEVICE constexpr int edge_vertex(int edge, int end) const
  {
    // Here and below the tables have one size, or g++ warns of paths that are never taken.
    constexpr std::int8_t simplex[12][2] = {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}};
    constexpr std::int8_t cube[12][2] = {{0, 2}, {1, 3}, {0, 1}, {2, 3}, {4, 6}, {5, 7},
                                         {4, 5}, {6, 7}, {0, 4}, {1, 5}, {2, 6}, {3, 7}};
    return is_simplex() || kind == CellKind::line ? simplex[edge][end & 1] : cube[edge][end & 1];
  }

  /// The cell's vertex that is vertex `i` of face_cell(). In two dimensions the faces are the edges.
  FELA_HOST_DEVICE constexpr int face_vertex(int face, int i) const
  {
    constexpr std::int8_t simplex[6][4] = {{0, 1, 2}, {1, 0, 3}, {0, 2, 3}, {2, 1, 3}};
    constexpr std::int8_t cube[6][4] = {{0, 2, 4, 6}, {1, 3, 5, 7}, {0, 4, 1, 5},
                                        {2, 6, 3, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}};
    if (dimension() < 3)
      return kind == CellKind::line ? face : edge_vertex(face, i);
    return is_simplex() ? simplex[face][i] : cube[face][i];
  }

  /// Where a vertex lies.
  FELA_HOST_DEVICE constexpr Coordinates vertex(int v) const
  {
    const int bits = is_simplex() ? (1 << v) >> 1 : v;
    return {static_cast<double>(bits & 1), static_cast<double>((bits >> 1) & 1),
            static_cast<double>(bits >> 2)};
  }

  /// Where a node of the geometry lies.
  FELA_HOST_DEVICE constexpr Coordinates node(int n) const
  {
    if (n < n_vertices())
      return vertex(n);
    const int edge = n - n_vertices();
    if (edge < n_edges())
      return between(edge_vertex(edge, 0), edge_vertex(edge, 1));
    if (kind != CellKind::hexahedron || n == max_nodes - 1)
      return between(0, n_vertices() - 1);
    const int face = edge - n_edges();
    return between(face_vertex(face, 0), face_vertex(face, 3));
  }

  /// The Lagrange polynomial of order 1 or 2 that is one at node `n`.
  FELA_HOST_DEVICE constexpr ValueAndGradient shape(int order, int n, const Coordinates &at) const
  {
    if (is_simplex())
      return simplex_shape(order, n, at);
    const Coordinates peak = node(n);
    ValueAndGradient result = {1, {}};
    for (int d = 0; d < dimension(); ++d)
    {
      const ValueAndGradient right = linear(at, d, 0, 1);
      const ValueAndGradient left = linear(at, d, 1, -1);
      const ValueAndGradient &near = peak[d] == 0 ? left : right;
      result = times(result, order == 1 ? near : peak[d] == 0.5 ? bubble(left, right) : corner(near));
    }
    return result;
  }

  friend constexpr bool operator==(const ReferenceCell &, const ReferenceCell &) = default;

private:
  template <typename T>
  FELA_HOST_DEVICE constexpr T by_kind(T line, T triangle, T quadrilateral, T tetrahedron, T hexahedron) const
  {
    return kind == CellKind::hexahedron      ? hexahedron
           : kind == CellKind::tetrahedron   ? tetrahedron
           : kind == CellKind::quadrilateral ? quadrilateral
           : kind == CellKind::triangle      ? triangle
                                             : line;
  }

  FELA_HOST_DEVICE constexpr Coordinates between(int v, int w) const
  {
    const Coordinates a = vertex(v);
    const Coordinates b = vertex(w);
    return {(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2};
  }

  /// offset + slope x_d
  FELA_HOST_DEVICE static constexpr ValueAndGradient linear(const Coordinates &at, int d, double offset,
                                                            double slope)
  {
    return {offset + slope * at[d], {d == 0 ? slope : 0, d == 1 ? slope : 0, d == 2 ? slope : 0}};
  }

  FELA_HOST_DEVICE static constexpr ValueAndGradient times(const ValueAndGradient &f,
                                                           const ValueAndGradient &g)
  {
    ValueAndGradient result = {f.value * g.value, {}};
    for (int d = 0; d < 3; ++d)
      result.gradient[d] = f.gradient[d] * g.value + f.value * g.gradient[d];
    return result;
  }

  /// f (2 f - 1)
  FELA_HOST_DEVICE static constexpr ValueAndGradient corner(const ValueAndGradient &f)
  {
    return times(f, {2 * f.value - 1, {2 * f.gradient[0], 2 * f.gradient[1], 2 * f.gradient[2]}});
  }

  /// 4 f g
  FELA_HOST_DEVICE static constexpr ValueAndGradient bubble(const ValueAndGradient &f,
                                                            const ValueAndGradient &g)
  {
    return times({4, {}}, times(f, g));
  }

  FELA_HOST_DEVICE constexpr ValueAndGradient barycentric(int v, const Coordinates &at) const
  {
    if (v > 0)
      return linear(at, v - 1, 0, 1);
    return {1 - at[0] - at[1] - at[2], {-1, -1, kind == CellKind::tetrahedron ? -1. : 0.}};
  }

  FELA_HOST_DEVICE constexpr ValueAndGradient simplex_shape(int order, int n, const Coordinates &at) const
  {
    const int edge = n - n_vertices();
    if (edge >= 0)
      return bubble(barycentric(edge_vertex(edge, 0), at), barycentric(edge_vertex(edge, 1), at));
    return order == 1 ? barycentric(n, at) : corner(barycentric(n, at));
  }
};
} // namespace fela
