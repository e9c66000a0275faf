#include "support/checks.h"
#include "support/data.h"
#include "support/discretisation.h"

#include <fela/io/gmsh.h>
#include <fela/multigrid/amg.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_direct.h>

namespace fela::test
{
namespace
{
/// A slender frame under its own weight, clamped at one face, with one more node held in one direction only.
TEST(Beams, MultigridWithRigidBodyModesAgreesWithADirectSolve)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const Mesh mesh = Gmsh::read_mesh(data_path("meshes/beams.msh"));
  const DoFHandler dofs(mesh, FESystem(FE_SimplexP(2), 3));
  const auto held = static_cast<Index>(dofs.n_dofs() - 2);
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, mesh.boundary_id("fixed"), 0.0, constraints);
  constraints.add_line(held);
  constraints.close();
  ASSERT_FALSE(constraints.is_constrained(held + 1));

  Matrix A;
  Vector b, exact(dofs.n_dofs());
  Assembler(dofs, constraints)
      .assemble(A, b,
                {forms::Elasticity<3>::from_young_and_poisson(1e3, 0.3),
                 forms::Source<3, 3>{Tensor<1, 3>{0, 0, -1}}});
  SolverControl direct_control(1, 1e-8 * b.l2_norm());
  CUDAWrappers::SolverDirect<double>(direct_control, {"Cholesky"}).solve(A, exact, b);

  const auto steps_with = [&](const PreconditionAMG<double>::AdditionalData &data) {
    Vector u(dofs.n_dofs());
    SolverControl control(5000, 1e-8 * b.l2_norm());
    SolverCG<Vector>(control).solve(A, u, b, PreconditionAMG<double>(A, data));
    EXPECT_LT(largest_difference(u, exact), 1e-6 * exact.linfty_norm());
    return control.last_step();
  };
  const unsigned with_modes = steps_with({.block_size = 3, .coordinates = dofs.support_points()});
  EXPECT_LT(with_modes, 100);
  EXPECT_LT(2 * with_modes, steps_with({}));
}
} // namespace
} // namespace fela::test
