#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>

#include <cmath>
#include <numbers>

namespace fela::test
{
namespace
{
using testing::ElementsAre;

std::vector<double> distributed(AffineConstraints &constraints, const std::vector<double> &values)
{
  constraints.close();
  Vector x(values);
  constraints.distribute(x);
  return x.to_host();
}

TEST(AffineConstraints, ResolvesChainsThatEndInFreeAndInPrescribedUnknowns)
{
  AffineConstraints constraints(5);
  constraints.add_constraint(0, {{1, 2.0}, {4, 1.0}}, 1);
  constraints.add_line(1);
  constraints.add_entry(1, 2, 0.5);
  constraints.add_entry(1, 3, 0.25);
  constraints.add_entry(1, 3, 0.25);
  constraints.set_inhomogeneity(1, -1);
  const std::vector<std::uint8_t> flags{0, 1, 1, 0, 0};
  constraints.prescribe(Buffer<std::uint8_t>(flags), Vector(std::vector<double>(5, 6.0)));
  constraints.prescribe(Buffer<std::uint8_t>(flags), Vector(std::vector<double>(5, 7.0)));

  EXPECT_THAT(distributed(constraints, {not_a_number, not_a_number, not_a_number, 8, 100}),
              ElementsAre(109, 4, 6, 8, 100));
  EXPECT_EQ(constraints.n_constraints(), 3);
  EXPECT_TRUE(constraints.is_constrained(2));
  EXPECT_FALSE(constraints.is_constrained(3));

  Vector b(std::vector<double>{1, 4, 9, 0, 0});
  constraints.condense(b);
  EXPECT_THAT(b.to_host(), ElementsAre(0, 0, 0, 1.5, 1));
}

TEST(AffineConstraints, ResolvesALongChain)
{
  constexpr int n = 65;
  AffineConstraints constraints(n);
  for (int i = 1; i < n; ++i)
    constraints.add_constraint(i, {{i - 1, 1.0}}, 1);
  EXPECT_EQ(distributed(constraints, std::vector<double>(n, 0.5)).back(), n - 0.5);
}

TEST(AffineConstraints, RefusesCyclesAndMisuse)
{
  for (const int length : {1, 2, 3})
  {
    AffineConstraints cycle(9);
    for (int i = 0; i < length; ++i)
      cycle.add_constraint(4 + i, {{4 + (i + 1) % length, 1.0}});
    FELA_EXPECT_REFUSAL(cycle.close(), "unknown 4 leads into a cycle");
  }

  AffineConstraints constraints(3);
  Vector too_long(4);
  constraints.add_constraint(0, {{1, 1.0}});
  FELA_EXPECT_REFUSAL(constraints.add_line(3), "names unknown 3, but there are 3");
  FELA_EXPECT_REFUSAL(constraints.add_entry(0, -1, 1), "names unknown -1");
  FELA_EXPECT_REFUSAL(constraints.add_entry(1, 2, 1), "add_line() first");
  FELA_EXPECT_REFUSAL(constraints.add_entry(0, 1, 2), "weight 1 already");
  FELA_EXPECT_REFUSAL(constraints.add_constraint(0, {}), "constrained already");
  FELA_EXPECT_REFUSAL(constraints.distribute(too_long), "closed first");
  constraints.close();
  FELA_EXPECT_REFUSAL(constraints.add_line(1), "are closed");
  FELA_EXPECT_REFUSAL(constraints.distribute(too_long), "the constrained vector");
}

TEST(AffineConstraints, CondensesASystemFromElsewhere)
{
  // With x0 = 2 x1 + 3 and x2 = 1, the only equation left is (2, 1, 0) · (A x - b) = 0: 14 x1 = -4.
  const std::vector<int> starts{0, 2, 5, 7}, columns{0, 1, 0, 1, 2, 1, 2};
  Matrix A(3, 3, starts, columns, std::vector<double>{4, -1, -1, 2, -1, -1, -5});
  Vector b(std::vector<double>{5, 6, 7});
  AffineConstraints constraints(3);
  constraints.add_constraint(0, {{1, 2.0}}, 3);
  constraints.add_constraint(2, {}, 1);
  constraints.close();
  constraints.condense(A, b);
  EXPECT_THAT(as_table(A), ElementsAre(ElementsAre(4, 0, 0), ElementsAre(0, 14, 0), ElementsAre(0, 0, 5)));
  EXPECT_THAT(b.to_host(), ElementsAre(0, -4, 0));

  Matrix hollow(3, 3, std::vector{0, 1, 2, 3}, std::vector{0, 1, 1}, std::vector<double>(3, 1.0));
  FELA_EXPECT_REFUSAL(constraints.condense(hollow, b), "row 2 has no diagonal entry");
}

TEST(BoundaryValues, HoldByComponentAndTheFirstWins)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 1),
                        FESystem(FE_Q(1), 2));
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, 0, 5.0, constraints, {false, true});
  VectorTools::interpolate_boundary_values(
      dofs, 2, [](const Coordinates &x, int c) { return 10 + x[0] + 2 * c; }, constraints);
  FELA_EXPECT_REFUSAL(VectorTools::interpolate_boundary_values(dofs, 0, 0.0, constraints, {true}),
                      "1 flags does not fit 2");
  EXPECT_THAT(distributed(constraints, std::vector<double>(8, -1.0)),
              ElementsAre(10, 5, 11, 13, -1, 5, -1, -1));
}

