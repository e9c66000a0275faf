#include "driver/solving.h"
#include "support/mpi/shares.h"

#include <fela/lac/distributed/distribution.h>

namespace fela::test
{
namespace
{
/// As solve(), on a Share of the rows. The settings' vectors are whole.
Solution solve_across_ranks(const HostMatrix &whole, const Values &b, Settings settings = {},
                            std::size_t block_size = 1)
{
  for (Vector &v : settings.null_space)
    v = to_device(Share(b.size(), block_size).of(to_host(v)));
  const auto A = distributed(whole, block_size);
  DistributedVector<double> x(A.row_partitioner());
  SolveReport report;
  try
  {
    report = LinearSolver(A, settings).solve(x, distributed(b, A.row_partitioner()));
  }
  catch (const SolveFailure &failure)
  {
    report = failure.report;
  }
  const std::string text = concatenate(report);
  EXPECT_EQ(Communicator::world().broadcast(text), text);
  return {gathered(x), report};
}

void expect_as_on_one_process(const HostMatrix &A, const Settings &settings = {}, std::size_t block_size = 1)
{
  const Values b = random_values(A.n_rows());
  const Solution serial = solve(A, b, settings), found = solve_across_ranks(A, b, settings, block_size);
  EXPECT_TRUE(found.report.converged) << found.report;
  EXPECT_EQ(describe(found.report.matrix), describe(serial.report.matrix));
  EXPECT_EQ(found.report.solver, serial.report.solver) << found.report;
  EXPECT_EQ(found.report.preconditioner, serial.report.preconditioner) << found.report;
  EXPECT_LE(distance(found.x, serial.x), 1e-6 * norm(serial.x));
  if (settings.null_space.empty())
  {
    EXPECT_NEAR(found.report.relative_residual, A.relative_residual(found.x, b), 1e-13);
  }
}

TEST(LinearSolverAcrossRanks, ChoosesAsOneProcessDoes)
{
  expect_as_on_one_process(tridiagonal(3));
  expect_as_on_one_process(five_point(10, 0.5));
  expect_as_on_one_process(five_point(60));
  expect_as_on_one_process(poisson_3d(4, 3), {}, 3);
  expect_as_on_one_process(from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}));
}

TEST(LinearSolverAcrossRanks, RunsWhatIsNamedAndRepeatsItself)
{
  const HostMatrix A = five_point(9);
  for (const SolverKind solver : iterative_solvers)
    expect_as_on_one_process(A, naming(solver));
  expect_as_on_one_process(five_point(9, 0.5), naming(SolverKind::direct));
  for (const PreconditionerKind preconditioner : all_preconditioners)
  {
    const Settings settings = naming(SolverKind::automatic, preconditioner);
    expect_as_on_one_process(A, settings);
    EXPECT_EQ(solve_across_ranks(A, Values(81, 1), settings).x,
              solve_across_ranks(A, Values(81, 1), settings).x);
  }
}

TEST(LinearSolverAcrossRanks, DropsTheNullSpace)
{
  HostMatrix A = tridiagonal(30);
  A(0, 0) = A(29, 29) = 1;
  Settings settings;
  settings.null_space = {to_device(Values(30, 1))};
  expect_as_on_one_process(A, settings);
  EXPECT_NEAR(solve_across_ranks(A, Values(30, 2), settings).report.dropped_part, 1, 1e-12);
}

TEST(LinearSolverAcrossRanks, FollowsNewValuesWithAndWithoutRenumbering)
{
  const HostMatrix whole = five_point(25).renumbered(random_permutation(625));
  for (const bool renumbers : {false, true})
  {
    Settings settings = naming(SolverKind::cg, PreconditionerKind::amg);
    settings.renumber = renumbers;
    auto A = distributed(whole);
    LinearSolver solver(A, settings);
    DistributedVector<double> x(A.row_partitioner());
    for (const int factor : {1, 2})
    {
      const Values b = random_values(625, factor);
      const SolveReport report = solver.solve(x, distributed(b, A.row_partitioner()));
      EXPECT_EQ(report.renumbered, renumbers);
      EXPECT_LE(report.steps, 25);
      EXPECT_LE(whole.scaled(factor).relative_residual(gathered(x), b), 1e-8);
      solver.update(A *= 2);
    }
  }
}

TEST(LinearSolverAcrossRanks, FailsOnAllRanksForACauseOnOne)
{
  const Communicator world = Communicator::world();
  HostMatrix A = tridiagonal(20);
  Settings poor = naming(SolverKind::cg, PreconditionerKind::jacobi);
  if (world.rank() == world.size() - 1)
    poor.memory_budget = 10;
  EXPECT_THAT(solve_across_ranks(A, Values(20, 1), poor).report.failure,
              HasSubstr("memory budget leaves 10"));

  Values b(20, 1);
  b.back() = not_a_number;
  EXPECT_THAT(solve_across_ranks(A, b).report.failure, HasSubstr("not finite"));
  EXPECT_THAT(
      solve_across_ranks(from_dense({{1, 1}, {1, 1}}), {1, 2}, naming(SolverKind::direct)).report.failure,
      HasSubstr("singular"));
  A(19, 18) = not_a_number;
  FELA_EXPECT_REFUSAL(solve_across_ranks(A, b), "row 19");
}

TEST(Distribution, MakesEvenCompactPartsOfARandomNumbering)
{
  const Communicator world = Communicator::world();
  const HostMatrix whole = poisson_3d(14, 2).renumbered(random_permutation(2 * 14 * 14 * 14, 2));
  const bool is_first = world.rank() == 0;
  const auto on_first = (is_first ? whole : HostMatrix{}).on_device();
  const Distribution distribution(*on_first.csr().pattern, world, {.block_size = 2});
  const DistributedMatrix<double> A = distribution.scatter(on_first.csr());
  EXPECT_LE(A.local().n_nonzero_elements(), 1.1 * whole.values.size() / world.size());
  EXPECT_LE(A.column_partitioner()->n_ghost_indices(), 2 * 3 * 14 * 14);

  const Values b = random_values(whole.n_rows());
  Vector x(A.local().m());
  const SolveReport report = LinearSolver(A).solve(x, distribution.scatter(is_first ? b : Values()));
  EXPECT_EQ(report.matrix.block_size, 2);
  EXPECT_LE(whole.relative_residual(world.broadcast(distribution.gather(x)), b), 1e-8);
  FELA_EXPECT_REFUSAL(distribution.scatter(Values(7)), "7 values");
}
} // namespace
} // namespace fela::test
