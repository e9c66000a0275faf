#include "matrix_free/cell_geometry.h"
#include "matrix_free/node_sources.h"

#include <fela/base/parallel.h>

#include <cmath>

namespace fela::matrix_free
{
namespace
{
FELA_HOST_DEVICE void store(const Point<3> &x, int dim, double *positions, std::size_t place)
{
  for (int d = 0; d < 3; ++d)
    if (d < dim)
      positions[place * dim + d] = x[d];
}

template <typename Source>
struct CopyNode
{
  Source source;
  Lattice lattice;
  double *positions;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    store(source(i / lattice.size(), static_cast<int>(i % lattice.size())), lattice.dim, positions, i);
  }
};

struct SizeExponent
{
  Nodes nodes;

  FELA_HOST_DEVICE Offset operator()(std::size_t cell) const
  {
    const double diagonal = nodes.diagonal(cell);
    return diagonal > 0 && std::isfinite(diagonal) ? std::ilogb(diagonal) : 0;
  }
};

struct LeavesStraightCell
{
  MapsView straight;
  Nodes nodes;

  FELA_HOST_DEVICE int operator()(std::size_t i) const
  {
    const std::size_t cell = straight.cell_of(i);
    const Point<3> x = nodes(cell, static_cast<int>(i % nodes.size()));
    const double round_off = 1e-15 * (std::sqrt(norm_square(x)) + nodes.diagonal(cell));
    return norm_square(x - straight(i).position) <= round_off * round_off ? 0 : 1;
  }
};

struct WritePosition
{
  MapsView maps;
  const Index *order;
  double *positions;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const std::size_t cell = maps.cell_of(i), target = order == nullptr ? cell : order[cell];
    store(maps(i).position, maps.nodes.dim, positions, i + (target - cell) * maps.points.size());
  }
};

struct CellIfTangled
{
  MapsView maps;
  Offset n_cells;

  FELA_HOST_DEVICE Offset operator()(std::size_t i) const
  {
    const Tensor<2, 3> tangents = maps(i).tangents;
    return tangents[0] * cofactor(tangents)[0] > 0 ? n_cells : static_cast<Offset>(maps.cell_of(i));
  }
};

/// The coefficients of x, y, xy, z, ... in a straight cell's map. A monomial's bits name its axes, and its
/// coefficient is the sum over the corners within them, with the sign flipped for each axis that is missing.
template <typename Number>
struct WriteMonomials
{
  Nodes corners;
  double scale;
  Number *numbers;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const int size = straight_cell_size<Number>(corners.dim), k = static_cast<int>(i % size);
    const int monomial = k / corners.dim + 1, d = k % corners.dim;
    const double *x = corners.positions + i / size * corners.size() * corners.dim + d;
    double sum = 0;
    for (int corner = 1; corner <= monomial && monomial < corners.size(); ++corner)
      if (const int missing = monomial & ~corner; (corner & ~monomial) == 0)
      {
        const bool misses_odd_number = ((missing ^ missing >> 1 ^ missing >> 2) & 1) != 0;
        sum += (misses_odd_number ? -1 : 1) * (x[corner * corners.dim] - x[0]);
      }
    numbers[i] = static_cast<Number>(scale * sum);
  }
};

/// The Jacobian at each point of a curved cell, as GeometryView stores it.
template <typename Number>
struct WriteTangents
{
  MapsView maps;
  double scale;
  bool is_isotropic;
  Number *numbers;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const int dim = maps.points.dim, n_points = maps.points.size();
    const Tensor<2, 3> tangents = scale * maps(i).tangents,
                       stored = is_isotropic ? turned(tangents) : tangents;
    Number *next =
        numbers + maps.cell_of(i) * n_points * curved_point_size(dim, is_isotropic) +
        stored_place(static_cast<int>(i % n_points), maps.points.n_1d, n_points / maps.points.n_1d);
    for (int a = 0; a < 3; ++a)
      for (int d = 0; d < 3; ++d)
        if (a < dim && d < (is_isotropic ? a + 1 : dim))
        {
          *next = static_cast<Number>(stored[a][d]);
          next += n_points;
        }
  }

  /// In axes of which the first lies along tangent 0, and the second in its plane with tangent 1.
  FELA_HOST_DEVICE static Tensor<2, 3> turned(const Tensor<2, 3> &tangents)
  {
    const auto unit = [](const Point<3> &v) { return 1 / std::sqrt(norm_square(v)) * v; };
    const Point<3> first = unit(tangents[0]), third = unit(cross_product_3d(tangents[0], tangents[1]));
    const Tensor<2, 3> axes = {{first, cross_product_3d(third, first), third}};
    return {{axes * tangents[0], axes * tangents[1], axes * tangents[2]}};
  }
};
} // namespace

