// Poisson's equation on a cube, from the mesh to a multigrid solution, with no matrix on the host.

#include <fela/fela.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

namespace
{
/// The mean of the solution of -Δu = 1 that vanishes on the unit cube's boundary, from its Fourier series.
constexpr double exact_mean = 0.0201685;

/// Milliseconds since the last call, once the queued work is done.
double lap()
{
  using Clock = std::chrono::steady_clock;
  static Clock::time_point last;
  fela::default_executor().synchronize();
  const Clock::time_point now = Clock::now();
  return std::chrono::duration<double, std::milli>(now - std::exchange(last, now)).count();
}

struct Outcome
{
  std::size_t unknowns;
  double assembly, setup, solve;
  fela::SolveReport report;
  double error;
};

Outcome solve_poisson(std::size_t n)
{
  const fela::Mesh mesh = fela::GridGenerator::subdivided_hyper_cube(fela::CellKind::hexahedron, n);
  lap();

  const fela::DoFHandler dofs(mesh, fela::FE_Q(1));
  fela::AffineConstraints constraints(dofs);
  fela::VectorTools::interpolate_boundary_values(dofs, fela::BoundaryIds::all(), 0.0, constraints);
  constraints.close();

  fela::CUDAWrappers::SparseMatrix<double> A;
  fela::DeviceVector<double> b, u(dofs.n_dofs());
  fela::Assembler(dofs, constraints)
      .assemble(A, b, {fela::forms::Diffusion<3>{}, fela::forms::Source<3>{1.0}});
  const double assembly = lap();

  fela::LinearSolver solver(A);
  const double setup = lap();

  const fela::SolveReport report = solver.solve(u, b);
  constraints.distribute(u);
  const double solve = lap();

  return {dofs.n_dofs(), assembly, setup,
          solve,         report,   1 - fela::VectorTools::compute_mean_value(dofs, u) / exact_mean};
}
} // namespace

int main()
try
{
  const fela::Executor &executor = fela::default_executor();
  std::printf("-Δu = 1 on a cube, with trilinear elements, on %s\n", executor.name().c_str());
  std::printf("%10s %12s %10s %9s %6s  %-14s %s\n", "unknowns", "assembly/ms", "set-up/ms", "solve/ms",
              "steps", "method", "error of the mean");

  constexpr std::size_t bytes_per_cell = 1600;
  double error = 1;
  for (std::size_t n = 20;
       n <= (executor.is_cuda() ? 160 : 80) && n * n * n * bytes_per_cell < executor.available_memory();
       n *= 2)
  {
    if (executor.is_cuda())
      solve_poisson(n); // a first run also loads kernels and fills the memory pool
    const Outcome outcome = solve_poisson(n);
    error = outcome.error;
    std::printf(
        "%10zu %12.1f %10.1f %9.1f %6u  %-14s %.1e\n", outcome.unknowns, outcome.assembly, outcome.setup,
        outcome.solve, outcome.report.steps,
        fela::concatenate(name_of(outcome.report.solver), " + ", name_of(outcome.report.preconditioner))
            .c_str(),
        error);
    std::fflush(stdout);
  }
  return std::abs(error) < 0.01 ? 0 : 1;
}
catch (const fela::Error &error)
{
  std::fprintf(stderr, "quickstart: %s\n", error.what());
  return 1;
}
