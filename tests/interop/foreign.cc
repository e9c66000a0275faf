#include "interop/diagonal_first.h"
#include "support/checks.h"
#include "support/matrices.h"

#include <fela/interop/solvers.h>
#include <fela/lac/block_vector.h>
#include <fela/preconditioners/ilu.h>

namespace fela::test
{
namespace
{
using testing::ElementsAre;

DiagonalFirst foreign(const HostMatrix &A)
{
  return {A.n_columns, A.row_starts, A.columns, A.values};
}

void expect_same(const CUDAWrappers::SparseMatrix<double> &A,
                 const CUDAWrappers::SparseMatrix<double> &expected)
{
  EXPECT_TRUE(have_same_pattern(*A.csr().pattern, *expected.csr().pattern));
  EXPECT_TRUE(A.csr().values.to_host() == expected.csr().values.to_host());
}

TEST(ImportedMatrix, EqualsTheOriginalOverSeveralBatches)
{
  HostMatrix A = poisson_3d(45);
  A.values = random_values(A.values.size());
  ImportedMatrix imported(foreign(A));
  expect_same(imported.matrix().local(), A.on_device());
  imported.update(foreign(A.scaled(3)));
  expect_same(imported.matrix().local(), A.scaled(3).on_device());
}

TEST(ImportedMatrix, TakesEmptyUnsortedAndRectangularRows)
{
  HostMatrix ragged{7};
  for (const std::vector<int> &columns : {std::vector<int>{}, {6, 2, 4, 2}, {}, {5, 0}, {}})
  {
    for (const int column : columns)
      ragged.add(column, column + static_cast<double>(ragged.values.size()));
    ragged.end_row();
  }
  ImportedMatrix imported(foreign(ragged));
  imported.update(foreign(ragged.scaled(2)));
  expect_same(imported.matrix().local(), ragged.scaled(2).on_device());
  EXPECT_EQ(import_matrix(foreign(HostMatrix{})).m(), 0);
}

TEST(ImportedMatrix, JoinsBlocks)
{
  const DiagonalFirst A = foreign(from_dense({{1, 2}, {3, 4}})), B = foreign(from_dense({{0}, {5}})),
                      C = foreign(from_dense({{6, 7}})), D = foreign(from_dense({{0}}));
  const auto rows = Foreign<DiagonalFirst>::rows;
  const ImportedMatrix<double> joined(join_blocks<double>(2, 2, {rows(A), rows(B), rows(C), rows(D)}), {},
                                      default_executor());
  expect_same(joined.matrix().local(), from_dense({{1, 2, 0}, {3, 4, 5}, {6, 7, 0}}).on_device());
  FELA_EXPECT_REFUSAL(join_blocks<double>(2, 2, {rows(A), rows(B), rows(A), rows(D)}),
                      "block (1, 1) is 1 x 1 where 2 x 1 is needed");
}

TEST(ImportedMatrix, RefusesAnotherPatternAndStaysAsItWas)
{
  const HostMatrix A = from_dense({{1, 2, 0}, {0, 3, 0}, {0, 0, 4}});
  ImportedMatrix imported(foreign(A));
  for (const HostMatrix &other :
       {from_dense({{1, 0, 2}, {0, 3, 0}, {0, 0, 4}}), A.transposed(), tridiagonal(4)})
    FELA_EXPECT_REFUSAL(imported.update(foreign(other)), "needs the pattern");
  expect_same(imported.matrix().local(), A.on_device());

  DiagonalFirst damaged = foreign(A);
  damaged.columns[1] = 3;
  FELA_EXPECT_REFUSAL(import_matrix(damaged), "row 0 has column 3");
  FELA_EXPECT_REFUSAL(LinearSolver(damaged, Nodes(3, std::vector{2, 1, 0})), "row 0 has column 3");
}

TEST(Nodes, KeepTheOrderOfTheirFirstComponentsAndSkipUnusedPlaces)
{
  const Nodes nodes(2, std::vector{4, 9, 2, 7}, std::vector{0.1, 0.2, 0.3, 0.4});
  EXPECT_THAT(nodes.order(), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(nodes.coordinates(), ElementsAre(0.3, 0.4, 0.1, 0.2));
  EXPECT_THAT(Nodes(2, std::vector{3, 4, 0, 1}).order(), testing::IsEmpty());
  FELA_EXPECT_REFUSAL(Nodes(2, std::vector{0, 1, 1, 2}), "unknown 1 belongs to two nodes");
  FELA_EXPECT_REFUSAL(Nodes(2, std::vector{0, 1, 2}), "3 unknowns do not make nodes of 2");
}

TEST(ForeignSolver, GathersScatteredComponentsAndAnswersInTheCallersNumbering)
{
  const std::vector<Index> places = random_permutation(3 * 512);
  const HostMatrix A = poisson_3d(8, 3).renumbered(places);
  const Values b = random_values(A.n_rows());
  LinearSolver solver(foreign(A), Nodes(3, places));
  EXPECT_EQ(solver.facts().block_size, 3);
  Values x(b.size());
  solver.solve(x, b);
  EXPECT_LT(A.relative_residual(x, b), 1e-8);
  EXPECT_EQ(solver.solve(x, b).steps, 0);

  solver.update(foreign(A.scaled(2)));
  solver.solve(x, b);
  EXPECT_LT(A.scaled(2).relative_residual(x, b), 1e-8);
}

TEST(ForeignMultigrid, GivesTheBitsOfTheDeviceVersionWithItsSettings)
{
  const HostMatrix A = poisson_3d(6, 2);
  const Values b = random_values(A.n_rows());
  Values x(b.size());
  PreconditionAMG(foreign(A), {.block_size = 2, .full_precision = true}).vmult(x, b);
  DeviceVector<double> expected(b.size());
  PreconditionAMG<double>(A.on_device(), {.block_size = 2, .full_precision = true})
      .vmult(expected, to_device(b));
  EXPECT_EQ(x, expected.to_host());
}

TEST(ForeignSolver, RenumbersADeclaredNullSpace)
{
  const HostMatrix A = from_dense({{4, -2, 0, 0}, {-2, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}});
  SolverSettings<double> settings;
  settings.null_space = {to_device({1, 2, 0, 0})};
  Values x(4);
  LinearSolver(foreign(A), Nodes(2, std::vector{0, 2, 1, 3}), settings).solve(x, Values{10, -5, 3, 4});
  EXPECT_LT(distance(x, {2, -1, 3, 4}), 1e-7);
}

TEST(ForeignSolver, HandsBackTheLastIterateAndRefusesMismatches)
{
  const HostMatrix A = tridiagonal(100);
  SolverSettings<double> settings;
  settings.max_steps = 3;
  LinearSolver solver(foreign(A), settings);
  Values x(100), short_vector(99);
  EXPECT_THROW(solver.solve(x, Values(100, 1)), SolveFailure);
  EXPECT_GT(x[50], 0);

  FELA_EXPECT_REFUSAL(solver.solve(x, short_vector),
                      "the right-hand side has 99 entries, but the matrix has 100");
  FELA_EXPECT_REFUSAL(solver.solve(short_vector, x), "the solution vector has 99 entries");
  FELA_EXPECT_REFUSAL(LinearSolver{foreign(from_dense({{1, 2}}))}, "must be square, not 1 x 2");
  FELA_EXPECT_REFUSAL(LinearSolver(foreign(A), Nodes(1, std::vector{0})), "the nodes have 1 unknowns");
  FELA_EXPECT_REFUSAL(PreconditionAMG<DiagonalFirst>().vmult(x, x), "not been initialised");
}

TEST(ForeignVectors, CrossInEitherPrecisionAndThroughAnyOperator)
{
  BlockVector<float> blocks({1, 2});
  import_vector(blocks, Values{1, 0, 1});
  EXPECT_THAT(blocks.block(1).to_host(), ElementsAre(0, 1));
  Values b(3), x(3);
  export_vector(b, blocks);
  FELA_EXPECT_REFUSAL(import_vector(blocks, Values(4)), "has 4 entries here, but Fela's has 3");

  const CUDAWrappers::PreconditionILU<double> exact(tridiagonal(3).on_device());
  OnForeignVectors(exact, DeviceVector<double>(3)).vmult(x, b);
  EXPECT_LT(distance(x, {1, 1, 1}), 1e-14);
}
} // namespace
} // namespace fela::test
