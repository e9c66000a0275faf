// The Allen-Cahn equation by implicit Euler steps and Newton's method. README.md explains the program.

#include <fela/fela.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <optional>

using fela::QuadraturePoint;
using fela::forms::Jet;
using Matrix = fela::CUDAWrappers::SparseMatrix<double>;
using Vector = fela::DeviceVector<double>;

constexpr double epsilon = 0.04;
constexpr double time_step = 0.8;
constexpr int n_cells = 48, n_snapshots = 4, steps_between_snapshots = 12;

/// 1 inside five petals and -1 outside.
struct Flower
{
  FELA_HOST_DEVICE double operator()(const fela::Point<2> &x) const
  {
    const double radius = 0.62 + 0.16 * std::cos(5 * std::atan2(x[1], x[0]));
    return std::tanh((radius - std::sqrt(x * x)) / (std::numbers::sqrt2 * epsilon));
  }
};

/// ∫ ((u - u_old) / Δt + u³ - u) v + ε² ∇u · ∇v
struct Residual
{
  fela::Field<> solution;
  fela::Field<> old_solution;

  FELA_HOST_DEVICE Jet<2> operator()(const QuadraturePoint<2> &q) const
  {
    const auto [u, gradient] = q.evaluate(solution);
    return {(u - q.evaluate(old_solution).value) / time_step + u * u * u - u, epsilon * epsilon * gradient};
  }
};

/// Its derivative in the direction w.
struct Jacobian
{
  fela::Field<> solution;

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<2> &q) const
  {
    const double u = q.evaluate(solution).value;
    return [slope = 1 / time_step + 3 * u * u - 1](const Jet<2> &w) {
      return Jet<2>{slope * w.value, epsilon * epsilon * w.gradient};
    };
  }
};

class AllenCahn
{
public:
  explicit AllenCahn(const fela::DoFHandler &unknowns)
      : dofs(unknowns), assembler(dofs), correction(dofs.n_dofs())
  {
    fela::VectorTools::interpolate(dofs, Flower{}, u);
  }

  void advance()
  {
    const Vector u_old = u;
    const fela::Field now(dofs, u), before(dofs, u_old);
    do
    {
      assembler.assemble(J, residual, {Jacobian{now}, Residual{now, before}});
      if (solver)
        solver->update(J);
      else
        solver.emplace(J);
      solver_steps += solver->solve(correction = 0, residual).steps;
      u -= correction;
      ++newton_steps;
    } while (correction.linfty_norm() > 1e-4); // which leaves an error of about its square
  }

  /// Of the part of the square (-1, 1)² in which u is 1.
  double area() const { return 2 * (1 + fela::VectorTools::compute_mean_value(dofs, u)); }

  Vector u;
  unsigned newton_steps = 0, solver_steps = 0;

private:
  fela::DoFHandler dofs;
  fela::Assembler assembler;
  Matrix J;
  Vector residual, correction;
  std::optional<fela::LinearSolver<>> solver;
};

/// The nodes of this mesh form a grid, so each can be one pixel.
struct Draw
{
  static constexpr int side = 2 * n_cells + 1;

  const double *points;
  const double *u;
  fela::View<double, 2> picture;
  int first_column;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    const auto pixel = [](double x) { return std::lround((x + 1) * n_cells); };
    picture(pixel(-points[2 * node + 1]), first_column + pixel(points[2 * node])) = u[node];
  }
};

int main()
try
{
  const fela::Mesh mesh = fela::GridGenerator::subdivided_hyper_rectangle(
      fela::CellKind::quadrilateral, {n_cells, n_cells}, {-1, -1}, {1, 1});
  const fela::DoFHandler dofs(mesh, fela::FE_Q(2));
  std::printf("Running on %s with %zu unknowns\n", mesh.executor().name().c_str(), dofs.n_dofs());
  std::printf("%6s %13s %13s %9s %12s\n", "time", "Newton steps", "solver steps", "area", "loss/(2πε²)");

  AllenCahn problem(dofs);
  fela::DeviceMemory2D<double> picture(Draw::side, n_snapshots * Draw::side);
  double area = problem.area(), loss = 0;
  for (int snapshot = 0; snapshot < n_snapshots; ++snapshot)
  {
    if (snapshot > 0)
    {
      for (int step = 0; step < steps_between_snapshots; ++step)
        problem.advance();
      const double interval = steps_between_snapshots * time_step,
                   earlier_area = std::exchange(area, problem.area());
      loss = (earlier_area - area) / interval / (2 * std::numbers::pi * epsilon * epsilon);
      std::printf("%6.1f %13u %13u %9.5f %11.3f\n", snapshot * interval, problem.newton_steps,
                  problem.solver_steps, area, loss);
    }
    fela::parallel_for(
        mesh.executor(), dofs.n_nodes(),
        Draw{dofs.support_points().data(), problem.u.data(), picture.view(), snapshot * Draw::side});
  }
  fela::write_picture("flower.png", mesh.executor(), picture.view());
  return std::abs(loss - 1) < 0.05 ? 0 : 1;
}
catch (const fela::Error &error)
{
  std::fprintf(stderr, "step-5: %s\n", error.what());
  return 1;
}
