// Compares solvers and preconditioners on convection-diffusion. README.md explains the program.

#include "plot.h"

#include <fela/fela.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

namespace
{
using Vector = fela::LinearAlgebra::CUDAWrappers::Vector<double>;
using Matrix = fela::CUDAWrappers::SparseMatrix<double>;
using Point = std::array<double, 2>;

constexpr int n_cells = 64; // in each direction
constexpr double h = 2.0 / n_cells;
constexpr double diffusion = 0.005;
constexpr double tolerance = 1e-8;

double dot(const Point &a, const Point &b)
{
  return a[0] * b[0] + a[1] * b[1];
}

Point wind(double x, double y)
{
  return {(1 + y) / 2, -(1 + x) / 2};
}

double exact_solution(double x, double y)
{
  return std::exp(x) * (1 - x * x) * (1 - y * y);
}

double source(double x, double y)
{
  const double p = std::exp(x) * (1 - x * x), q = 1 - y * y;
  const Point gradient{std::exp(x) * (1 - 2 * x - x * x) * q, -2 * y * p};
  const double laplacian = -std::exp(x) * (1 + 4 * x + x * x) * q - 2 * p;
  return -diffusion * laplacian + dot(wind(x, y), gradient);
}

// The number of a vertex's unknown, or -1 on the boundary.
int unknown(int i, int j)
{
  return i % n_cells == 0 || j % n_cells == 0 ? -1 : (i - 1) + (j - 1) * (n_cells - 1);
}

struct Assembly
{
  // Adds the terms of cell (i, j) at the Gauss point (s, t) of the unit square.
  void add_point(int i, int j, double s, double t)
  {
    const double x = -1 + (i + s) * h, y = -1 + (j + t) * h, weight = h * h / 4;
    const std::array value{(1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t};
    const std::array<Point, 4> gradient{
        {{(t - 1) / h, (s - 1) / h}, {(1 - t) / h, -s / h}, {-t / h, (1 - s) / h}, {t / h, s / h}}};
    const std::array index{unknown(i, j), unknown(i + 1, j), unknown(i, j + 1), unknown(i + 1, j + 1)};

    // Where the cell's Péclet number exceeds 1, test functions lean into the wind.
    const Point w = wind(x, y);
    const double speed = std::sqrt(dot(w, w)), peclet = speed * h / (2 * diffusion);
    const double lean = peclet > 1 ? h / (2 * speed) * (1 - 1 / peclet) : 0;

    for (int a = 0; a < 4; ++a)
    {
      if (index[a] < 0)
        continue;
      const double test = value[a] + lean * dot(w, gradient[a]);
      rhs[index[a]] += weight * test * source(x, y);
      for (int b = 0; b < 4; ++b)
        if (index[b] >= 0)
        {
          rows.push_back(index[a]);
          columns.push_back(index[b]);
          values.push_back(weight * (diffusion * dot(gradient[a], gradient[b]) + test * dot(w, gradient[b])));
        }
    }
  }

  std::vector<int> rows, columns;
  std::vector<double> values;
  std::vector<double> rhs = std::vector<double>((n_cells - 1) * (n_cells - 1));
};

struct Problem
{
  Matrix A;
  Vector b, exact;
};

Problem assemble()
{
  const std::array gauss_points{0.5 - std::sqrt(1.0 / 12), 0.5 + std::sqrt(1.0 / 12)};
  Assembly assembly;
  std::vector<double> exact;
  for (int j = 0; j < n_cells; ++j)
    for (int i = 0; i < n_cells; ++i)
    {
      for (const double t : gauss_points)
        for (const double s : gauss_points)
          assembly.add_point(i, j, s, t);
      if (unknown(i, j) >= 0)
        exact.push_back(exact_solution(-1 + i * h, -1 + j * h));
    }
  return {Matrix::from_triplets(exact.size(), exact.size(), assembly.rows, assembly.columns, assembly.values),
          Vector(assembly.rhs), Vector(exact)};
}

struct Comparison
{
  template <typename Solver, typename Preconditioner>
  void run(Curve curve, const typename Solver::AdditionalData &settings, const Preconditioner &preconditioner)
  {
    const Matrix &A = problem.A;
    const Vector &b = problem.b;
    fela::SolverControl control(5000, tolerance * b.l2_norm());
    Solver solver(control, settings);
    solver.connect([&](unsigned, double, const Vector &iterate) {
      curve.residuals.push_back(fela::residual_norm(A, iterate, b) / b.l2_norm());
    });

    Vector x(A.m());
    solver.solve(A, x, b, preconditioner);

    const double error = (x -= problem.exact).linfty_norm();
    std::printf("%-26s %6u %9u %10.1e %10.3e\n", curve.name.c_str(), control.last_step(),
                control.last_step() * curve.products_per_step, curve.residuals.back(), error);
    all_are_right = all_are_right && curve.residuals.back() < 1.1 * tolerance && error < h * h;
    curves.push_back(curve);
  }

  const Problem &problem;
  std::vector<Curve> curves{};
  bool all_are_right = true;
};
} // namespace

int main()
try
{
  const Problem problem = assemble();
  std::printf("Running on %s with %zu unknowns\n", problem.A.executor().name().c_str(), problem.A.m());
  std::printf("%-26s %6s %9s %10s %10s\n", "", "steps", "products", "residual", "error");

  const fela::PreconditionIdentity none;
  const fela::PreconditionJacobi jacobi(problem.A);
  const fela::CUDAWrappers::PreconditionILU<double> ilu(problem.A);
  const fela::CUDAWrappers::PreconditionILU<double> coloured_ilu(problem.A,
                                                                 fela::EliminationOrder::multicolour);

  using GMRES = fela::SolverGMRES<Vector>;
  using Bicgstab = fela::SolverBicgstab<Vector>;
  const GMRES::AdditionalData from_the_right(30, true);
  const Bicgstab::AdditionalData on_updated_residual(false);

  Comparison comparison{problem};
  comparison.run<GMRES>({"GMRES", 1}, from_the_right, none);
  comparison.run<GMRES>({"GMRES, Jacobi", 1}, from_the_right, jacobi);
  comparison.run<GMRES>({"GMRES, multicolour ILU", 1}, from_the_right, coloured_ilu);
  comparison.run<GMRES>({"GMRES, ILU", 1}, from_the_right, ilu);
  comparison.run<Bicgstab>({"BiCGStab", 2}, on_updated_residual, none);
  comparison.run<Bicgstab>({"BiCGStab, Jacobi", 2}, on_updated_residual, jacobi);
  comparison.run<Bicgstab>({"BiCGStab, multicolour ILU", 2}, on_updated_residual, coloured_ilu);
  comparison.run<Bicgstab>({"BiCGStab, ILU", 2}, on_updated_residual, ilu);

  write_plot("convergence.svg", comparison.curves, 400);
  std::printf("Wrote convergence.svg\n");
  return comparison.all_are_right ? 0 : 1;
}
catch (const std::exception &error)
{
  std::fprintf(stderr, "step-3: %s\n", error.what());
  return 1;
}
