// A steel bracket bends under a load on its tip: from a Gmsh file to a ParaView file.

#include <fela/fela.h>

#include <iostream>

int main(int argc, char **argv)
try
{
  using Vector = fela::LinearAlgebra::CUDAWrappers::Vector<double>;
  const std::string file = argc > 1 ? argv[1] : STEP_FOLDER "/bracket.msh";
  const int refinements = argc > 2 ? std::stoi(argv[2]) : 1;

  const fela::Mesh mesh = fela::GridTools::refine_global(fela::Gmsh::read_mesh(file), refinements);
  const fela::DoFHandler dofs(mesh, fela::FESystem(fela::FE_SimplexP(2), 3));
  std::cout << mesh.n_cells() << " cells and " << dofs.n_dofs() << " unknowns on " << mesh.executor().name()
            << '\n';

  fela::AffineConstraints constraints(dofs);
  fela::VectorTools::interpolate_boundary_values(dofs, mesh.boundary_id("wall"), 0.0, constraints);
  constraints.close();

  const auto steel = fela::forms::Elasticity<3>::from_young_and_poisson(210e9, 0.3);
  const fela::forms::Source<3, 3> traction{fela::Tensor<1, 3>{0, 0, -1e6}};
  fela::CUDAWrappers::SparseMatrix<double> A;
  Vector b;
  fela::Assembler(dofs, constraints)
      .assemble(A, b, {steel, fela::on_boundary(mesh.boundary_id("tip"), traction)});

  // From the nodes' coordinates, multigrid makes the six rigid-body modes.
  fela::SolverSettings<double> settings;
  settings.preconditioner = fela::PreconditionerKind::amg;
  settings.block_size = 3;
  settings.coordinates = dofs.support_points();
  Vector u(dofs.n_dofs());
  std::cout << fela::LinearSolver(A, settings).solve(u, b) << '\n';
  constraints.distribute(u);

  std::cout << "Work of the load:     " << b * u << " J\n"
            << "Largest displacement: " << 1e3 * u.linfty_norm() << " mm\n";

  fela::DataOut out(mesh);
  out.add_data_vector(dofs, u, "displacement");
  out.write_vtu("bracket.vtu");
  std::cout << "Wrote bracket.vtu\n";
}
catch (const std::invalid_argument &)
{
  std::cerr << "Usage: step-4 [MESH.msh [REFINEMENTS]]\n";
  return 2;
}
catch (const std::exception &error)
{
  std::cerr << "step-4: " << error.what() << '\n';
  return 1;
}
