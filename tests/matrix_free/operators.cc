#include "matrix_free/comparison.h"
#include "support/checks.h"
#include "support/data.h"
#include "support/matrices.h"

#include <fela/fe/grid_generator.h>
#include <fela/io/gmsh.h>

namespace fela::test
{
namespace
{
template <int dim>
Mesh mesh_for(int degree)
{
  return dim == 2 ? scrambled_mesh(cubes<2>, 7, 5)
                  : scrambled_mesh(cubes<3>,
                                   degree <= 2   ? 5
                                   : degree <= 5 ? 3
                                                 : 2,
                                   degree <= 4 ? 3 : 1);
}

template <int dim, typename Number = double>
void expect_laplacian(const Mesh &mesh, int degree, int n_points)
{
  SCOPED_TRACE(concatenate(dim, "D, degree ", degree, ", ", n_points, " points"));
  const DoFHandler dofs(mesh, FE_Q(degree));
  const AffineConstraints constraints = zero_on(dofs, 0);
  const MatrixFree<dim, Number> data(dofs, constraints, gauss(n_points));
  expect_equal(MatrixFreeOperator(data, physics::laplace<dim>(2.5)),
               assembled(dofs, constraints, {forms::Diffusion<dim>{2.5}}, n_points));
}

/// The four ready-made physics, with a coefficient that varies by cell and one that varies within them.
template <int dim, typename Number = double>
void expect_every_physics(const Mesh &mesh, int degree,
                          const std::function<AffineConstraints(const DoFHandler &)> &constrain)
{
  SCOPED_TRACE(concatenate(dim, "D, degree ", degree));
  const auto linear = [](const Coordinates &x, int = 0) { return 100 + x[0] - 2 * x[1] + 3 * x[2]; };
  const DoFHandler geometric(mesh, FE_Q(mesh.order()));
  const Vector by_cell = random_vector(mesh.n_cells(), 1, 1), by_node = interpolant(geometric, linear);
  const auto a = forms::Coefficient<>::per_cell(mesh, by_cell);
  const Field<> c(geometric, by_node);
  const auto expect = [&](int n_components, const auto &make_physics, const std::vector<Term> &terms) {
    const DoFHandler dofs(mesh, FESystem(FE_Q(degree), n_components));
    const AffineConstraints constraints = constrain(dofs);
    const MatrixFree<dim, Number> data(dofs, constraints);
    expect_equal(MatrixFreeOperator(data, make_physics(sampled(data, linear))),
                 assembled(dofs, constraints, terms));
  };
  expect(1, [](const Vector &at_points) { return physics::laplace<dim>(at_points); },
         {forms::Diffusion<dim>{c}});
  expect(1, [&](const Vector &) { return physics::mass<dim>(by_cell); }, {forms::Mass<dim>{a}});
  expect(1, [&](const Vector &at_points) { return physics::helmholtz<dim>(by_cell, at_points); },
         {forms::Diffusion<dim>{a}, forms::Mass<dim>{c}});
  expect(dim, [&](const Vector &at_points) { return physics::elasticity<dim>(at_points, by_cell); },
         {forms::Elasticity<dim>{c, a}});
}

AffineConstraints clamped(const DoFHandler &dofs)
{
  return zero_on(dofs, 0);
}

/// Prescribed values, a chain, and ties between components and between neighbours.
AffineConstraints tangled_constraints(const DoFHandler &dofs)
{
  AffineConstraints constraints(dofs);
  const auto n = static_cast<Index>(dofs.n_dofs());
  for (Index dof = 0; dof + 9 < n; dof += std::max(13, n / 50))
  {
    constraints.add_constraint(dof, {{dof + 1, 0.5}, {dof + 2, -0.25}, {n - 1, 2}}, 0.125);
    constraints.add_constraint(dof + 2, {{dof + 4, 3}});
    constraints.add_constraint(dof + 9, {}, 1.5);
  }
  constraints.close();
  return constraints;
}
} // namespace

TEST(MatrixFree, LaplacianEqualsItsMatrixAtEveryDegree)
{
  for (int degree = 1; degree <= 8; ++degree)
  {
    for (const int n_points : {degree + 1, degree + 2})
    {
      expect_laplacian<2>(mesh_for<2>(degree), degree, n_points);
      expect_laplacian<3>(mesh_for<3>(degree), degree, n_points);
    }
    expect_laplacian<2, float>(mesh_for<2>(degree), degree, degree + 1);
    expect_laplacian<3, float>(bent(mesh_for<3>(degree)), degree, degree + 1);
  }
}

TEST(MatrixFree, EnergyOfALinearFunctionIsExactOnManyBatches)
{
  for (const Mesh &mesh : {scrambled_mesh(cubes<3>, 5, 3), bent(scrambled_mesh(cubes<3>, 5, 3))})
    for (int degree = 2; degree <= 8; ++degree)
      for (const int n_points : {degree + 1, degree + 2})
      {
        const DoFHandler dofs(mesh, FE_Q(degree));
        AffineConstraints none(dofs);
        none.close();
        const Vector u =
            interpolant(dofs, [](const Coordinates &x, int) { return x[0] + 2 * x[1] + 3 * x[2]; });
        Vector image(u.size());
        MatrixFreeOperator(MatrixFree<3>(dofs, none, gauss(n_points)), physics::laplace<3>()).vmult(image, u);
        EXPECT_NEAR(u * image, 14 * mesh.volume(), 1e-11)
            << "degree " << degree << ", " << n_points << " points";
      }
}

TEST(MatrixFree, ReadyMadePhysicsEqualTheirMatrices)
{
  for (int degree = 1; degree <= 4; ++degree)
  {
    const Mesh flat = mesh_for<2>(degree), solid = scrambled_mesh(cubes<3>, 3, degree <= 2 ? 3 : 2);
    expect_every_physics<2>(flat, degree, clamped);
    expect_every_physics<3>(solid, degree, clamped);
    expect_every_physics<2, float>(bent(flat), degree, clamped);
    expect_every_physics<3, float>(solid, degree, clamped);
  }
  expect_every_physics<2>(bent(mesh_for<2>(3)), 3, clamped);
  expect_every_physics<3>(bent(mesh_for<3>(2)), 2, clamped);
}

TEST(MatrixFree, HonoursPeriodicAndGeneralConstraints)
{
  const auto periodic = [](const DoFHandler &dofs) {
    AffineConstraints constraints(dofs);
    DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
    DoFTools::make_periodicity_constraints(dofs, 2, 3, 1, constraints);
    constraints.close();
    return constraints;
  };
  expect_every_physics<2>(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 1), 3, periodic);
  expect_every_physics<3>(GridGenerator::subdivided_hyper_cube(CellKind::hexahedron, 3), 2, periodic);
  expect_every_physics<2>(mesh_for<2>(4), 4, tangled_constraints);
  expect_every_physics<3>(bent(mesh_for<3>(2)), 2, tangled_constraints);
}

