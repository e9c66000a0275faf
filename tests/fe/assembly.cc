#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/base/hash.h>
#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>

namespace fela::test
{
namespace
{
using namespace forms;
using testing::DoubleNear;
using testing::Pointwise;

Matrix matrix_of(const DoFHandler &dofs, const std::vector<Term> &terms)
{
  Matrix A;
  Assembler(dofs).assemble(A, terms);
  return A;
}

std::vector<double> random_values(std::size_t n)
{
  std::vector<double> values(n);
  for (std::size_t i = 0; i < n; ++i)
    values[i] = hash_to_unit_interval(i);
  return values;
}

TEST(Assembler, GivesTheTextbookMatricesOfASquare)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 1), FE_Q(1));
  EXPECT_THAT(matrix_of(dofs, {Diffusion<2>{6.0}}).csr().values.to_host(),
              Pointwise(DoubleNear(1e-14), {4, -1, -1, -2, -1, 4, -2, -1, -1, -2, 4, -1, -2, -1, -1, 4}));
  EXPECT_THAT(matrix_of(dofs, {Mass<2>{36.0}, on_boundary(2, Mass<2>{60.0})}).csr().values.to_host(),
              Pointwise(DoubleNear(1e-13), {24, 12, 2, 1, 12, 24, 1, 2, 2, 1, 4, 2, 1, 2, 2, 4}));
}

/// Also compares the pattern with the pairs that share a cell.
void expect_sum_of_element_entries(const DoFHandler &test, const DoFHandler &trial)
{
  const std::size_t n_cells = test.get_mesh().n_cells(), height = test.dofs_per_cell(),
                    width = trial.dofs_per_cell();
  const auto matrices = random_values(n_cells * height * width), vectors = random_values(n_cells * height);
  const auto dofs_of_cells = [](const DoFHandler &dofs) {
    std::vector<Index> all;
    for (const Index node : dofs.cell_nodes().to_host())
      for (int c = 0; c < dofs.n_components(); ++c)
        all.push_back(node < 0 ? -1 : node * dofs.n_components() + c);
    return all;
  };
  const std::vector<Index> rows = dofs_of_cells(test), columns = dofs_of_cells(trial);

  std::vector table(test.n_dofs(), std::vector<double>(trial.n_dofs()));
  std::vector<double> sums(test.n_dofs());
  std::size_t n_entries = 0;
  for (std::size_t i = 0; i < rows.size(); ++i)
    if (rows[i] >= 0)
    {
      sums[rows[i]] += vectors[i];
      for (std::size_t j = 0; j < width; ++j)
        if (const Index column = columns[i / height * width + j]; column >= 0)
        {
          n_entries += table[rows[i]][column] == 0 ? 1 : 0;
          table[rows[i]][column] += matrices[i * width + j];
        }
    }

  Matrix A;
  Vector b;
  Assembler(test, zero_on(test, {}), trial, zero_on(trial, {}), {.workspace_bytes = 10000})
      .assemble(A, b, {element_matrices(Vector(matrices)), element_vectors(Vector(vectors))});
  EXPECT_EQ(A.n_nonzero_elements(), n_entries);
  EXPECT_TRUE(as_table(A) == table);
  EXPECT_EQ(b.to_host(), sums);
}

TEST(Assembler, AddsElementEntriesInTheOrderOfTheCells)
{
  const Mesh mixed = scrambled_mesh(Cells::mixed, 4), bricks = scrambled_mesh(Cells::hexahedra, 2);
  expect_sum_of_element_entries({mixed, FESystem(FE_Q(2), 2)}, {mixed, FESystem(FE_Q(3), 3)});
  expect_sum_of_element_entries({bricks, FE_Q(1)}, {bricks, FE_Q(4)}); // rows of up to 729 entries
}

TEST(Assembler, RepeatsBitForBitWithAnyWorkspaceAndKeepsTheMatrix)
{
  const DoFHandler dofs(scrambled_mesh(Cells::tetrahedra, 3), FESystem(FE_SimplexP(2), 3));
  const AffineConstraints constraints = zero_on(dofs, 0);
  const std::vector<Term> terms{Elasticity<3>{2.0, 1.0}, on_boundary({1, 4}, Mass<3, 3>{}),
                                Source<3, 3>{Tensor<1, 3>{1, 2, 3}}};
  Matrix A, B;
  Vector a, b;
  Assembler(dofs, constraints).assemble(A, a, terms);

  Assembler assembler(dofs, constraints, {.workspace_bytes = 100000});
  assembler.assemble(B, b, {Mass<3, 3>{}});
  const Matrix handle = B.share();
  const std::size_t bytes_in_use = (assembler.assemble(B, b, terms), pool_statistics().bytes_in_use);
  assembler.assemble(B, b, terms);
  EXPECT_EQ(pool_statistics().bytes_in_use, bytes_in_use);
  EXPECT_EQ(handle.csr().values.to_host(), A.csr().values.to_host());
  EXPECT_EQ(b.to_host(), a.to_host());
  EXPECT_TRUE(A.is_symmetric());
}

