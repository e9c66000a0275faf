#include "fe/own_forms.h"
#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/fe/grid_generator.h>
#include <fela/preconditioners/identity.h>
#include <fela/solvers/solver_cg.h>

// The problems of deal.II's tutorial programs, with the figures that deal.II 9.4.1 gives.

namespace fela::test
{
namespace
{
using namespace forms;

Mesh cube_about_origin(int dim, std::size_t n)
{
  return GridGenerator::subdivided_hyper_rectangle(dim == 2 ? CellKind::quadrilateral : CellKind::hexahedron,
                                                   std::vector(dim, n), {-1, -1, 2.0 - dim},
                                                   {1, 1, dim - 2.0});
}

struct System
{
  System(const DoFHandler &dofs, const AffineConstraints &constraints, const std::vector<Term> &terms)
  {
    Assembler(dofs, constraints).assemble(A, b, terms);
    u = solve(A, b, constraints);
  }

  SolverControl plain_cg(double tolerance) const
  {
    SolverControl control(1000, tolerance);
    Vector x(b.size());
    SolverCG<Vector>(control).solve(A, x, b, PreconditionIdentity());
    return control;
  }

  Matrix A;
  Vector b;
  Vector u;
};

TEST(KnownAnswers, Step3)
{
  for (const auto &[n, mean, norm] :
       {std::tuple{2, 0.09375, 0.25}, {8, 0.1373344029, 0.3254793275}, {32, 0.1403725086, 0.3298049280}})
  {
    const DoFHandler dofs(cube_about_origin(2, n), FE_Q(1));
    const System system(dofs, zero_on(dofs, BoundaryIds::all()), {Diffusion<2>{}, Source<2>{1.0}});
    EXPECT_NEAR(VectorTools::compute_mean_value(dofs, system.u), mean, 1e-10);
    EXPECT_NEAR(VectorTools::compute_norms(dofs, system.u).L2_norm, norm, 1e-10);
    if (n == 32)
    {
      EXPECT_NEAR(system.b.l2_norm(), 0.12109375, 1e-15);
      const SolverControl control = system.plain_cg(1e-6 * system.b.l2_norm());
      EXPECT_EQ(control.last_step(), 36);
      EXPECT_NEAR(control.last_value(), 7.07761e-08, 1e-13);
    }
  }
}

TEST(KnownAnswers, Step4)
{
  for (const auto &[dim, n_dofs, residual, steps, norm, mean] :
       {std::tuple{2, 289, 11.015195, 26, 2.678684278, 1.333025818},
        {3, 4913, 8.2644698, 30, 4.515776002, 1.580580446}})
  {
    const DoFHandler dofs(cube_about_origin(dim, 16), FE_Q(1));
    AffineConstraints constraints(dofs);
    const auto square = [](const Coordinates &x, int) { return x[0] * x[0] + x[1] * x[1] + x[2] * x[2]; };
    VectorTools::interpolate_boundary_values(dofs, BoundaryIds::all(), square, constraints);
    constraints.close();
    const System system(dofs, constraints,
                        {dim == 2 ? Term(Diffusion<2>{}) : Diffusion<3>{}, step_4_source(dim)});
    EXPECT_EQ(dofs.n_dofs(), n_dofs);
    EXPECT_NEAR(system.b.l2_norm(), residual, 1e-6);
    EXPECT_NEAR(system.plain_cg(1e-12).last_step(), steps, 1);
    EXPECT_NEAR(VectorTools::compute_norms(dofs, system.u).L2_norm, norm, 1e-9);
    EXPECT_NEAR(VectorTools::compute_mean_value(dofs, system.u), mean, 1e-9);
  }
}

// The steps and the norm of b depend on the nodes lying at the Gauss-Lobatto points.
TEST(KnownAnswers, Step64)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::hexahedron, 4), FE_Q(3));
  const System system(dofs, zero_on(dofs, BoundaryIds::all()), {step_64_operator(), Source<3>{1.0}});
  EXPECT_NEAR(system.b.l2_norm(), 0.02791130094, 1e-11);
  EXPECT_NEAR(system.plain_cg(1e-12 * system.b.l2_norm()).last_step(), 60, 1);
  EXPECT_NEAR(VectorTools::compute_norms(dofs, system.u).L2_norm, 0.02052685136, 1e-11);
}
} // namespace
} // namespace fela::test
