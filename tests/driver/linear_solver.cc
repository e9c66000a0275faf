#include "driver/solving.h"
#include "support/data.h"

#include <fela/io/matrix_market.h>

// The choice of method and the life of a solver. Systems that provoke failures are in pitfalls.cc.

namespace fela::test
{
namespace
{
using P = PreconditionerKind;

struct Listed
{
  const char *name;
  double norm_of_x;
};

constexpr Listed real_matrices[] = {{"s1rmq4m1", 1.11575943e+02},     {"bcsstk13", 5.75518027e-03},
                                    {"nos3", 9.54610969e+02},         {"ani4", 3.14501068e+04},
                                    {"1138_bus", 9.57384313e+03},     {"e20r0000", 1.43315736e+07},
                                    {"hangGlider_2", 2.03404287e+08}, {"sherman5", 9.39259862e+02},
                                    {"orsirr_1", 3.83985412e+00},     {"olm1000", 5.36223923e+01}};

using RealMatrix = testing::TestWithParam<std::size_t>;
INSTANTIATE_TEST_SUITE_P(Listed, RealMatrix, testing::Range<std::size_t>(0, std::size(real_matrices)),
                         [](const auto &test) { return real_matrices[test.param].name; });

TEST_P(RealMatrix, GivesItsListedNormWithNoOptions)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const Listed &listed = real_matrices[GetParam()];
  const auto A = MatrixMarket::read_matrix(data_path("matrices") / (std::string(listed.name) + ".mtx"));
  Vector x(A.m());
  const SolveReport report = LinearSolver(A).solve(x, to_device(Values(A.m(), 1)));
  EXPECT_NEAR(x.l2_norm() / listed.norm_of_x, 1, 1e-6) << report;
  EXPECT_EQ(report.matrix.symmetric, A.is_symmetric());
}

TEST(LinearSolver, ChoosesByTheKindOfMatrix)
{
  const auto first_choice = [](const HostMatrix &A) {
    const Values b = random_values(A.n_rows());
    const auto [x, report] = solve(A, b);
    EXPECT_LE(A.relative_residual(x, b), 1e-8);
    EXPECT_NEAR(report.relative_residual, A.relative_residual(x, b), 1e-13);
    EXPECT_EQ(report.attempts.size(), 1) << report;
    return std::pair(report.solver, report.preconditioner);
  };
  EXPECT_EQ(first_choice(five_point(20)), std::pair(SolverKind::cg, P::jacobi));
  EXPECT_EQ(first_choice(five_point(20).scaled(-1)), std::pair(SolverKind::cg, P::jacobi));
  EXPECT_EQ(first_choice(five_point(20, 0.3)), std::pair(SolverKind::bicgstab, P::jacobi));

  const std::size_t large = default_executor().is_cuda() ? 320 : 60;
  EXPECT_EQ(first_choice(five_point(large)), std::pair(SolverKind::cg, P::amg));
  EXPECT_EQ(first_choice(five_point(large, 0.3)), std::pair(SolverKind::bicgstab, P::amg));
}

TEST(LinearSolver, MovesOnToMultigridWhenJacobiIsSlow)
{
  const SolveReport report = solve(tridiagonal(2000), Values(2000, 1)).report;
  EXPECT_TRUE(report.converged);
  EXPECT_EQ(report.attempts.size(), 2) << report;
  EXPECT_EQ(report.preconditioner, P::amg);
}

TEST(LinearSolver, RenumbersTheModesWithTheMatrix)
{
  // With rows and columns multiplied by random signs, only those signs are a good coarse vector.
  HostMatrix A = five_point(50);
  Values signs = random_values(A.n_rows());
  for (double &sign : signs)
    sign = std::copysign(1.0, sign);
  for (std::size_t row = 0; row < A.n_rows(); ++row)
    for (Offset k = A.row_starts[row]; k < A.row_starts[row + 1]; ++k)
      A.values[k] *= signs[row] * signs[A.columns[k]];

  Settings settings = naming(SolverKind::cg, P::amg);
  settings.renumber = true;
  const unsigned steps_with_constants = solve(A, signs, settings).report.steps;
  settings.near_null_space = {to_device(signs)};
  EXPECT_LT(2 * solve(A, signs, settings).report.steps, steps_with_constants);
}

TEST(LinearSolver, MovesOnWhenAMatrixOnlyLookedDefiniteAndRemembersThat)
{
  HostMatrix helmholtz = five_point(12);
  for (std::size_t i = 0; i < helmholtz.n_rows(); ++i)
    helmholtz(i, i) = 2.9;
  const Values b = random_values(helmholtz.n_rows());
  LinearSolver solver(helmholtz.on_device());
  Vector x(b.size());
  const SolveReport first = solver.solve(x, to_device(b));
  EXPECT_THAT(first.attempts.front().outcome, HasSubstr("indefinite"));
  EXPECT_NE(first.solver, SolverKind::cg);
  EXPECT_LE(helmholtz.relative_residual(to_host(x), b), 1e-8);
  EXPECT_EQ(solver.solve(x = 0, to_device(b)).attempts.size(), 1);

  const SolveReport named = solve(helmholtz, b, naming(SolverKind::cg)).report;
  EXPECT_FALSE(named.converged);
  EXPECT_THAT(named.attempts, testing::Each(testing::Field(&SolveReport::Attempt::solver, SolverKind::cg)));
}

TEST(LinearSolver, RunsWhatIsNamed)
{
  const HostMatrix A = five_point(12);
  const Values b = random_values(A.n_rows());
  for (const SolverKind solver : iterative_solvers)
    for (const P preconditioner : all_preconditioners)
    {
      const auto [x, report] = solve(A, b, naming(solver, preconditioner));
      EXPECT_LE(A.relative_residual(x, b), 1e-8) << report;
      EXPECT_EQ(std::pair(report.solver, report.preconditioner), std::pair(solver, preconditioner));
    }
}

TEST(LinearSolver, BoundsTheStepsOfAllAttemptsTogether)
{
  Settings settings;
  settings.max_steps = 201;
  settings.memory_budget = 9 * 1000 * sizeof(double); // leaves only CG with Jacobi, twice
  const SolveReport report = solve(tridiagonal(1000), Values(1000, 1), settings).report;
  EXPECT_FALSE(report.converged);
  EXPECT_GT(report.attempts.size(), 1);
  EXPECT_EQ(report.steps, 201);
}

TEST(LinearSolver, StaysWithinItsMemoryBudget)
{
  const auto A = poisson_3d(20).on_device();
  const Vector b = to_device(Values(A.m(), 1));
  Vector x(A.m());
  Settings settings;
  settings.memory_budget = 10 * b.memory_consumption();
  default_executor().memory_pool().reset_peak();
  const std::size_t before = pool_statistics().bytes_in_use;
  LinearSolver(A, settings).solve(x, b);
  EXPECT_LE(pool_statistics().peak_bytes_in_use - before, settings.memory_budget);

  settings.memory_budget = 1000;
  const SolveReport report = solve(five_point(20), Values(400, 1), settings).report;
  EXPECT_FALSE(report.converged);
  EXPECT_THAT(report.failure, HasSubstr("memory budget"));
}

TEST(LinearSolver, SolvesInSinglePrecision)
{
  const HostMatrix A = five_point(20, 0.2);
  const Values b = random_values(A.n_rows());
  DeviceVector<float> x(b.size());
  LinearSolver(A.on_device<float>()).solve(x, to_device<float>(b));
  EXPECT_LE(A.relative_residual(to_host(x), b), 1.1e-4);
}

TEST(LinearSolver, FollowsNewValuesEvenIfTheyChangeTheKindOfMatrix)
{
  const Values b = random_values(3600);
  for (const bool renumber : {false, true})
  {
    Settings settings;
    settings.renumber = renumber;
    auto A = five_point(60).on_device();
    LinearSolver solver(A, settings);
    Vector x(b.size());
    for (const HostMatrix &next : {five_point(60).scaled(3), five_point(60, 0.4)})
    {
      A.update_values(next.values);
      solver.update(A);
      EXPECT_EQ(solver.solve(x, to_device(b)).matrix.symmetric, A.is_symmetric());
      EXPECT_LE(next.relative_residual(to_host(x), b), 1e-8);
    }
    solver.update(five_point(60).on_device());
    EXPECT_TRUE(solver.facts().symmetric);
    FELA_EXPECT_REFUSAL(solver.update(five_point(60).renumbered(random_permutation(3600)).on_device()),
                        "pattern");
    solver.solve(x, to_device(b));
    EXPECT_LE(five_point(60).relative_residual(to_host(x), b), 1e-8);
  }
}

TEST(LinearSolver, AnswersInTheUsersNumberingAndRepeatsBitForBit)
{
  const HostMatrix A = poisson_3d(9, 3).renumbered(random_permutation(9 * 9 * 9 * 3, 3));
  const Values b = random_values(A.n_rows());
  Settings settings;
  settings.renumber = true;
  settings.coordinates = to_device(random_values(A.n_rows(), 2));
  const auto [x, report] = solve(A, b, settings);
  EXPECT_TRUE(report.renumbered);
  EXPECT_EQ(report.matrix.block_size, 3);
  EXPECT_LE(A.relative_residual(x, b), 1e-8);
  EXPECT_EQ(solve(A, b, settings).x, x);
}

TEST(LinearSolver, RenumbersByItselfOnlyWhatHasNoLocality)
{
  const HostMatrix ordered = five_point(450);
  Settings settings = naming(SolverKind::cg, P::jacobi);
  settings.max_steps = 0;
  const Values b(ordered.n_rows(), 1);
  EXPECT_FALSE(solve(ordered, b, settings).report.renumbered);
  EXPECT_TRUE(solve(ordered.renumbered(random_permutation(b.size())), b, settings).report.renumbered);
}

TEST(LinearSolver, ReturnsItsMemoryAndNeedsNoMoreWhenWarm)
{
  const auto A = five_point(60).on_device();
  const Vector b = to_device(random_values(A.m())), bad = to_device(Values(A.m(), not_a_number));
  Vector x(A.m());
  const auto round = [&] {
    LinearSolver solver(A);
    solver.solve(x = 0, b);
    EXPECT_THROW(solver.solve(x, bad), NoConvergence);
  };
  const std::size_t in_use = pool_statistics().bytes_in_use;
  round();
  round();
  const std::size_t misses = pool_statistics().misses;
  round();
  EXPECT_EQ(pool_statistics().bytes_in_use, in_use);
  EXPECT_TRUE(memory_debugging() || pool_statistics().misses == misses);
}

TEST(LinearSolver, RefusesWhatDoesNotFit)
{
  const auto A = tridiagonal(4).on_device();
  const auto set_up = [&](void (*change)(Settings &)) {
    Settings settings;
    change(settings);
    return LinearSolver(A, settings);
  };
  FELA_EXPECT_REFUSAL(LinearSolver(from_dense({{1, 2}}).on_device()), "not square");
  FELA_EXPECT_REFUSAL(set_up([](Settings &s) { s.tolerance = -1; }), "tolerance cannot be -1");
  FELA_EXPECT_REFUSAL(set_up([](Settings &s) { s.block_size = 3; }), "3 does not divide the 4 rows");
  FELA_EXPECT_REFUSAL(set_up([](Settings &s) { s.coordinates = Vector(5); }), "5 coordinates");
  FELA_EXPECT_REFUSAL(set_up([](Settings &s) { s.near_null_space = {Vector(5)}; }), "near null space has 5");
  FELA_EXPECT_REFUSAL(set_up([](Settings &s) { s = naming(SolverKind::direct, P::ilu); }), "cannot use");

  LinearSolver solver(A);
  Vector x(4), shorter(3);
  FELA_EXPECT_REFUSAL(solver.solve(x, shorter), "right-hand side has 3");
  FELA_EXPECT_REFUSAL(solver.solve(x, x), "cannot overwrite");
}

TEST(LinearSolver, SolvesAnEmptySystem)
{
  EXPECT_TRUE(solve(HostMatrix{}, {}).report.converged);
}

/// Destroyed after main() has returned.
TEST(LinearSolver, MayBeStatic)
{
  static LinearSolver solver(tridiagonal(3).on_device());
  static Vector x(3);
  solver.solve(x, to_device({1, 0, 1}));
  EXPECT_LE(distance(x, {1, 1, 1}), 1e-8);
}
} // namespace
} // namespace fela::test
