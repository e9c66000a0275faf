#include <fela/base/exceptions.h>
#include <fela/fe/quadrature.h>

#include <boost/math/special_functions/jacobi.hpp>

namespace fela
{
namespace
{
using Real = long double;

/// The ascending roots of a Jacobi polynomial in (-1, 1), by Newton's method with those found divided out.
std::vector<Real> jacobi_roots(int n, Real alpha, Real beta)
{
  constexpr int ample_steps = 40;
  std::vector<Real> roots;
  for (int i = 0; i < n; ++i)
  {
    Real x = -1; // from the left of all real roots, the steps rise steadily to the first
    for (int step = 0; step < ample_steps; ++step)
    {
      Real poles = 0;
      for (const Real root : roots)
        poles += 1 / (x - root);
      const Real value = boost::math::jacobi(n, alpha, beta, x);
      x -= value / (boost::math::jacobi_prime(n, alpha, beta, x) - value * poles);
    }
    roots.push_back(x);
  }
  return roots;
}

/// Gauss points of the unit interval for the weight function (1 - x)^power.
Quadrature gauss_jacobi(int n, int power)
{
  Quadrature rule;
  for (const Real x : jacobi_roots(n, power, 0))
  {
    const Real slope = boost::math::jacobi_prime<Real>(n, power, 0, x);
    rule.points.push_back({static_cast<double>((1 + x) / 2)});
    rule.weights.push_back(static_cast<double>(1 / ((1 - x * x) * slope * slope)));
  }
  return rule;
}

void require_size(int n, int least)
{
  require(n >= least && n <= Quadrature::max_points_1d, "this quadrature rule has from ", least, " to ",
          Quadrature::max_points_1d, " points in each direction, not ", n);
}
} // namespace

Quadrature QGauss(ReferenceCell cell, int n)
{
  require_size(n, 1);
  Quadrature rule = gauss_jacobi(n, 0);
  for (int d = 1; d < cell.dimension(); ++d)
  {
    // Stack copies of the rule so far along the next axis. In a simplex they shrink towards the tip.
    const Quadrature axis = gauss_jacobi(n, cell.is_simplex() ? d : 0);
    Quadrature stack;
    for (int i = 0; i < n; ++i)
      for (std::size_t k = 0; k < rule.size(); ++k)
      {
        const double height = axis.points[i][0], scale = cell.is_simplex() ? 1 - height : 1;
        Coordinates &x =
            stack.points.emplace_back(Coordinates{scale * rule.points[k][0], scale * rule.points[k][1]});
        x[d] = height;
        stack.weights.push_back(axis.weights[i] * rule.weights[k]);
      }
    rule = stack;
  }
  return rule;
}

Quadrature QGaussLobatto(int n)
{
  require_size(n, 2);
  std::vector<Real> nodes = jacobi_roots(n - 2, 1, 1);
  nodes.insert(nodes.begin(), -1);
  nodes.push_back(1);
  Quadrature rule;
  for (const Real x : nodes)
  {
    const Real legendre = boost::math::jacobi<Real>(n - 1, 0, 0, x);
    rule.points.push_back({static_cast<double>((1 + x) / 2)});
    rule.weights.push_back(static_cast<double>(1 / (n * (n - 1) * legendre * legendre)));
  }
  return rule;
}
} // namespace fela
