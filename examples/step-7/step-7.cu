// Poisson's equation on any number of ranks, with multigrid. README.md explains the program.

#include <fela/fela.h>

#include <cmath>
#include <cstdio>
#include <numbers>

using fela::forms::Jet;
using Vector = fela::DistributedVector<double>;

constexpr double pi = std::numbers::pi;

/// sin(2πx + 1) sin(πy) exp(z)
struct Solution
{
  FELA_HOST_DEVICE Jet<3> operator()(const fela::Point<3> &p) const
  {
    const double x = 2 * pi * p[0] + 1, y = pi * p[1], height = std::exp(p[2]);
    const double u = std::sin(x) * std::sin(y) * height;
    return {u, {2 * pi * std::cos(x) * std::sin(y) * height, pi * std::sin(x) * std::cos(y) * height, u}};
  }
};

struct SolutionValue
{
  FELA_HOST_DEVICE double operator()(const fela::Point<3> &p) const { return Solution{}(p).value; }
};

/// ∫ -Δu v
struct Load
{
  FELA_HOST_DEVICE fela::forms::Value<3> operator()(const fela::QuadraturePoint<3> &q) const
  {
    return {(5 * pi * pi - 1) * SolutionValue{}(q.position)};
  }
};

/// Leaves the solution in u.
fela::SolveReport solve(const fela::DoFHandler &dofs, Vector &u)
{
  Vector exact;
  fela::VectorTools::interpolate(dofs, SolutionValue{}, exact);
  fela::AffineConstraints constraints(dofs);
  fela::VectorTools::interpolate_boundary_values(dofs, {2, 3, 4, 5}, exact, constraints);
  fela::DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
  constraints.close();

  fela::DistributedMatrix<double> A;
  Vector b;
  fela::Assembler(dofs, constraints).assemble(A, b, {fela::forms::Diffusion<3>{}, Load{}});

  fela::SolverSettings<double> settings;
  settings.preconditioner = fela::PreconditionerKind::amg;
  u.reinit(dofs.partitioner());
  const fela::SolveReport report = fela::LinearSolver(A, settings).solve(u, b);
  constraints.distribute(u);
  return report;
}

void write(const fela::DoFHandler &dofs, const Vector &u)
{
  const fela::Mesh &mesh = dofs.get_mesh();
  fela::DeviceVector<double> rank(mesh.n_cells());
  rank = mesh.communicator().rank();

  fela::DataOut out(mesh);
  out.add_data_vector(dofs, u, "u");
  out.add_cell_data(rank, "rank");
  out.write_pvtu("solution.pvtu");
}

int main(int argc, char **argv)
try
{
  const fela::Utilities::MPI::MPI_InitFinalize mpi(argc, argv);
  const fela::Communicator world = fela::Communicator::world();
  const int refinements = argc > 1 ? std::stoi(argv[1]) : 2;
  if (world.rank() == 0)
    std::printf("%10s %11s %13s %6s %10s %10s\n", "cells", "unknowns", "most a rank", "steps", "L2 error",
                "H1 error");

  fela::Mesh mesh = fela::GridTools::distribute(
      [] { return fela::GridGenerator::subdivided_hyper_cube(fela::CellKind::hexahedron, 10); }, world);
  double last_error = 1;
  for (int level = 0; level <= refinements; ++level)
  {
    if (level > 0)
      mesh = fela::GridTools::refine_global(mesh);
    const fela::DoFHandler dofs(mesh, fela::FE_Q(1));
    Vector u;
    const fela::SolveReport report = solve(dofs, u);

    const auto [L2_error, H1_error] = fela::VectorTools::integrate_difference(dofs, u, Solution{});
    const std::size_t most = world.max(dofs.n_locally_owned_dofs());
    if (world.rank() == 0)
      std::printf("%10zu %11zu %13zu %6u %10.3e %10.3e\n", mesh.n_global_cells(), std::size_t{dofs.n_dofs()},
                  most, report.steps, L2_error, H1_error);
    fela::require(L2_error < last_error / 3.5, "the error does not fall with the square of the cell size");
    last_error = L2_error;
    if (level == refinements)
      write(dofs, u);
  }
}
catch (const std::invalid_argument &)
{
  std::fputs("Usage: step-7 [REFINEMENTS]\n", stderr);
  return 2;
}
catch (const std::exception &error)
{
  std::fprintf(stderr, "step-7: %s\n", error.what());
  return 1;
}
