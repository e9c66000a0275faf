#include "fe/polynomial.h"

#include <fela/base/exceptions.h>
#include <fela/matrix_free/shapes.h>

#include <cmath>

namespace fela::matrix_free
{
namespace
{
Table lagrange(const std::vector<double> &nodes, const std::vector<double> &points,
               double internal::Polynomial::*part)
{
  return Table::of(static_cast<int>(points.size()), static_cast<int>(nodes.size()), [&](int point, int node) {
    return internal::lagrange_polynomial(nodes, node, points[point]).*part;
  });
}

void require_usable(const Quadrature &rule, std::size_t n_nodes)
{
  const std::size_t n = rule.size();
  for (std::size_t i = 0; i < n; ++i)
  {
    const Coordinates &x = rule.points[i];
    require(x[1] == 0 && x[2] == 0, "matrix-free operators take a quadrature rule in one dimension");
    require((i == 0 || x[0] > rule.points[i - 1][0]) && rule.weights[i] > 0 &&
                std::abs(x[0] + rule.points[n - 1 - i][0] - 1) < 1e-14 &&
                std::abs(rule.weights[i] - rule.weights[n - 1 - i]) < 1e-14,
            "the quadrature rule must have ascending points and positive weights, symmetric about 1/2");
  }
  require(n >= n_nodes && n <= n_nodes + 1, "degree ", n_nodes - 1, " takes ", n_nodes, " or ", n_nodes + 1,
          " quadrature points in each direction, not ", n);
}
} // namespace

Table Table::transposed() const
{
  return of(n_columns, n_rows, [&](int i, int j) { return (*this)(j, i); });
}

Table lagrange_values(const std::vector<double> &nodes, const std::vector<double> &points)
{
  return lagrange(nodes, points, &internal::Polynomial::value);
}

Table lagrange_slopes(const std::vector<double> &nodes, const std::vector<double> &points)
{
  return lagrange(nodes, points, &internal::Polynomial::slope);
}

std::vector<double> gauss_lobatto_nodes(int degree)
{
  std::vector<double> nodes;
  for (const Coordinates &x : QGaussLobatto(degree + 1).points)
    nodes.push_back(x[0]);
  return nodes;
}

Shapes::Shapes(std::vector<double> element_nodes, const Quadrature &rule, double reference_side)
    : nodes(std::move(element_nodes))
{
  require_usable(rule, nodes.size());
  for (std::size_t q = 0; q < rule.size(); ++q)
  {
    points.push_back(rule.points[q][0]);
    weights.push_back(rule.weights[q] * reference_side);
  }
  evaluation = {lagrange_values(nodes, points), lagrange_slopes(nodes, points),
                lagrange_slopes(points, points)};
  for (Table *slopes : {&evaluation.slope, &evaluation.point_slope})
    for (double &entry : slopes->entries)
      entry /= reference_side;

  const auto to_nodes = [&](const Table &table) {
    return Table::of(n_nodes(), n_points(), [&](int node, int q) { return table(q, node) * weights[q]; });
  };
  integration = {to_nodes(evaluation.value), to_nodes(evaluation.slope),
                 Table::of(n_points(), n_points(), [&](int to, int from) {
                   return evaluation.point_slope(from, to) * weights[from] / weights[to];
                 })};
}
} // namespace fela::matrix_free
