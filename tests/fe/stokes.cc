#include "fe/own_forms.h"
#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/lac/block_sparse_matrix.h>
#include <fela/multigrid/amg.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/preconditioners/saddle_point.h>
#include <fela/solvers/solver_minres.h>

#include <cmath>

namespace fela::test
{
namespace
{
struct Flow
{
  VectorTools::Norms velocity_error;
  VectorTools::Norms pressure_error;
  unsigned steps;
};

/// -Δu + ∇p = f and ∇·u = 0 with Taylor-Hood elements; the velocity is given on three sides.
Flow solve_stokes(const Mesh &mesh)
{
  const DoFHandler velocity(mesh, FESystem(FE_Q(2), 2)), pressure(mesh, FE_Q(1));
  AffineConstraints walls(velocity), none(pressure);
  const auto on_walls = [](const Coordinates &x, int c) {
    return c == 0 ? std::sin(x[0]) * std::cos(x[1]) : -std::cos(x[0]) * std::sin(x[1]);
  };
  VectorTools::interpolate_boundary_values(velocity, {0, 2, 3}, on_walls, walls);
  walls.close();
  none.close();

  BlockSparseMatrix<double> K(2, 2);
  BlockVector<double> rhs({velocity.n_dofs(), pressure.n_dofs()}), x = rhs;
  Assembler(velocity, walls)
      .assemble(K.block(0, 0), rhs.block(0),
                {forms::Diffusion<2, 2>{}, vortex::force(), on_boundary(1, vortex::traction())});
  Assembler(pressure, none, velocity, walls)
      .assemble(K.block(1, 0), rhs.block(1), {forms::Divergence<2>{-1}});
  K.block(0, 1) = K.block(1, 0).transpose();
  Matrix pressure_mass;
  Assembler(pressure).assemble(pressure_mass, {forms::Mass<2>{}});

  const PreconditionAMG<double> multigrid(K.block(0, 0), {.block_size = 2});
  const PreconditionJacobi jacobi(pressure_mass);
  SolverControl control(1000, 1e-9 * rhs.l2_norm());
  SolverMinRes<BlockVector<double>>(control).solve(
      K, x, rhs,
      block_diagonal_schur_preconditioner(linear_operator(K.block(0, 0), multigrid),
                                          linear_operator(pressure_mass, jacobi)));
  walls.distribute(x.block(0));
  return {vortex::velocity_error(velocity, x.block(0)), vortex::pressure_error(pressure, x.block(1)),
          control.last_step()};
}

TEST(Stokes, TaylorHoodElementsConvergeInStepsThatHardlyGrow)
{
  for (const Cells cells : {Cells::triangles, Cells::quadrilaterals})
  {
    const Flow coarse = solve_stokes(scrambled_mesh(cells, 12)),
               fine = solve_stokes(scrambled_mesh(cells, 24));
    EXPECT_NEAR(std::log2(coarse.velocity_error.L2_norm / fine.velocity_error.L2_norm), 3, 0.2);
    EXPECT_NEAR(std::log2(coarse.velocity_error.H1_seminorm / fine.velocity_error.H1_seminorm), 2, 0.2);
    EXPECT_NEAR(std::log2(coarse.pressure_error.L2_norm / fine.pressure_error.L2_norm), 2, 0.2);
    EXPECT_LT(fine.steps, 1.4 * coarse.steps);
  }
}
} // namespace
} // namespace fela::test
