#include "matrix_free/comparison.h"
#include "support/checks.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>
#include <fela/preconditioners/identity.h>

namespace fela::test
{
namespace
{
template <int dim>
Mesh refined_cube(unsigned times)
{
  const CellKind kind = dim == 2 ? CellKind::quadrilateral : CellKind::hexahedron;
  return GridTools::refine_global(GridGenerator::subdivided_hyper_cube(kind, 1), times);
}

double peak_at_origin(const Coordinates &x)
{
  return 1 / (0.05 + 2 * (x[0] * x[0] + x[1] * x[1] + x[2] * x[2]));
}

/// A unit load, with zero on the boundary.
template <int dim>
struct Loaded
{
  Loaded(const Mesh &mesh, int degree)
      : dofs(mesh, FE_Q(degree)), constraints(zero_on(dofs, BoundaryIds::all())), data(dofs, constraints)
  {
    Assembler(dofs, constraints).assemble(b, {forms::Source<dim>{1.0}});
  }

  unsigned multigrid_steps(const Physics &physics, double tolerance = 1e-8, std::size_t coarse_size = 100)
  {
    const MatrixFreeOperator A(data, physics);
    return cg_steps(A, x, b, PreconditionMG(A, {.coarse_size = coarse_size}), tolerance);
  }

  double l2_norm() const { return VectorTools::compute_norms(dofs, x).L2_norm; }

