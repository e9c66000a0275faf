#pragma once

#include <fela/fe/reference_cell.h>

#include <vector>

namespace fela
{
/// Points of a reference cell, with weights that sum to its volume.
struct Quadrature
{
  static constexpr int max_points_1d = 16;

  std::vector<Coordinates> points;
  std::vector<double> weights;

  std::size_t size() const { return points.size(); }
};

/// n points in each direction, x running fastest, exact for polynomials of degree 2n - 1. On a simplex they
/// are the Gauss-Jacobi points of a collapsed cube, and one point is the centroid.
Quadrature QGauss(ReferenceCell cell, int n);

/// n ≥ 2 points of the unit interval, its ends among them, exact for polynomials of degree 2n - 3.
Quadrature QGaussLobatto(int n);
} // namespace fela