TEST(HangingNodes, KeepALinearSolutionExact)
{
  // One square on the left, and two half as high on the right, whose point 6 hangs.
  MeshData data;
  data.kinds = {CellKind::quadrilateral};
  data.points = {0, 0, 1, 0, 2, 0, 0, 1, 1, 1, 2, 1, 1, 0.5, 2, 0.5};
  data.cells = {0, 1, 3, 4, 1, 2, 6, 7, 6, 7, 4, 5};
  data.faces = {{{0, 3, -1, -1}, 1}, {{2, 7, -1, -1}, 1}, {{7, 5, -1, -1}, 1}, {{0, 1, -1, -1}, 2},
                {{1, 2, -1, -1}, 2}, {{3, 4, -1, -1}, 3}, {{4, 5, -1, -1}, 3}};
  const DoFHandler dofs(Mesh(data), FE_Q(1));
  const auto nodes = dofs.cell_nodes().to_host();
  const auto linear = [](const Coordinates &x, int) { return 1 + 2 * x[0] + 3 * x[1]; };

  AffineConstraints constraints(dofs);
  constraints.add_constraint(nodes[6], {{nodes[1], 0.5}, {nodes[3], 0.5}});
  VectorTools::interpolate_boundary_values(dofs, {1, 2}, linear, constraints);
  constraints.close();
  Assembler assembler(dofs, constraints);
  Matrix A;
  Vector b;
  for (const double a : {1.0, 7.0})
  {
    assembler.assemble(A, b, {forms::Diffusion<2>{a}, on_boundary(3, forms::Source<2>{3 * a})});
    EXPECT_TRUE(A.is_symmetric());
    EXPECT_LT(largest_difference(solve(A, b, constraints), interpolant(dofs, linear)), 1e-13);
  }
}

TEST(Periodicity, InEveryDirectionGivesThePeriodicSolution)
{
  constexpr double k = 2 * std::numbers::pi;
  const auto wave = [](const Coordinates &x, int c) {
    return std::sin(k * x[0] + 1 + c) * std::cos(k * x[1] + 2);
  };
  for (const CellKind kind : {CellKind::quadrilateral, CellKind::triangle})
  {
    const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(kind, 12), FESystem(FE_Q(3), 2));
    AffineConstraints constraints(dofs);
    DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
    DoFTools::make_periodicity_constraints(dofs, 3, 2, 1, constraints);
    constraints.close();
    EXPECT_EQ(dofs.n_dofs() - constraints.n_constraints(), 2 * 36 * 36);

    Vector f = interpolant(dofs, wave);
    f *= 1 + 2 * k * k;
    const Vector u =
        solve(dofs, constraints,
              {forms::Diffusion<2, 2>{}, forms::Mass<2, 2>{}, forms::Source<2, 2>{Field<2>(dofs, f)}});
    EXPECT_LT(largest_difference(u, interpolant(dofs, wave)), 1e-3);
  }
}

TEST(Periodicity, NeedsSidesThatMatch)
{
  const DoFHandler dofs(scrambled_mesh(Cells::hexahedra, 3, 2), FE_Q(1));
  AffineConstraints constraints(dofs);
  FELA_EXPECT_REFUSAL(DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints),
                      "has no partner on boundary 0");
  FELA_EXPECT_REFUSAL(DoFTools::make_periodicity_constraints(dofs, 0, 2, 0, constraints),
                      "have 9 and 12 nodes");
  FELA_EXPECT_REFUSAL(DoFTools::make_periodicity_constraints(dofs, 0, 1, 3, constraints), "no direction 3");
}
} // namespace
} // namespace fela::test
