#include "solvers/methods.h"

#include <fela/preconditioners/jacobi.h>

#include <gmock/gmock.h>

#include <cmath>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;

/// A system with its right-hand side, and x = 0.
template <typename Number = double>
struct System
{
  System(const HostMatrix &matrix, const Values &rhs)
      : A(matrix.on_device<Number>()), b(to_device<Number>(rhs)), x(b.size())
  {}

  bool x_is_finite() const { return std::isfinite(x.linfty_norm()); }

  CUDAWrappers::SparseMatrix<Number> A;
  DeviceVector<Number> b, x;
};

class EveryMethod : public testing::TestWithParam<Method>
{
protected:
  /// With Jacobi's preconditioner, which every method here converges with.
  template <typename Number>
  Verdict solve(System<Number> &system, SolverControl &control,
                const Method::Watcher<DeviceVector<Number>> &watcher = {}) const
  {
    return verdict_of(
        [&] { method.solve(control, system.A, system.x, system.b, PreconditionJacobi(system.A), watcher); });
  }

  template <typename Number, typename Preconditioner>
  Verdict solve_with(System<Number> &system, SolverControl &control,
                     const Preconditioner &preconditioner) const
  {
    return verdict_of([&] { method.solve(control, system.A, system.x, system.b, preconditioner); });
  }

  /// Nonsymmetric where the method allows it, and with a diagonal that varies.
  HostMatrix typical_matrix(std::size_t side) const
  {
    HostMatrix A = five_point(side, method.needs_symmetry() ? 0 : 0.4);
    for (std::size_t i = 0; i < A.n_rows(); ++i)
      A(i, i) += 0.25 * static_cast<double>(i % 3);
    return A;
  }

  template <typename Number>
  void expect_units_not_to_matter(double reduction)
  {
    std::vector<unsigned> steps;
    for (const double unit : {1.0, 0x1p-100, 0x1p100})
      for (const bool is_preconditioned : {true, method.kind == Method::richardson})
      {
        System<Number> system(tridiagonal(3).scaled(unit), {unit, 0, unit});
        ReductionControl control(100, 0, reduction);
        EXPECT_EQ(is_preconditioned ? solve(system, control)
                                    : solve_with(system, control, PreconditionIdentity()),
                  Verdict::converged)
            << unit;
        EXPECT_LT(distance(system.x, {1, 1, 1}), 10 * reduction) << unit;
        steps.push_back(control.last_step());
      }
    EXPECT_THAT(steps, testing::Each(steps[0]));
  }

  const Method &method = GetParam();
};

TEST_P(EveryMethod, AgreesWithEliminationHoweverTheOperatorsAreGiven)
{
  const HostMatrix matrix = typical_matrix(12);
  const Values b = random_values(144), start = random_values(144, 2),
               expected = solve_dense(matrix.dense(), b);
  System system(matrix, b);
  const PreconditionJacobi jacobi(system.A);
  const auto steps_with = [&](const auto &A, const auto &preconditioner) {
    SolverControl control(1000, 1e-11);
    Vector x = to_device(start);
    method.solve(control, A, x, system.b, preconditioner);
    EXPECT_LT(distance(x, expected), 1e-9);
    return control.last_step();
  };
  const unsigned steps = steps_with(system.A, jacobi);
  EXPECT_NEAR(steps_with(system.A, hidden(jacobi, true)), steps, 1);
  EXPECT_NEAR(steps_with(hidden(system.A), hidden(jacobi)), steps, 1);
  EXPECT_NEAR(steps_with(hidden(system.A, true), jacobi), steps, 1);
}

TEST_P(EveryMethod, SolvesInSinglePrecision)
{
  const HostMatrix matrix = typical_matrix(12);
  const Values b = random_values(144);
  System<float> system(matrix, b);
  ReductionControl control(1000, 0, 1e-5);
  EXPECT_EQ(solve(system, control), Verdict::converged);
  EXPECT_LT(matrix.relative_residual(to_host(system.x), b), 3e-5);
}

TEST_P(EveryMethod, RepeatsBitForBitOnASystemOfManyBlocks)
{
  const HostMatrix matrix = typical_matrix(201);
  const Values b = random_values(matrix.n_rows());
  System system(matrix, b);
  IterationNumberControl control(33, 0);
  solve(system, control);
  const Values first = to_host(system.x);
  EXPECT_LT(matrix.relative_residual(first, b), method.kind == Method::richardson ? 0.1 : 1e-3);
  system.x = 0;
  solve(system, control);
  EXPECT_EQ(distance(system.x, first), 0);
}

TEST_P(EveryMethod, IsNotMovedByStepsThatWereQueuedPastItsEnd)
{
  const HostMatrix matrix = typical_matrix(14);
  const Values b = random_values(matrix.n_rows());
  for (unsigned steps = 1; steps < 36; steps += 2)
  {
    System watched(matrix, b), unwatched(matrix, b);
    IterationNumberControl control(steps, 0);
    solve<double>(watched, control, [](unsigned, double, const Vector &) { return SolverControl::success; });
    solve(unwatched, control);
    EXPECT_EQ(control.last_step(), steps);
    EXPECT_LT(distance(unwatched.x, to_host(watched.x)), 1e-13) << steps;
  }
}

