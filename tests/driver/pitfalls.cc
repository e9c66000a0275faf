#include "driver/solving.h"
#include "support/data.h"

#include <fela/io/matrix_market.h>
#include <fela/solvers/solver_base.h>

#include <numeric>

// Systems on which solvers are known to give wrong answers in silence.

namespace fela::test
{
namespace
{
using P = PreconditionerKind;

/// The free choice, and each solver with a free choice of preconditioner.
std::vector<Settings> every_solver()
{
  std::vector<Settings> all;
  all.reserve(solver_names.size());
  for (std::size_t i = 0; i < solver_names.size(); ++i)
    all.push_back(naming(static_cast<SolverKind>(i)));
  return all;
}

void expect_solution(const Solution &found, const Values &expected, double tolerance = 1e-6)
{
  EXPECT_TRUE(found.report.converged) << found.report;
  EXPECT_LE(distance(found.x, expected), tolerance) << found.report;
}

TEST(Pitfall, AZeroResidualTakesNoStep)
{
  for (Settings settings : every_solver())
    for (const double c : {0, 1})
    {
      settings.tolerance = 0;
      const Solution found = solve(tridiagonal(3), {c, 0, c}, settings, {c, c, c});
      expect_solution(found, {c, c, c}, 0);
      EXPECT_EQ(found.report.steps, 0);
      EXPECT_EQ(found.report.relative_residual, 0);
    }
  expect_solution(solve(tridiagonal(3), {0, 0, 0}, {}, {1, 2, 3}), {0, 0, 0}, 0);
}

TEST(Pitfall, AToleranceBelowRoundOffIsNotClaimed)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const auto A = MatrixMarket::read_matrix(data_path("matrices/1138_bus.mtx"));
  const Vector b = to_device(Values(A.m(), 1));
  for (Settings settings : {Settings{}, naming(SolverKind::cg, P::none)})
  {
    Vector x(A.m());
    settings.tolerance = 1e-12;
    try
    {
      ADD_FAILURE() << LinearSolver(A, settings).solve(x, b);
    }
    catch (const SolveFailure &failure)
    {
      EXPECT_THAT(failure.what(), HasSubstr("double precision cannot reach")) << failure.report;
      EXPECT_NEAR(failure.report.relative_residual, residual_norm(A, x, b) / b.l2_norm(), 1e-15);
      EXPECT_LE(failure.report.relative_residual, 1e-9);
    }
  }
}

TEST(Pitfall, PenaltyRowsCannotFakeSuccess)
{
  for (const Settings &settings : every_solver())
    for (const double penalty : {1e10, 1e16, 1e30})
      for (const double c : {1.0, 1 / 3.0, 0.7})
      {
        HostMatrix A = tridiagonal(5);
        A(0, 0) = A(4, 4) = penalty;
        const Solution found = solve(A, {c * penalty, 0, 0, 0, 2 * c * penalty}, settings);
        expect_solution(found, {c, 1.25 * c, 1.5 * c, 1.75 * c, 2 * c});
        EXPECT_EQ(found.report.matrix.decoupled_rows, penalty > 1e10 ? 2 : 0);
      }
}

TEST(Pitfall, PenaltyRowsAlongABoundaryDoNotHideTheInterior)
{
  for (const double wind : {0.0, 0.3})
  {
    HostMatrix A = five_point(60, wind);
    for (std::size_t i = 0; i < 60; ++i)
      A(i, i) = 1e30;
    const Values exact = random_values(A.n_rows());
    expect_solution(solve(A, A * exact), exact, 1e-3);
  }
}

TEST(Pitfall, UnitsDoNotMatter)
{
  for (const Settings &settings : every_solver())
    for (const double unit : {1e-200, 1e-30, 1e30, 1e200})
    {
      const Solution found = solve(tridiagonal(3).scaled(unit), {unit, 0, unit}, settings);
      expect_solution(found, {1, 1, 1});
      EXPECT_EQ(found.report.steps, solve(tridiagonal(3), {1, 0, 1}, settings).report.steps) << found.report;
    }
}

TEST(Pitfall, CgNamesAnIndefiniteOperator)
{
  const HostMatrix A = from_dense({{1, 0}, {0, -1}});
  EXPECT_THAT(solve(A, {1, 1}, naming(SolverKind::cg, P::none)).report.failure,
              HasSubstr("matrix is indefinite"));
  EXPECT_THAT(solve(A, {1, 1}, naming(SolverKind::cg, P::jacobi)).report.failure,
              HasSubstr("preconditioner is not"));
  expect_solution(solve(A, {1, 1}), {1, -1});
}

TEST(Pitfall, FailureCannotBeOverlooked)
{
  for (Settings settings : every_solver())
  {
    const SolveReport spoilt = solve(tridiagonal(3), {1, not_a_number, 1}, settings).report;
    EXPECT_THAT(spoilt.failure, HasSubstr("right-hand side is not finite"));
    EXPECT_EQ(spoilt.steps, 0);
    if (settings.solver == SolverKind::direct)
      continue;
    settings.max_steps = 3;
    const SolveReport cut_short = solve(tridiagonal(100), Values(100, 1), settings).report;
    EXPECT_THAT(cut_short.failure, HasSubstr("step limit"));
    EXPECT_EQ(cut_short.steps, 3);
  }
}

TEST(Pitfall, ANaNInTheStartVectorDoesNotSurvive)
{
  expect_solution(solve(tridiagonal(3), {1, 0, 1}, {}, {1, not_a_number, 1}), {1, 1, 1});
}

TEST(Pitfall, ASingularSystemIsSolvedOnlyIfItIsConsistent)
{
  const HostMatrix A = from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  for (const P preconditioner : {P::automatic, P::amg})
  {
    const Settings settings = naming(SolverKind::automatic, preconditioner);
    const Solution found = solve(A, {1, 0, -1}, settings);
    expect_solution(found, {found.x[1] + 1, found.x[1], found.x[1] - 1});
    EXPECT_FALSE(solve(A, {1, 0, 0}, settings).report.converged);
  }
  for (const Settings &settings : every_solver())
    EXPECT_FALSE(solve(A, {1, 0, 0}, settings).report.converged);
}

TEST(Pitfall, ADeclaredNullSpaceIsKeptOutOfTheSolutionAndDroppedFromB)
{
  HostMatrix A = five_point(60);
  const std::size_t n = A.n_rows();
  const Values row_sums = A * Values(n, 1);
  for (std::size_t i = 0; i < n; ++i)
    A(i, i) -= row_sums[i];
  Values exact = random_values(n);
  const double mean = std::accumulate(exact.begin(), exact.end(), 0.0) / static_cast<double>(n);
  for (double &value : exact)
    value -= mean;
  Values b = A * exact;
  for (double &value : b)
    value += 0.01;

  for (const bool renumber : {false, true})
  {
    Settings settings;
    settings.null_space = {to_device(Values(n, 2))};
    settings.renumber = renumber;
    const Solution found = solve(A, b, settings, Values(n, 5));
    expect_solution(found, exact, 1e-5);
    EXPECT_NEAR(found.report.dropped_part, 0.01 * 60 / norm(b), 1e-12);
  }
}

TEST(Pitfall, IdentityRowsAreNotTakenForSymmetric)
{
  HostMatrix A = tridiagonal(5);
  A(0, 0) = A(4, 4) = 1;
  A(0, 1) = A(4, 3) = 0;
  for (const Settings &settings : {Settings{}, naming(SolverKind::gmres)})
  {
    const Solution found = solve(A, {1, 0, 0, 0, 2}, settings);
    expect_solution(found, {1, 1.25, 1.5, 1.75, 2});
    EXPECT_FALSE(found.report.matrix.symmetric);
    EXPECT_EQ(found.report.matrix.decoupled_rows, 2);
  }
}

TEST(Pitfall, AnAbsentDiagonalIsCopedWithOrNamed)
{
  const HostMatrix A = from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}});
  for (const SolverKind solver : {SolverKind::automatic, SolverKind::gmres, SolverKind::minres})
    for (const P preconditioner : {P::automatic, P::none})
      expect_solution(solve(A, {3, 3, 2}, naming(solver, preconditioner)), {1, 1, 1});
  for (const P preconditioner : all_preconditioners)
    if (const Solution found = solve(A, {3, 3, 2}, naming(SolverKind::automatic, preconditioner));
        found.report.converged)
      expect_solution(found, {1, 1, 1});
    else
      EXPECT_THAT(found.report.failure, HasSubstr("row 2")) << found.report;
}

TEST(Pitfall, EveryPreconditionerSurvivesTheMatrixThatBreaksIncompleteCholesky)
{
  const HostMatrix A = from_dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
  for (const P preconditioner : all_preconditioners)
    expect_solution(solve(A, {3, -1, -1, 3}, naming(SolverKind::automatic, preconditioner)), {1, 1, 1, 1});
  expect_solution(solve(A, {3, -1, -1, 3}, naming(SolverKind::cg, P::ic)), {1, 1, 1, 1});
}
} // namespace
} // namespace fela::test
