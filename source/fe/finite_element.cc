#include "fe/polynomial.h"

#include <fela/base/exceptions.h>
#include <fela/fe/finite_element.h>
#include <fela/fe/quadrature.h>

#include <Eigen/LU>

#include <algorithm>
#include <numeric>

namespace fela
{
namespace
{
using internal::lagrange_polynomial;
using internal::Polynomial;

Polynomial monomial(int power, double x)
{
  Polynomial p;
  for (int k = 0; k < power; ++k)
    p.multiply_by_line(x, 1);
  return p;
}
} // namespace

LagrangeBasis::LagrangeBasis(ReferenceCell reference_cell, int polynomial_degree)
    : cell(reference_cell), degree(polynomial_degree)
{
  require(degree >= 1 && degree <= highest_degree(cell), "elements on a ", cell.name(),
          " have a degree from 1 to ", highest_degree(cell), ", not ", degree);
  for (const Coordinates &x : QGaussLobatto(degree + 1).points)
    line_nodes.push_back(x[0]);
  for (int k = 0; k <= (cell.dimension() > 2 ? degree : 0); ++k)
    for (int j = 0; j <= (cell.dimension() > 1 ? degree : 0); ++j)
      for (int i = 0; i <= degree - (cell.is_simplex() ? j + k : 0); ++i)
        places.push_back({i, j, k});
  if (!cell.is_simplex())
    return;

  const int n = n_nodes();
  Eigen::MatrixXd vandermonde(n, n);
  for (int node = 0; node < n; ++node)
  {
    const std::vector<ValueAndGradient> monomials = products(unit_support_point(node));
    for (int m = 0; m < n; ++m)
      vandermonde(node, m) = monomials[m].value;
  }
  combinations.resize(vandermonde.size());
  Eigen::MatrixXd::Map(combinations.data(), n, n) = vandermonde.inverse();
}

int LagrangeBasis::node_at(const Place &place) const
{
  const auto found = std::ranges::find(places, place);
  return found == places.end() ? -1 : static_cast<int>(found - places.begin());
}

Coordinates LagrangeBasis::unit_support_point(int node) const
{
  const auto [i, j, k] = place(node);
  // Dividing by the sum of the barycentric coordinates moves only the nodes inside triangles, to the centre.
  const double sum =
      cell.is_simplex() ? line_nodes[i] + line_nodes[j] + line_nodes[k] + line_nodes[degree - i - j - k] : 1;
  return {line_nodes[i] / sum, line_nodes[j] / sum, line_nodes[k] / sum};
}

std::array<int, ReferenceCell::max_vertices> LagrangeBasis::vertex_weights(int node) const
{
  const Place &at = place(node);
  if (cell.is_simplex())
    return {degree - at[0] - at[1] - at[2], at[0], at[1], at[2]};
  std::array<int, ReferenceCell::max_vertices> weights = {};
  for (int v = 0; v < cell.n_vertices(); ++v)
  {
    weights[v] = 1;
    for (int d = 0; d < cell.dimension(); ++d)
      weights[v] *= cell.vertex(v)[d] == 1 ? at[d] : degree - at[d];
  }
  return weights;
}

bool LagrangeBasis::is_on_face(int node, int face) const
{
  auto weights = vertex_weights(node);
  for (int i = 0; i < cell.n_face_vertices(); ++i)
    weights[cell.face_vertex(face, i)] = 0;
  return std::reduce(weights.begin(), weights.end()) == 0;
}

/// For each place, a product of polynomials in x, y and z: the shape function in a cube, else a monomial.
std::vector<ValueAndGradient> LagrangeBasis::products(const Coordinates &at) const
{
  Polynomial factors[3][FiniteElement::max_degree + 1];
  for (int d = 0; d < cell.dimension(); ++d)
    for (int i = 0; i <= degree; ++i)
      factors[d][i] = cell.is_simplex() ? monomial(i, at[d]) : lagrange_polynomial(line_nodes, i, at[d]);

  std::vector<ValueAndGradient> result;
  result.reserve(places.size());
  for (const auto &[i, j, k] : places)
  {
    const Polynomial x = factors[0][i], y = factors[1][j], z = factors[2][k];
    result.push_back(
        {x.value * y.value * z.value,
         {x.slope * y.value * z.value, x.value * y.slope * z.value, x.value * y.value * z.slope}});
  }
  return result;
}

std::vector<ValueAndGradient> LagrangeBasis::evaluate(const Coordinates &at) const
{
  std::vector<ValueAndGradient> terms = products(at);
  if (!cell.is_simplex())
    return terms;
  std::vector<ValueAndGradient> shapes(terms.size());
  const double *coefficient = combinations.data();
  for (ValueAndGradient &shape : shapes)
    for (const ValueAndGradient &term : terms)
    {
      shape.value += *coefficient * term.value;
      for (int d = 0; d < 3; ++d)
        shape.gradient[d] += *coefficient * term.gradient[d];
      ++coefficient;
    }
  return shapes;
}
} // namespace fela
