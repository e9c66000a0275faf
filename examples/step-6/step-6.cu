// A Helmholtz problem with cubic elements, solved by multigrid without a matrix.

#include <fela/fela.h>

#include <iomanip>
#include <iostream>

namespace
{
struct Absorption
{
  FELA_HOST_DEVICE double operator()(const fela::Point<3> &x) const
  {
    return 10 / (0.05 + 2 * norm_square(x));
  }
};

void solve_on(const fela::Mesh &mesh, bool is_finest)
{
  using Vector = fela::LinearAlgebra::CUDAWrappers::Vector<double>;
  const fela::DoFHandler dofs(mesh, fela::FE_Q(3));
  fela::AffineConstraints constraints(dofs);
  fela::VectorTools::interpolate_boundary_values(dofs, fela::BoundaryIds::all(), 0.0, constraints);
  constraints.close();

  const fela::CUDAWrappers::MatrixFree<3> data(dofs, constraints);
  const fela::MatrixFreeOperator A(
      data, fela::physics::helmholtz<3>(1.0, data.evaluate_coefficients(Absorption{})));
  const fela::PreconditionMG multigrid(A, {.coarse_size = 200});

  Vector b, u;
  fela::Assembler(dofs, constraints).assemble(b, {fela::forms::Source<3>{1.0}});
  data.initialize_dof_vector(u);
  fela::SolverControl control(100, 1e-12 * b.l2_norm());
  fela::SolverCG<Vector>(control).solve(A, u, b, multigrid);
  constraints.distribute(u);

  std::cout << std::setw(5) << mesh.n_cells() << std::setw(10) << dofs.n_dofs() << std::setw(7)
            << control.last_step() << "  " << std::setprecision(10)
            << fela::VectorTools::compute_norms(dofs, u).L2_norm << '\n';
  if (!is_finest)
    return;
  std::cout << '\n';
  multigrid.print(std::cout);
  fela::DataOut out(mesh);
  out.add_data_vector(dofs, u, "u");
  out.write_vtu("helmholtz.vtu");
}
} // namespace

int main()
try
{
  constexpr int n_meshes = 4;
  fela::Mesh mesh = fela::GridGenerator::subdivided_hyper_cube(fela::CellKind::hexahedron, 1);
  std::cout << "cells  unknowns  steps  L2 norm\n";
  for (int number = 1; number <= n_meshes; ++number)
  {
    mesh = fela::GridTools::refine_global(mesh);
    solve_on(mesh, number == n_meshes);
  }
}
catch (const std::exception &error)
{
  std::cerr << "step-6: " << error.what() << '\n';
  return 1;
}