  DoFHandler dofs;
  AffineConstraints constraints;
  MatrixFree<dim> data;
  Vector b, x;
};

template <int dim>
void expect_step_37(unsigned refinements, double l2_norm, double mean)
{
  Loaded<dim> problem(refined_cube<dim>(refinements), 2);
  EXPECT_LE(problem.multigrid_steps(physics::laplace<dim>(sampled(problem.data, peak_at_origin)), 1e-12),
            12U);
  EXPECT_NEAR(problem.l2_norm(), l2_norm, 1e-8 * l2_norm);
  EXPECT_NEAR(VectorTools::compute_mean_value(problem.dofs, problem.x), mean, 1e-8 * mean);
}
} // namespace

TEST(KnownAnswers, Step64)
{
  const std::tuple<int, double, double> rows[] = {{27, 0.02054393316, 0.07672135842},
                                                  {60, 0.02052685136, 0.02791130094},
                                                  {114, 0.02052610101, 0.01000810733},
                                                  {227, 0.02052608115, 0.003563231104}};
  for (unsigned refinements = 1; const auto &[steps, l2_norm, load] : rows)
  {
    Loaded<3> problem(refined_cube<3>(refinements++), 3);
    Vector a = sampled(problem.data, peak_at_origin);
    a *= 10;
    const MatrixFreeOperator A(problem.data, physics::helmholtz<3>(1.0, a));
    EXPECT_NEAR(problem.b.l2_norm(), load, 1e-8 * load);
    EXPECT_NEAR(cg_steps(A, problem.x, problem.b, PreconditionIdentity(), 1e-12), steps, 1);
    EXPECT_NEAR(problem.l2_norm(), l2_norm, 1e-8 * l2_norm);
  }
}

TEST(KnownAnswers, Step37)
{
  expect_step_37<2>(2, 0.04845871072, 0.03971529864);
  expect_step_37<2>(3, 0.04848324441, 0.03986053387);
  expect_step_37<2>(4, 0.04848353396, 0.03987146958);
  expect_step_37<3>(2, 0.04708745666, 0.03704040926);
  expect_step_37<3>(3, 0.04708261460, 0.03727059508);
  expect_step_37<3>(4, 0.04707968402, 0.03729058004);
}

TEST(MatrixFreeMultigrid, TakesFewStepsAtEveryDegree)
{
  for (int degree = 1; degree <= 8; ++degree)
  {
    EXPECT_LE(Loaded<2>(GridTools::refine_global(bent(scrambled_mesh(cubes<2>, 3)), 3), degree)
                  .multigrid_steps(physics::laplace<2>()),
              12U)
        << "degree " << degree;
    EXPECT_LE(
        Loaded<3>(scrambled_mesh(cubes<3>, 3 + 8 / degree), degree).multigrid_steps(physics::laplace<3>()),
        12U)
        << "degree " << degree;
  }
}

TEST(MatrixFreeMultigrid, StepsDoNotGrowWithTheMesh)
{
  const auto steps = [](const Mesh &mesh) {
    return Loaded<2>(mesh, 4).multigrid_steps(physics::laplace<2>());
  };
  const unsigned few = steps(scrambled_mesh(cubes<2>, 24));
  EXPECT_LE(steps(scrambled_mesh(cubes<2>, 96)), few + 1);
  EXPECT_LE(steps(GridTools::refine_global(scrambled_mesh(cubes<2>, 8), 3)), few + 1);
}

TEST(MatrixFreeMultigrid, GoesDownInDegreeAndThenThroughTheMeshes)
{
  const Loaded<2> problem(refined_cube<2>(4), 6);
  const MatrixFreeOperator A(MatrixFree<2>(problem.dofs, problem.constraints, gauss(8)),
                             physics::laplace<2>());
  const PreconditionMG mg(A, {.coarse_size = 30});
  std::ostringstream table;
  mg.print(table);
  EXPECT_EQ(table.str(), "level  degree       cells    unknowns\n"
                         "    0       6         256        9409\n"
                         "    1       3         256        2401\n"
                         "    2       1         256         289\n"
                         "    3       1          64          81\n"
                         "    4       1          16          25  assembled\n");

  const Vector u = random_vector(A.m(), 1), v = random_vector(A.m(), 2);
  Vector mg_u(A.m()), mg_v(A.m()), again(A.m());
  mg.vmult(mg_u, u);
  mg.vmult(mg_v, v);
  mg.vmult(again, u);
  EXPECT_NEAR(v * mg_u, u * mg_v, 1e-6 * (u * mg_u));
  EXPECT_EQ(again.to_host(), mg_u.to_host());
}

TEST(MatrixFreeMultigrid, FollowsJumpsAndAnyUnits)
{
  Loaded<3> problem(refined_cube<3>(3), 3);
  const Vector jump =
      sampled(problem.data, [](const Coordinates &x) { return std::ranges::max(x) < 0.5 ? 1e6 : 1; });
  EXPECT_LE(problem.multigrid_steps(physics::laplace<3>(jump)), 12U);
  const unsigned usual = problem.multigrid_steps(physics::laplace<3>());
  for (const double unit : {1e-25, 1e25})
    EXPECT_EQ(problem.multigrid_steps(physics::laplace<3>(unit)), usual);
  FELA_EXPECT_REFUSAL(problem.multigrid_steps(physics::laplace<3>(-1.0)), "of level 0 has -");
  FELA_EXPECT_REFUSAL(PreconditionMG<>().levels(), "not been initialised");
}

TEST(MatrixFreeMultigrid, CoarsensPeriodicConstraints)
{
  const DoFHandler dofs(refined_cube<2>(5), FE_Q(5));
  AffineConstraints constraints(dofs);
  DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
  DoFTools::make_periodicity_constraints(dofs, 2, 3, 1, constraints);
  constraints.close();
  const MatrixFreeOperator A(MatrixFree<2>(dofs, constraints), physics::laplace<2>());
  Vector b(A.m()), x;
  A.vmult(b, random_vector(A.n()));
  for (const std::size_t coarse_size : {10, 10000})
    EXPECT_LE(cg_steps(A, x, b, PreconditionMG(A, {.coarse_size = coarse_size})), 10U);
}

TEST(MatrixFreeMultigrid, CopesWithConstraintsAtNodesThatCoarseLevelsLack)
{
  const DoFHandler dofs(refined_cube<2>(4), FE_Q(4));
  const std::vector<Index> electrode = dofs.boundary_nodes(1).to_host();
  for (const std::size_t place : {1, 2, 4})
  {
    AffineConstraints constraints(dofs);
    constraints.add_line(dofs.boundary_nodes(0).read(place));
    for (const Index dof : electrode)
      if (dof != electrode[place])
        constraints.add_constraint(dof, {{electrode[place], 1.0}});
    constraints.close();
    Matrix reference;
    Vector b, x;
    Assembler(dofs, constraints).assemble(reference, b, {forms::Diffusion<2>{}, forms::Source<2>{1.0}});
    const MatrixFreeOperator A(MatrixFree<2>(dofs, constraints), physics::laplace<2>());
    EXPECT_LE(cg_steps(reference, x, b, PreconditionMG(A, {.coarse_size = 30})), 25U) << place;
  }
}

TEST(MatrixFreeMultigrid, SolvesElasticityInEitherPrecision)
{
  const DoFHandler dofs(scrambled_mesh(cubes<3>, 9), FESystem(FE_Q(2), 3));
  const AffineConstraints constraints = zero_on(dofs, 0);
  Vector b, x;
  Matrix reference;
  Assembler(dofs, constraints)
      .assemble(reference, b, {forms::Elasticity<3>{1.0, 1.0}, forms::Source<3, 3>{Tensor<1, 3>{0, 0, -1}}});
  const MatrixFreeOperator A(MatrixFree<3>(dofs, constraints), physics::elasticity<3>(1.0, 1.0));
  EXPECT_LE(cg_steps(reference, x, b, PreconditionMG(A)), 20U);

  const MatrixFreeOperator rough(MatrixFree<3, float>(dofs, constraints), physics::elasticity<3>(1.0, 1.0));
  DeviceVector<float> rough_x;
  EXPECT_LE(cg_steps(rough, rough_x, converted<float>(b), PreconditionMG(rough), 1e-4), 12U);
  EXPECT_LE(largest_difference(converted<double>(rough_x), x), 1e-3 * x.linfty_norm());
}
} // namespace fela::test