TEST_P(EveryMethod, ShowsAWatcherEachIterateWithItsValue)
{
  // With a constant diagonal, each method's value is a fixed multiple of the residual's norm.
  const HostMatrix matrix = five_point(14);
  const Values b = random_values(196);
  System system(matrix, b);
  ReductionControl control(2000, 0, 1e-9);
  unsigned n_calls = 0;
  const auto watcher = [&](unsigned step, double value, const Vector &x) {
    EXPECT_EQ(step, n_calls++);
    EXPECT_NEAR(value / control.initial_value(), matrix.relative_residual(to_host(x), b), 1e-12);
    return SolverControl::success;
  };
  const PreconditionJacobi jacobi(system.A);
  method.solve(control, system.A, system.x, system.b, hidden(jacobi, true), watcher);
  EXPECT_EQ(n_calls, control.last_step() + 1);
  EXPECT_LT(matrix.relative_residual(to_host(system.x), b), 1.01e-9);
}

TEST_P(EveryMethod, StopsWhereAWatcherSays)
{
  System watched(typical_matrix(9), random_values(81)), limited(typical_matrix(9), random_values(81));
  SolverControl control(100, 0), five_steps(5, 0);
  const auto watcher = [](unsigned step, double, const Vector &) {
    return step == 5 ? SolverControl::failure : SolverControl::success;
  };
  EXPECT_EQ(solve(watched, control, Method::Watcher<DeviceVector<double>>(watcher)),
            Verdict::stopped_by_caller);
  EXPECT_EQ(solve(limited, five_steps), Verdict::out_of_steps);
  EXPECT_EQ(control.last_value(), five_steps.last_value());
  EXPECT_LT(distance(watched.x, to_host(limited.x)), 1e-14);
}

TEST_P(EveryMethod, TakesNoStepFromTheSolution)
{
  for (const double entry : {0.0, 1.0})
  {
    System system(tridiagonal(3), {entry, 0, entry});
    system.x = entry;
    SolverControl control(10, 0);
    EXPECT_EQ(solve(system, control), Verdict::converged);
    EXPECT_EQ(control.last_step(), 0);
    EXPECT_EQ(to_host(system.x), Values(3, entry));
  }
}

TEST_P(EveryMethod, EndsAfterOneStepWithAnExactPreconditioner)
{
  System system(from_dense({{2, 0, 0}, {0, 3, 0}, {0, 0, 7}}), {2, 6, 21});
  SolverControl control(10, 1e-13);
  EXPECT_EQ(solve(system, control), Verdict::converged);
  EXPECT_EQ(control.last_step(), 1);
  EXPECT_LT(distance(system.x, {1, 2, 3}), 1e-14);
}

TEST_P(EveryMethod, SolvesAnEmptySystem)
{
  System system(HostMatrix{}, {});
  SolverControl control;
  EXPECT_EQ(solve_with(system, control, PreconditionIdentity()), Verdict::converged);
}

TEST_P(EveryMethod, DoesNotDependOnUnits)
{
  expect_units_not_to_matter<double>(1e-10);
  expect_units_not_to_matter<float>(1e-5);
}

TEST_P(EveryMethod, SolvesForARightHandSideWhoseSquareOverflows)
{
  System system(tridiagonal(3), {1e200, 0, 1e200});
  ReductionControl control(100, 0, 1e-10);
  EXPECT_EQ(solve(system, control), Verdict::converged);
  EXPECT_LT(distance(system.x, Values(3, 1e200)), 1e191);
}

TEST_P(EveryMethod, NamesAnIndefinitePreconditionerOrCopesWithIt)
{
  if (method.kind == Method::richardson)
    GTEST_SKIP() << "the iteration diverges";
  System system(tridiagonal(2), {1, -1});
  SolverControl control;
  EXPECT_EQ(solve_with(system, control, from_dense({{0, 1}, {1, 0}}).on_device()),
            method.needs_symmetry() ? Verdict::indefinite_preconditioner : Verdict::converged);
  EXPECT_LT(distance(system.x, method.needs_symmetry() ? Values{0, 0} : Values{1. / 3, -1. / 3}), 1e-14);
}

TEST_P(EveryMethod, ThrowsWhenTheStepsRunOut)
{
  System system(tridiagonal(100), Values(100, 1));
  SolverControl control(3, 1e-10);
  EXPECT_EQ(solve(system, control), Verdict::out_of_steps);
  EXPECT_EQ(control.last_step(), 3);
  EXPECT_TRUE(system.x_is_finite());
  EXPECT_FALSE(system.x.all_zero());
}

TEST_P(EveryMethod, StopsAtOnceOnANanInTheRightHandSide)
{
  System system(tridiagonal(3), {1, not_a_number, 1});
  SolverControl control;
  EXPECT_EQ(solve(system, control), Verdict::not_finite);
  EXPECT_EQ(control.last_step(), 0);
  EXPECT_TRUE(system.x.all_zero());
}

