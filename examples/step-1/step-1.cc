// Solves -Δu = f on the unit cube with trilinear elements. README.md explains the program.

#include <fela/fela.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace
{
using Vector = fela::LinearAlgebra::CUDAWrappers::Vector<double>;
using Matrix = fela::CUDAWrappers::SparseMatrix<double>;
using Point = std::array<double, 3>;

// u = p(x) p(y) p(z) with p(t) = eᵗ sin πt, which vanishes on the boundary.
double profile(double t)
{
  return std::exp(t) * std::sin(std::numbers::pi * t);
}

double profile_curvature(double t)
{
  constexpr double pi = std::numbers::pi;
  return (1 - pi * pi) * profile(t) + 2 * pi * std::exp(t) * std::cos(pi * t);
}

double exact_solution(const Point &p)
{
  return profile(p[0]) * profile(p[1]) * profile(p[2]);
}

double source(const Point &p)
{
  double f = 0;
  for (int d = 0; d < 3; ++d)
    f -= profile_curvature(p[d]) * profile(p[(d + 1) % 3]) * profile(p[(d + 2) % 3]);
  return f;
}

/// The cube cut into n³ cells, with an unknown at each interior vertex.
struct Grid
{
  int n;

  int n_cells() const { return n * n * n; }
  int n_unknowns() const { return (n - 1) * (n - 1) * (n - 1); }

  /// Bit d of `corner` says at which end of the cell it lies in direction d.
  std::array<int, 3> vertex(int cell, int corner) const
  {
    return {cell % n + (corner & 1), cell / n % n + (corner >> 1 & 1), cell / n / n + (corner >> 2)};
  }

  Point position(int cell, int corner) const
  {
    const auto [i, j, k] = vertex(cell, corner);
    return {1.0 * i / n, 1.0 * j / n, 1.0 * k / n};
  }

  /// -1 on the boundary.
  int unknown(int cell, int corner) const
  {
    const auto [i, j, k] = vertex(cell, corner);
    return i % n == 0 || j % n == 0 || k % n == 0 ? -1 : ((k - 1) * (n - 1) + j - 1) * (n - 1) + i - 1;
  }
};

/// ∫ φa φb and ∫ ∇φa · ∇φb over a cell of width h. Both are made of integrals along the three directions.
std::pair<double, double> mass_and_stiffness(int a, int b, double h)
{
  double mass = 1, stiffness = 0;
  for (int d = 0; d < 3; ++d)
  {
    const bool same_end = (a >> d & 1) == (b >> d & 1);
    const double mass_1d = same_end ? h / 3 : h / 6, stiffness_1d = same_end ? 1 / h : -1 / h;
    stiffness = stiffness * mass_1d + mass * stiffness_1d;
    mass *= mass_1d;
  }
  return {mass, stiffness};
}

std::pair<Matrix, Vector> assemble(const Grid &grid)
{
  std::vector<int> rows, columns;
  std::vector<double> values, rhs(grid.n_unknowns());
  for (int cell = 0; cell < grid.n_cells(); ++cell)
    for (int b = 0; b < 8; ++b)
    {
      const int column = grid.unknown(cell, b);
      const double f = source(grid.position(cell, b));
      for (int a = 0; a < 8; ++a)
      {
        const int row = grid.unknown(cell, a);
        const auto [mass, stiffness] = mass_and_stiffness(a, b, 1.0 / grid.n);
        if (row >= 0)
          rhs[row] += mass * f;
        if (row >= 0 && column >= 0)
        {
          rows.push_back(row);
          columns.push_back(column);
          values.push_back(stiffness);
        }
      }
    }
  return {Matrix::from_triplets(rhs.size(), rhs.size(), rows, columns, values), Vector(rhs)};
}

/// The root mean square of the error at the vertices.
double error_of(const Vector &solution, const Grid &grid)
{
  std::vector<double> exact(grid.n_unknowns());
  for (int cell = 0; cell < grid.n_cells(); ++cell)
    if (const int unknown = grid.unknown(cell, 0); unknown >= 0)
      exact[unknown] = exact_solution(grid.position(cell, 0));
  Vector error(exact);
  error -= solution;
  return error.l2_norm() / std::sqrt(grid.n_cells());
}

bool errors_fall_at_second_order()
{
  std::printf("Running on %s\n", fela::default_executor().name().c_str());
  std::printf("%8s %9s %9s %6s %10s\n", "cells", "unknowns", "entries", "steps", "error");
  std::vector<double> errors;
  for (const int n : {4, 8, 16, 32})
  {
    const Grid grid{n};
    const auto [A, b] = assemble(grid);

    Vector x(A.m());
    const fela::PreconditionJacobi jacobi(A);
    fela::SolverControl control(1000, 1e-10 * b.l2_norm());
    fela::SolverCG<Vector>(control).solve(A, x, b, jacobi);

    errors.push_back(error_of(x, grid));
    std::printf("%8d %9zu %9zu %6u %10.3e\n", grid.n_cells(), A.m(), A.n_nonzero_elements(),
                control.last_step(), errors.back());
  }
  const double order = std::log2(errors[2] / errors[3]);
  std::printf("Order of convergence: %.2f (2 expected)\n", order);
  return std::abs(order - 2) < 0.05;
}
} // namespace

int main()
try
{
  return errors_fall_at_second_order() ? 0 : 1;
}
catch (const fela::Error &error)
{
  std::fprintf(stderr, "step-1: %s\n", error.what());
  return 1;
}