TEST(MatrixFree, EqualsTheMatricesOnOtherPeoplesMeshes)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const auto read = [](const char *name) { return Gmsh::read_mesh(data_path("meshes") / name); };
  expect_every_physics<2>(read("example.msh"), 3, tangled_constraints);
  expect_every_physics<2>(read("quadratic_quad.msh"), 4, tangled_constraints);
  expect_every_physics<3>(read("grid_in_msh_01.3da.v41.msh"), 2, tangled_constraints);
  expect_every_physics<3>(read("sphere_r6.msh"), 1, tangled_constraints);
}

TEST(MatrixFree, OperatorsShareNothingAndRepeatTheirBits)
{
  const Mesh mesh = mesh_for<3>(3);
  const DoFHandler quadratic(mesh, FE_Q(2)), cubic(mesh, FE_Q(3));
  const AffineConstraints constraints = tangled_constraints(quadratic);
  const MatrixFreeOperator first(MatrixFree<3>(quadratic, constraints), physics::laplace<3>());
  const Vector x = random_vector(first.n());
  Vector before(x.size()), after(x.size());
  first.vmult(before, x);

  const MatrixFreeOperator second(MatrixFree<3>(cubic, tangled_constraints(cubic)), physics::laplace<3>());
  expect_equal(first, assembled(quadratic, constraints, {forms::Diffusion<3>{}}));
  expect_equal(second, assembled(cubic, tangled_constraints(cubic), {forms::Diffusion<3>{}}));
  first.vmult(after, x);
  EXPECT_EQ(after.to_host(), before.to_host());

  after = x;
  first.vmult_add(after, x);
  before += x;
  EXPECT_EQ(after.to_host(), before.to_host());
}

