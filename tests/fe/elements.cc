#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/quadrature.h>

#include <algorithm>
#include <cmath>

namespace fela::test
{
namespace
{
double integral_of_monomial(const Quadrature &rule, int i, int j, int k)
{
  double sum = 0;
  for (std::size_t q = 0; q < rule.size(); ++q)
    sum += rule.weights[q] * std::pow(rule.points[q][0], i) * std::pow(rule.points[q][1], j) *
           std::pow(rule.points[q][2], k);
  return sum;
}

TEST(Quadrature, GaussRulesAreExactToTheirDegree)
{
  const auto factorial = [](int n) { return std::tgamma(n + 1); };
  for (int n = 1; n <= Quadrature::max_points_1d; ++n)
  {
    const int p = 2 * n - 1, i = p / 3, j = p / 2, k = p - i - j;
    EXPECT_NEAR(integral_of_monomial(QGauss({CellKind::hexahedron}, n), p, j, k) * (p + 1) * (j + 1) *
                    (k + 1),
                1, 1e-13);
    EXPECT_NEAR(integral_of_monomial(QGauss({CellKind::triangle}, n), j, p - j, 0) * factorial(p + 2) /
                    (factorial(j) * factorial(p - j)),
                1, 1e-13);
    EXPECT_NEAR(integral_of_monomial(QGauss({CellKind::tetrahedron}, n), i, j, k) * factorial(p + 3) /
                    (factorial(i) * factorial(j) * factorial(k)),
                1, 1e-13);
  }
  FELA_EXPECT_REFUSAL(QGauss({CellKind::line}, 0), "from 1 to 16 points");
}

TEST(Quadrature, LobattoRulesHoldTheEndsAndAreExactToTheirDegree)
{
  for (int n = 2; n <= Quadrature::max_points_1d; ++n)
  {
    const Quadrature rule = QGaussLobatto(n);
    EXPECT_EQ(rule.points.front()[0], 0);
    EXPECT_EQ(rule.points.back()[0], 1);
    EXPECT_NEAR(integral_of_monomial(rule, 2 * n - 3, 0, 0) * (2 * n - 2), 1, 1e-14);
  }
}

using EveryElement = testing::TestWithParam<ElementCase>;
INSTANTIATE_TEST_SUITE_P(, EveryElement, testing::ValuesIn(every_element()),
                         testing::PrintToStringParamName());

TEST_P(EveryElement, IsOneAtItsNodeAndZeroAtTheOthers)
{
  const LagrangeBasis basis(scrambled_mesh(GetParam().cells, 2).reference_cell(), GetParam().degree);
  double error = 0;
  for (int i = 0; i < basis.n_nodes(); ++i)
  {
    const auto shapes = basis.evaluate(basis.unit_support_point(i));
    for (int j = 0; j < basis.n_nodes(); ++j)
      error = std::max(error, std::abs(shapes[j].value - (i == j ? 1 : 0)));
  }
  EXPECT_LT(error, 1e-13);
}

TEST_P(EveryElement, CellsAgreeOnTheNodesThatTheyShare)
{
  const auto [cells, degree] = GetParam();
  const Mesh mesh = scrambled_mesh(cells, degree > 4 ? 2 : 3);
  const DoFHandler dofs(mesh, FESystem(FE_Q(degree), 2));
  const int dim = mesh.dimension();
  const double side = (degree > 4 ? 2 : 3) * degree + 1;
  EXPECT_EQ(dofs.n_dofs(), 2 * std::pow(side, dim));
  EXPECT_EQ(dofs.boundary_nodes(1).size(), std::pow(side, dim - 1));
  EXPECT_EQ(dofs.boundary_nodes(BoundaryIds::all()).size(), std::pow(side, dim) - std::pow(side - 2, dim));

  const auto vertices = mesh.arrays().vertices.to_host();
  const auto cell_vertices = mesh.arrays().cell_vertices.to_host();
  MeshView on_host = mesh.view();
  on_host.vertices = vertices.data();
  on_host.cell_vertices = cell_vertices.data();
  const auto nodes = dofs.cell_nodes().to_host();
  const auto points = dofs.support_points().to_host();
  double distance = 0;
  for (std::size_t c = 0; c < mesh.n_cells(); ++c)
  {
    const LagrangeBasis basis(on_host.reference_cell(c), degree);
    for (int i = 0; i < basis.n_nodes(); ++i)
      for (int d = 0; d < dim; ++d)
        distance = std::max(distance, std::abs(on_host.position(c, basis.unit_support_point(i))[d] -
                                               points.at(nodes[c * dofs.nodes_per_cell() + i] * dim + d)));
  }
  EXPECT_LT(distance, 1e-14);
}

TEST(DoFHandler, NumbersForLocalityWhateverTheMeshDoes)
{
  const DoFHandler dofs(scrambled_mesh(Cells::quadrilaterals, 64), FE_Q(1));
  const auto nodes = dofs.cell_nodes().to_host();
  int n_compact_cells = 0;
  for (auto cell = nodes.begin(); cell != nodes.end(); cell += 4)
    n_compact_cells += *std::max_element(cell, cell + 4) - *std::min_element(cell, cell + 4) < 32 ? 1 : 0;
  EXPECT_GT(n_compact_cells, 64 * 64 / 2); // row by row, the nodes of every cell would span 66
}

TEST(DoFHandler, TakesANumberingOfTheCallers)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 1), FE_Q(1));
  const auto renumbered = [&](const std::vector<Index> &old_numbers) {
    return dofs.renumbered(Buffer<Index>(old_numbers));
  };
  EXPECT_THAT(renumbered({3, 0, 1, 2}).cell_nodes().to_host(), testing::ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(renumbered({3, 0, 1, 2}).support_points().to_host(),
              testing::ElementsAre(1, 1, 0, 0, 1, 0, 0, 1));
  FELA_EXPECT_REFUSAL(renumbered({3, 0, 0, 2}), "leaves out node 1");
  FELA_EXPECT_REFUSAL(renumbered({4, 0, 1, 2}), "leaves out node 3");
  FELA_EXPECT_REFUSAL(renumbered({0}), "1 numbers for 4 nodes");
}

TEST(DoFHandler, RefusesWhatItLacks)
{
  const Mesh squares = scrambled_mesh(Cells::quadrilaterals, 2);
  FELA_EXPECT_REFUSAL(DoFHandler(squares, FE_Q(0)), "from 1 to 8, not 0");
  FELA_EXPECT_REFUSAL(DoFHandler(squares, FE_Q(9)), "from 1 to 8, not 9");
  FELA_EXPECT_REFUSAL(DoFHandler(scrambled_mesh(Cells::mixed, 2), FE_Q(4)),
                      "triangle have a degree from 1 to 3");
  FELA_EXPECT_REFUSAL(DoFHandler(squares, FESystem(FE_Q(1), 0)), "components, not 0");
  FELA_EXPECT_REFUSAL(DoFHandler(squares, FE_Q(1)).boundary_nodes({1, 7}),
                      "boundary id 7; the mesh has 0, 1, 2, 3");
}
} // namespace
} // namespace fela::test
