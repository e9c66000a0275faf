#pragma once

#include "matrix_free/comparison.h"

#include <optional>

namespace fela::test
{
/// The unit square as another library might mesh it: `n` × 2`n` cells on the left, and cells of half their
/// side on the right, whose nodes in the middle hang.
struct AdaptedSquare
{
  AdaptedSquare(int element_degree, int n) : degree(element_degree), n_across(n)
  {
    for (const Coordinates &x : QGaussLobatto(degree + 1).points)
      nodes.push_back(x[0]);
    n_left = add_block(0, n);
    constraints = constraints_on(std::make_shared<Partitioner>(n_left + add_block(0.5, 2 * n)));
  }

  AffineConstraints constraints_on(const std::shared_ptr<const Partitioner> &unknowns) const
  {
    const int n = n_across, left_width = n * degree + 1, right_width = 2 * n * degree + 1;
    AffineConstraints all(unknowns);
    for (int row = 1; row < 4 * n * degree; ++row)
    {
      const Index dof = n_left + row * right_width;
      const int cell = row / (2 * degree);
      all.add_line(dof);
      for (int i = 0; i <= degree; ++i)
        all.add_entry(dof, (cell * degree + i + 1) * left_width - 1,
                      shape(i, positions[dof][1] * 2 * n - cell));
    }
    for (Index dof = 0; dof < std::ssize(positions); ++dof)
      if (const auto [x, y, z] = positions[dof]; std::min({x, y, 1 - x, 1 - y}) < 1e-12)
        all.add_constraint(dof, {}, harmonic(positions[dof]));
    all.close();
    return all;
  }

  double harmonic(const Coordinates &x) const
  {
    return degree == 1 ? x[0] * x[1] : x[0] * x[0] - x[1] * x[1];
  }

  double shape(int peak, double x) const
  {
    double value = 1;
    for (int k = 0; k <= degree; ++k)
      value *= k == peak ? 1 : (x - nodes[k]) / (nodes[peak] - nodes[k]);
    return value;
  }

  /// Returns its number of unknowns.
  int add_block(double left, int n)
  {
    const int first = static_cast<int>(positions.size()), width = n * degree + 1, height = 2 * n * degree + 1;
    const double side = 0.5 / n;
    const auto place = [&](int i) { return side * (std::floor(1.0 * i / degree) + nodes[i % degree]); };
    for (int i = 0; i < width * height; ++i)
      positions.push_back({left + place(i % width), place(i / width)});
    for (int y = 0; y < 2 * n; ++y)
      for (int x = 0; x < n; ++x)
      {
        for (int i = 0; i < (degree + 1) * (degree + 1); ++i)
          indices.push_back(first + (y * degree + i / (degree + 1)) * width + x * degree + i % (degree + 1));
        for (int v = 0; v < 4; ++v)
          vertices.insert(vertices.end(), {left + side * (x + (v & 1)), side * (y + (v >> 1))});
      }
    return width * height;
  }

  MatrixFreeCells cells() const { return {.degree = degree, .dof_indices = indices, .vertices = vertices}; }

  int degree;
  int n_across;
  int n_left; ///< The unknowns on the left, which come first, as do its cells.
  std::vector<double> nodes;
  std::vector<Coordinates> positions;
  std::vector<Index> indices;
  std::vector<double> vertices;
  std::optional<AffineConstraints> constraints;
};
} // namespace fela::test
