#pragma once

#include <vector>

namespace fela::internal
{
/// A polynomial in one variable at one point, built up factor by factor.
struct Polynomial
{
  double value = 1;
  double slope = 0;

  void multiply_by_line(double line_value, double line_slope)
  {
    slope = slope * line_value + value * line_slope;
    value *= line_value;
  }
};

inline Polynomial lagrange_polynomial(const std::vector<double> &nodes, int peak, double x)
{
  Polynomial p;
  for (int k = 0; k < std::ssize(nodes); ++k)
    if (k != peak)
      p.multiply_by_line((x - nodes[k]) / (nodes[peak] - nodes[k]), 1 / (nodes[peak] - nodes[k]));
  return p;
}
} // namespace fela::internal