TEST(Assembler, NewValuesReachTheProducts)
{
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 70),
                        FE_Q(1)); // large enough for tiles
  const Vector ones(std::vector(dofs.n_dofs(), 1.0));
  Assembler assembler(dofs);
  Matrix M;
  for (const double density : {1.0, 3.0})
  {
    assembler.assemble(M, {Mass<2>{density}});
    EXPECT_NEAR(M.matrix_norm_square(ones), density, 1e-13);
  }
}

TEST(Assembler, TakesNewBoundaryValues)
{
  const DoFHandler dofs(scrambled_mesh(Cells::triangles, 3), FE_SimplexP(2));
  Assembler assembler(dofs);
  Matrix A;
  Vector b;
  for (const double value : {2.0, -3.0})
  {
    AffineConstraints constraints(dofs);
    VectorTools::interpolate_boundary_values(dofs, 1, value, constraints);
    constraints.close();
    assembler.set_constraints(constraints);
    assembler.assemble(A, b, {Diffusion<2>{}});
    EXPECT_NEAR(VectorTools::compute_mean_value(dofs, solve(A, b, constraints)), value, 1e-12);
  }
}

TEST(Forms, ElasticityHasTheEnergyOfAUniformStrainAndNoneOfARotation)
{
  const DoFHandler dofs(scrambled_mesh(Cells::hexahedra, 2), FESystem(FE_Q(1), 3));
  const Matrix A = matrix_of(dofs, {Elasticity<3>::from_young_and_poisson(7, 0.25)});
  const auto uniaxial = [](const Coordinates &x, int c) { return c == 0 ? x[0] : -0.25 * x[c]; };
  const auto rotation = [](const Coordinates &x, int c) { return 1 + x[(c + 1) % 3] - x[(c + 2) % 3]; };
  EXPECT_NEAR(A.matrix_norm_square(interpolant(dofs, uniaxial)), 7, 1e-13);
  EXPECT_NEAR(A.matrix_norm_square(interpolant(dofs, rotation)), 0, 1e-13);
  FELA_EXPECT_REFUSAL(Elasticity<3>::from_young_and_poisson(1, 0.5), "Poisson's ratio 0.5");
}

TEST(Forms, CoefficientsMayVaryByCellOrByNode)
{
  const Mesh mesh =
      GridGenerator::subdivided_hyper_rectangle(CellKind::quadrilateral, {2, 1}, {0, 0}, {2, 1});
  const DoFHandler dofs(mesh, FE_Q(1)), quadratic(mesh, FE_Q(2));
  const Vector x = interpolant(dofs, [](const Coordinates &p, int) { return p[0]; });
  const Vector by_cell(std::vector{3.0, 5.0}),
      by_node = interpolant(quadratic, [](const Coordinates &p, int) { return p[0] * p[0]; });
  EXPECT_NEAR(matrix_of(dofs, {Diffusion<2>{Coefficient<>::per_cell(mesh, by_cell)}}).matrix_norm_square(x),
              8, 1e-14);
  EXPECT_NEAR(matrix_of(dofs, {Diffusion<2>{Field(quadratic, by_node)}}).matrix_norm_square(x), 8.0 / 3,
              1e-14);
}

TEST(Assembler, RefusesTermsThatDoNotFit)
{
  const Mesh mesh = scrambled_mesh(Cells::quadrilaterals, 2);
  const DoFHandler dofs(mesh, FE_Q(1)), cubic(mesh, FE_Q(3)),
      elsewhere(scrambled_mesh(Cells::quadrilaterals, 1), FE_Q(1));
  const Vector four(4), of_cubic(cubic.n_dofs());
  Assembler assembler(dofs);
  Matrix A;
  Vector b;
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Mass<3>{}}), "3 dimensions");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Elasticity<2>{1.0, 1.0}}), "test functions of 2 components");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Divergence<2>{}}), "trial functions of 2 components");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Source<2>{1.0}}), "needs a vector");
  FELA_EXPECT_REFUSAL(assembler.assemble(b, {Mass<2>{}}), "needs a matrix");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {on_boundary(9, Mass<2>{})}), "boundary id 9");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {element_matrices(four)}), "element entries");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Mass<2>{Field(elsewhere, four)}}), "another mesh");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Mass<2>{Field(cubic, of_cubic)}}), "degree above 2");
  FELA_EXPECT_REFUSAL(Field(dofs, four), "the field's vector");
  FELA_EXPECT_REFUSAL(assembler.set_constraints(AffineConstraints(dofs)), "closed first");
  FELA_EXPECT_REFUSAL(assembler.set_constraints(zero_on(cubic, 0)), "the set of constraints");
  FELA_EXPECT_REFUSAL(Assembler(dofs, zero_on(dofs, 0), elsewhere, zero_on(elsewhere, 0)),
                      "different meshes");

  assembler.assemble(b, {Source<2>{1.0}});
  EXPECT_NEAR(b.l1_norm(), 1, 1e-15);
}
} // namespace
} // namespace fela::test