TEST(MatrixFree, SubtractsWhatPrescribedValuesContribute)
{
  const DoFHandler dofs(mesh_for<2>(3), FE_Q(3));
  const AffineConstraints constraints = tangled_constraints(dofs);
  Matrix reference;
  Vector expected, b;
  Assembler assembler(dofs, constraints);
  assembler.assemble(reference, expected, {forms::Diffusion<2>{}, forms::Source<2>{1.0}});
  assembler.assemble(b, {forms::Source<2>{1.0}});
  const MatrixFreeOperator A(MatrixFree<2>(dofs, constraints), physics::laplace<2>());
  A.subtract_prescribed(b, constraints);
  EXPECT_LE(largest_difference(b, expected), 1e-12);
  FELA_EXPECT_REFUSAL(A.subtract_prescribed(b, clamped(dofs)), "other unknowns");
}

TEST(MatrixFree, CollocationLumpsTheMassMatrix)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::hexahedron, 1), FE_Q(2));
  AffineConstraints none(dofs);
  none.close();
  const MatrixFree<3> data(dofs, none, QGaussLobatto(3));
  const Vector x = random_vector(27);
  Vector y(27), simpson = interpolant(dofs, [](const Coordinates &at, int) {
                  return std::pow(4, std::ranges::count(at, 0.5)) / 216;
                });
  MatrixFreeOperator(data, physics::mass<3>()).vmult(y, x);
  simpson.scale(x);
  EXPECT_LE(largest_difference(y, simpson), 1e-16);

  // Simpson's rule gives ∫ 4x²y² + x⁴ as 4/9 + 5/24.
  const Vector u = interpolant(dofs, [](const Coordinates &at, int) { return at[0] * at[0] * at[1]; });
  MatrixFreeOperator(data, physics::laplace<3>()).vmult(y, u);
  EXPECT_NEAR(u * y, 4. / 9 + 5. / 24, 1e-14);
}

TEST(MatrixFree, FloatServesATinyMeshFarFromTheOrigin)
{
  const auto shrink = [](const Coordinates &x) {
    return Coordinates{1e-14 * (x[0] + 100), 1e-14 * x[1], 1e-14 * x[2]};
  };
  expect_laplacian<3, float>(GridTools::transform(shrink, mesh_for<3>(2)), 2, 3);
}

TEST(MatrixFree, SymmetricPhysicsHasATranspose)
{
  const DoFHandler dofs(mesh_for<2>(2), FESystem(FE_Q(2), 2));
  const AffineConstraints constraints = tangled_constraints(dofs);
  const MatrixFreeOperator A(MatrixFree<2>(dofs, constraints), physics::elasticity<2>(2.0, 1.0));
  const Vector x = random_vector(A.m());
  Vector y(x.size()), expected(x.size());
  assembled(dofs, constraints, {forms::Elasticity<2>{2.0, 1.0}}).Tvmult(expected, x);
  A.Tvmult(y, x);
  A.Tvmult_add(y, x);
  EXPECT_LE(largest_difference(y /= 2, expected), 1e-12 * expected.linfty_norm());
}

