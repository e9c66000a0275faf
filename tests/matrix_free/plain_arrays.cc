#include "matrix_free/adapted_square.h"
#include "support/checks.h"

namespace fela::test
{
TEST(PlainArrays, HangingNodesKeepPolynomialsAndMultigridItsSpeed)
{
  for (const int degree : {1, 2, 3, 4, 7})
  {
    SCOPED_TRACE(degree);
    const AdaptedSquare square(degree, 8);
    const MatrixFreeOperator A(MatrixFree<2>(square.cells(), *square.constraints), physics::laplace<2>());
    Vector x, b(A.m());
    A.subtract_prescribed(b, *square.constraints);
    EXPECT_LE(cg_steps(A, x, b, PreconditionMG(A), 1e-12), 16U);
    square.constraints->distribute(x);

    std::vector<double> exact;
    exact.reserve(x.size());
    for (const Coordinates &position : square.positions)
      exact.push_back(square.harmonic(position));
    EXPECT_LE(largest_difference(x, Vector(exact)), 1e-9);
  }
}

TEST(PlainArrays, TakeAnyNumberingAndCurvedCellsOfAnyDegree)
{
  const Mesh mesh = bent(scrambled_mesh(cubes<3>, 4));
  const DoFHandler dofs(mesh, FESystem(FE_Q(2), 3)), geometry(mesh, FE_Q(4));
  const AffineConstraints constraints = zero_on(dofs, 0);

  // One component after the other, and backwards.
  const auto n = static_cast<Index>(dofs.n_dofs());
  const auto renamed = [&](Index dof) { return n - 1 - (dof % 3 * (n / 3) + dof / 3); };
  std::vector<Index> indices;
  for (const Index node : dofs.cell_nodes().to_host())
    indices.insert(indices.end(), {renamed(3 * node), renamed(3 * node + 1), renamed(3 * node + 2)});
  AffineConstraints renamed_constraints(n);
  for (const Index node : dofs.boundary_nodes(0).to_host())
    for (int c = 0; c < 3; ++c)
      renamed_constraints.add_line(renamed(3 * node + c));
  renamed_constraints.close();
  const auto in_new_order = [&](const Vector &v) {
    std::vector<double> values(n);
    for (Index dof = 0; const double value : v.to_host())
      values[renamed(dof++)] = value;
    return Vector(values);
  };

  const MatrixFreeCells cells{2,
                              3,
                              indices,
                              4,
                              std::span(geometry.support_points().data(), 3 * geometry.n_nodes()),
                              std::span(geometry.cell_nodes().data(), geometry.cell_nodes().size())};
  const MatrixFreeOperator A(MatrixFree<3>(cells, renamed_constraints, gauss(3)),
                             physics::elasticity<3>(2.0, 1.0));
  const Vector exact = random_vector(n);
  Vector b(n), x;
  assembled(dofs, constraints, {forms::Elasticity<3>{2.0, 1.0}}).vmult(b, exact);
  EXPECT_LE(cg_steps(A, x, in_new_order(b), PreconditionMG(A), 1e-12), 30U);
  EXPECT_LE(largest_difference(x, in_new_order(exact)), 1e-8);
}

TEST(PlainArrays, AreChecked)
{
  AdaptedSquare square(2, 1);
  const auto set_up = [&](const std::function<void(MatrixFreeCells &)> &spoil) {
    MatrixFreeCells cells = square.cells();
    spoil(cells);
    return MatrixFree<2>(cells, *square.constraints, gauss(3));
  };
  FELA_EXPECT_REFUSAL(set_up([](auto &cells) { cells.degree = 9; }), "not 9");
  FELA_EXPECT_REFUSAL(set_up([](auto &cells) { cells.n_components = 4; }), "no whole number of cells");
  FELA_EXPECT_REFUSAL(set_up([](auto &cells) { cells.geometry_degree = 2; }),
                      "need 90 vertices in all, not 40");
  FELA_EXPECT_REFUSAL(set_up([](auto &cells) { cells.n_refinements = 1; }), "10 cells cannot come from 1");
  const std::vector<Index> beyond(40, 40);
  FELA_EXPECT_REFUSAL(set_up([&](auto &cells) { cells.cell_vertices = beyond; }), "cell 0 names vertex 40");
  std::swap(square.vertices[8 * 7], square.vertices[8 * 7 + 2]);
  FELA_EXPECT_REFUSAL(set_up([](auto &) {}), "cell 7 is tangled");
  square.indices[9 * 4] = -1;
  FELA_EXPECT_REFUSAL(set_up([](auto &) {}), "cell 4 names unknown -1");
}
} // namespace fela::test