TEST_P(EveryMethod, KeepsAFiniteIterateWhenAnOperatorTurnsToNan)
{
  System system(typical_matrix(9), random_values(81));
  const PreconditionJacobi jacobi(system.A);
  for (const bool is_matrix : {false, true})
    for (int good_calls = 0; good_calls < 5; ++good_calls)
    {
      int n_calls = 0;
      const Opaque<> failing{[&](Vector &dst, const Vector &src) {
        is_matrix ? system.A.vmult(dst, src) : jacobi.vmult(dst, src);
        if (n_calls++ >= good_calls)
          dst = not_a_number;
      }};
      SolverControl control;
      system.x = 0;
      EXPECT_EQ(verdict_of([&] {
                  method.solve(control, is_matrix ? failing : hidden(system.A), system.x, system.b,
                               is_matrix ? hidden(jacobi) : failing);
                }),
                Verdict::not_finite);
      EXPECT_LE(control.last_step(), good_calls + 1);
      EXPECT_TRUE(system.x_is_finite()) << good_calls;
    }
}

TEST_P(EveryMethod, IgnoresWhatThePoolsMemoryHeld)
{
  System system(typical_matrix(8), random_values(64));
  SolverControl control(1000, 1e-10);
  solve(system, control);
  const Values expected = to_host(system.x);
  {
    std::vector<Vector> stale(12, system.b);
    stale.emplace_back(29 * 64);
    stale.emplace_back(30 * 64);
    for (Vector &v : stale)
      v = not_a_number;
  }
  system.x = 0;
  solve(system, control);
  EXPECT_EQ(distance(system.x, expected), 0);
}

TEST_P(EveryMethod, SolvesASingularSystemOnlyIfItIsConsistent)
{
  const HostMatrix neumann = from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  System consistent(neumann, {1, 0, -1}), inconsistent(neumann, {1, 0, 0});
  SolverControl control(200, 1e-10);
  ASSERT_EQ(solve(consistent, control), Verdict::converged);
  consistent.x.add(-consistent.x.mean_value());
  EXPECT_LT(distance(consistent.x, {1, 0, -1}), 1e-9);

  EXPECT_NE(solve(inconsistent, control), Verdict::converged);
  EXPECT_TRUE(inconsistent.x_is_finite());
}

TEST_P(EveryMethod, SolvesWithDirichletRowsKeptAsUnitRows)
{
  if (method.needs_symmetry())
    GTEST_SKIP() << "the matrix is not symmetric";
  HostMatrix matrix = tridiagonal(5);
  matrix(0, 0) = matrix(4, 4) = 1;
  matrix(0, 1) = matrix(4, 3) = 0;
  System system(matrix, {1, 0, 0, 0, 2});
  SolverControl control(200, 1e-12);
  EXPECT_EQ(solve(system, control), Verdict::converged);
  EXPECT_LT(distance(system.x, {1, 1.25, 1.5, 1.75, 2}), 1e-11);
}

TEST_P(EveryMethod, SolvesASaddlePointWithoutADiagonalEntry)
{
  if (!method.handles_indefinite_matrices())
    GTEST_SKIP() << "the matrix is indefinite";
  System system(from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), {3, 3, 2});
  SolverControl control(10, 1e-12);
  EXPECT_EQ(solve_with(system, control, PreconditionIdentity()), Verdict::converged);
  EXPECT_LT(distance(system.x, {1, 1, 1}), 1e-12);
}

TEST_P(EveryMethod, SolvesTheMatrixThatBreaksIncompleteCholesky)
{
  System system(from_dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}}), {3, -1, -1, 3});
  SolverControl control(1000, 1e-12);
  EXPECT_EQ(solve(system, control), Verdict::converged);
  EXPECT_LT(distance(system.x, Values(4, 1)), 1e-11);
}

TEST_P(EveryMethod, ReturnsItsMemoryAlsoWhenItFails)
{
  System system(typical_matrix(9), random_values(81));
  const std::size_t before = pool_statistics().bytes_in_use;
  for (const unsigned max_steps : {1000, 3})
  {
    SolverControl control(max_steps, 1e-10);
    system.x = 0;
    EXPECT_EQ(solve(system, control), max_steps == 3 ? Verdict::out_of_steps : Verdict::converged);
    EXPECT_EQ(pool_statistics().bytes_in_use, before);
  }
}

TEST_P(EveryMethod, RefusesOperandsThatDoNotFit)
{
  System system(tridiagonal(4), Values(4, 1));
  SolverControl control;
  Vector short_x(3);
  EXPECT_THROW(method.solve(control, system.A, short_x, system.b, PreconditionIdentity()), InvalidInput);
  EXPECT_THROW(solve_with(system, control, PreconditionJacobi(tridiagonal(3).on_device())), InvalidInput);
  EXPECT_THROW(solve_with(system, control, Opaque<>{[](Vector &dst, const Vector &) { dst.reinit(2); }}),
               InvalidInput);
}

INSTANTIATE_TEST_SUITE_P(, EveryMethod, testing::ValuesIn(all_methods), testing::PrintToStringParamName());
} // namespace
} // namespace fela::test