TEST(MatrixFree, RefusesACellThatFoldsAtItsPointsAsAssemblyDoes)
{
  // The Jacobian is negative for 0.2 < x < 0.4, where 4 Gauss points have one, but 3 and the nodes have none.
  const Mesh folded = GridTools::transform(
      [](const Coordinates &x) { return Coordinates{x[0], x[1] * (x[0] - 0.2) * (x[0] - 0.4)}; },
      GridTools::with_second_order(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 1)));
  const DoFHandler dofs(folded, FE_Q(2));
  const AffineConstraints constraints = clamped(dofs);
  expect_laplacian<2>(folded, 2, 3);
  FELA_EXPECT_REFUSAL(MatrixFree<2>(dofs, constraints, gauss(4)), "cell 0 is tangled");
  FELA_EXPECT_REFUSAL(assembled(dofs, constraints, {forms::Diffusion<2>{}}, 4),
                      "cell 0 at (0, 0) is tangled");
}

TEST(MatrixFree, RefusesWhatDoesNotFit)
{
  const DoFHandler dofs(mesh_for<2>(5), FE_Q(5)), other(dofs.get_mesh(), FE_Q(1));
  const DoFHandler mixed(scrambled_mesh(Cells::mixed, 3), FE_Q(1));
  const AffineConstraints constraints = clamped(dofs);
  MatrixFree<2> data;
  FELA_EXPECT_REFUSAL(data.n_cells(), "not been initialised");
  data.reinit(dofs, constraints);
  FELA_EXPECT_REFUSAL(data.reinit(mixed, clamped(mixed)), "has a triangle");
  FELA_EXPECT_REFUSAL(data.reinit(other, constraints), "do not fit");
  FELA_EXPECT_REFUSAL(data.reinit(dofs, AffineConstraints(dofs)), "must be closed");
  FELA_EXPECT_REFUSAL(data.reinit(dofs, constraints, gauss(5)), "6 or 7 quadrature points");
  FELA_EXPECT_REFUSAL(data.reinit(dofs, constraints, QGauss({CellKind::quadrilateral}, 6)), "one dimension");
  FELA_EXPECT_REFUSAL(MatrixFree<3>(dofs, constraints), "mesh in 2");
  EXPECT_EQ(data.n_q_points(), 36);

  FELA_EXPECT_REFUSAL(MatrixFreeOperator(data, physics::mass<2>()), "make_physics<5, 6>");
  FELA_EXPECT_REFUSAL(MatrixFreeOperator(data, physics::elasticity<2>(1.0, 1.0)), "2 components");
  FELA_EXPECT_REFUSAL(MatrixFreeOperator(data, physics::laplace<2>(Vector(3))), "has 3 values");
  std::vector<double> by_cell(data.n_cells(), 1);
  by_cell[17] = not_a_number;
  FELA_EXPECT_REFUSAL(MatrixFreeOperator(data, physics::laplace<2>(Vector(by_cell))), "value 17 ");

  const MatrixFreeOperator A(data, physics::laplace<2>());
  Vector x(A.n()), short_one(3);
  FELA_EXPECT_REFUSAL(A.vmult(x, short_one), "source vector");
  FELA_EXPECT_REFUSAL(A.vmult(x, x), "its own operand");
}

TEST(SlotLists, ServeANumberingWithoutLocality)
{
  // There are over 64 windows of slots, and each group of unknowns reaches nearly all of them.
  const DoFHandler ordered(GridGenerator::subdivided_hyper_cube(CellKind::hexahedron, 22), FE_Q(1));
  const DoFHandler dofs = ordered.renumbered(Buffer<Index>(random_permutation(ordered.n_nodes())));
  const AffineConstraints constraints = zero_on(dofs, 0);
  expect_equal(MatrixFreeOperator(MatrixFree<3>(dofs, constraints), physics::laplace<3>()),
               assembled(dofs, constraints, {forms::Diffusion<3>{}}));
}
} // namespace fela::test
