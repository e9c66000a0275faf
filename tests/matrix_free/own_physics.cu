#include "matrix_free/comparison.h"
#include "support/checks.h"

#include <fela/matrix_free/make_physics.h>

namespace fela::test
{
namespace
{
/// Neither symmetric nor isotropic.
struct Transport
{
  static constexpr int dimension = 3, n_components = 1, n_coefficients = 0;
  static constexpr int flags = EvaluationFlags::values | EvaluationFlags::gradients;

  double wind[3];

  template <typename Evaluation>
  FELA_HOST_DEVICE void operator()(Evaluation &phi) const
  {
    using Number = typename Evaluation::number_type;
    phi.submit_value(Tensor<1, 3, Number>{Number(wind[0]), Number(wind[1]), Number(wind[2])} *
                     phi.get_gradient());
    phi.submit_gradient(phi.get_gradient());
  }
};

/// ∫ (max(u, 0)² - f) v
struct Reaction
{
  static constexpr int dimension = 2, n_components = 1, n_coefficients = 1;
  static constexpr int flags = EvaluationFlags::values;

  FELA_HOST_DEVICE void operator()(auto &phi) const
  {
    const auto u = phi.get_value();
    phi.submit_value((u > 0 ? u * u : 0) - phi.get_coefficient());
  }
};

struct Height
{
  FELA_HOST_DEVICE double operator()(const Point<2> &x) const { return x[1]; }
};
} // namespace

TEST(OwnPhysics, EqualsItsMatrixOnCurvedCells)
{
  const DoFHandler dofs(bent(scrambled_mesh(cubes<3>, 3)), FE_Q(1));
  const AffineConstraints constraints = zero_on(dofs, 0);
  const Matrix reference =
      assembled(dofs, constraints, {forms::Convection<3>{Tensor<1, 3>{1, -2, 3}, 1.0, 0}}, 3);
  const Physics transport = make_physics<1, 3>(Transport{{1, -2, 3}});
  expect_equal(MatrixFreeOperator(MatrixFree<3>(dofs, constraints, gauss(3)), transport), reference);
  expect_equal(MatrixFreeOperator(MatrixFree<3, float>(dofs, constraints, gauss(3)), transport), reference);

  const MatrixFreeOperator A(MatrixFree<3>(dofs, constraints, gauss(3)), transport);
  Vector x(A.m()), y(A.m());
  FELA_EXPECT_REFUSAL(A.Tvmult(y, x), "is_symmetric");
}

TEST(OwnPhysics, CellLoopAddsANonlinearResidual)
{
  const DoFHandler dofs(scrambled_mesh(cubes<2>, 5), FE_Q(1));
  AffineConstraints none(dofs);
  none.close();
  const MatrixFree<2> data(dofs, none);
  const Physics reaction = make_physics<1>(Reaction{}, {data.evaluate_coefficients(Height{})});
  Vector u = interpolant(dofs, [](const Coordinates &x, int) { return x[0]; }), residual;
  data.initialize_dof_vector(residual);
  data.cell_loop(reaction, u, residual);
  EXPECT_NEAR(residual.mean_value() * residual.size(), 1. / 3 - 1. / 2, 1e-14);
  u *= -1;
  data.cell_loop(reaction, u, residual);
  EXPECT_NEAR(residual.mean_value() * residual.size(), 1. / 3 - 1, 1e-14);
}

TEST(OwnPhysics, PlainLoopSeesPrescribedValues)
{
  const DoFHandler dofs(scrambled_mesh(cubes<2>, 5), FE_Q(1));
  const AffineConstraints constraints = zero_on(dofs, 0);
  const Vector u = interpolant(dofs, [](const Coordinates &, int) { return 3.0; });
  Vector residual(u.size()), expected;
  MatrixFree<2>(dofs, constraints).cell_loop_plain(make_physics<1>(Reaction{}, {1.0}), u, residual);
  Assembler(dofs, constraints).assemble(expected, {forms::Source<2>{8.0}});
  EXPECT_LE(largest_difference(residual, expected), 1e-14);
}

TEST(OwnPhysics, ConstrainedEntriesAreLeftToTheCaller)
{
  const DoFHandler dofs(scrambled_mesh(cubes<2>, 5), FE_Q(2));
  const AffineConstraints constraints = zero_on(dofs, 0);
  const MatrixFree<2> data(dofs, constraints);
  const Vector x = random_vector(dofs.n_dofs());
  Vector y(x.size()), product(x.size());
  data.set_constrained_values(7, y);
  data.cell_loop(physics::mass<2>(), x, y);
  assembled(dofs, constraints, {forms::Mass<2>{}}).vmult(product, x);

  std::vector<double> expected = product.to_host();
  const std::vector<Index> boundary = dofs.boundary_nodes(0).to_host();
  for (const Index dof : boundary)
    expected[dof] = 7;
  EXPECT_LE(largest_difference(y, Vector(expected)), 1e-16);
  data.copy_constrained_values(x, y);
  for (const Index dof : boundary)
    expected[dof] = x.to_host()[dof];
  EXPECT_LE(largest_difference(y, Vector(expected)), 1e-16);
}
} // namespace fela::test