struct CellGeometry::Maps
{
  Buffer<double> tables;
  MapsView view;
  std::size_t n_points;
};

template <typename Source>
CellGeometry::CellGeometry(int dimension, int map_degree, std::size_t cells, const Executor &executor,
                           const Source &source)
    : dim(dimension), degree(map_degree), nodes(cells * power(degree + 1, dim) * dim, executor)
{
  const Nodes view{{dim, degree + 1}, nodes.data()};
  parallel_for(executor, cells * view.size(), CopyNode<Source>{source, view, nodes.data()});
  if (cells > 0)
    side =
        std::ldexp(1.0, static_cast<int>(parallel_reduce(executor, cells, SizeExponent{view}, Sum<Offset>{}) /
                                         static_cast<Offset>(cells)));
  if (degree == 1)
    return;
  CellGeometry straight(dim, 1, cells, executor, CornerOf{view});
  const Maps maps = straight.maps_at(gauss_lobatto_nodes(degree));
  if (parallel_reduce(executor, maps.n_points, LeavesStraightCell{maps.view, view}, Max<int>{}) <= 0)
    *this = std::move(straight);
}

CellGeometry::CellGeometry(const Mesh &mesh, const Buffer<Index> &order)
    : CellGeometry(mesh.dimension(), mesh.order(), order.size(), mesh.executor(),
                   NodeOfMesh{mesh.view(), order.data()})
{}

CellGeometry::CellGeometry(int dimension, int map_degree, const Buffer<double> &vertices,
                           const Buffer<Index> &cell_vertices, const Buffer<Index> &order)
    : CellGeometry(dimension, map_degree, order.size(), order.executor(),
                   NodeOfArrays{{{dimension, 1}, vertices.data()},
                                power(map_degree + 1, dimension),
                                cell_vertices.empty() ? nullptr : cell_vertices.data(),
                                order.data()})
{}

CellGeometry CellGeometry::coarsened() const
{
  return {dim, degree, n_cells() >> dim, nodes.executor(), NodeOfParent{{{dim, degree + 1}, nodes.data()}}};
}

auto CellGeometry::maps_at(const std::vector<double> &points_1d) const -> Maps
{
  const std::vector<double> map_nodes = gauss_lobatto_nodes(degree);
  std::vector<double> tables = lagrange_values(map_nodes, points_1d).entries;
  std::ranges::copy(lagrange_slopes(map_nodes, points_1d).entries, std::back_inserter(tables));
  Buffer<double> on_device(tables, nodes.executor());
  const MapsView view{
      {{dim, degree + 1}, nodes.data()}, {dim, static_cast<int>(points_1d.size())}, on_device.data()};
  return {std::move(on_device), view, n_cells() * view.points.size()};
}

Buffer<double> CellGeometry::positions(const std::vector<double> &points_1d, const Index *order) const
{
  const Maps maps = maps_at(points_1d);
  Buffer<double> result(maps.n_points * dim, nodes.executor());
  parallel_for(nodes.executor(), maps.n_points, WritePosition{maps.view, order, result.data()});
  return result;
}

std::size_t CellGeometry::first_tangled(const std::vector<double> &points_1d) const
{
  const Maps maps = maps_at(points_1d);
  const auto none = static_cast<Offset>(n_cells());
  return std::min(
      none, parallel_reduce(nodes.executor(), maps.n_points, CellIfTangled{maps.view, none}, Min<Offset>{}));
}

template <typename Number>
Buffer<Number> CellGeometry::for_kernels(const std::vector<double> &points_1d, bool is_isotropic) const
{
  const Executor &executor = nodes.executor();
  if (!is_curved())
  {
    Buffer<Number> numbers(n_cells() * straight_cell_size<Number>(dim), executor);
    parallel_for(executor, numbers.size(),
                 WriteMonomials<Number>{{{dim, 2}, nodes.data()}, 1 / side, numbers.data()});
    return numbers;
  }
  const Maps maps = maps_at(points_1d);
  Buffer<Number> numbers(maps.n_points * curved_point_size(dim, is_isotropic), executor);
  parallel_for(executor, maps.n_points,
               WriteTangents<Number>{maps.view, 1 / side, is_isotropic, numbers.data()});
  return numbers;
}

template Buffer<float> CellGeometry::for_kernels(const std::vector<double> &, bool) const;
template Buffer<double> CellGeometry::for_kernels(const std::vector<double> &, bool) const;
} // namespace fela::matrix_free
