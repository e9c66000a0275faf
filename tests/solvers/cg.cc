#include "support/checks.h"
#include "support/data.h"
#include "support/matrices.h"

#include <fela/io/matrix_market.h>
#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_cg.h>

#include <numeric>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;
const PreconditionIdentity identity;

/// deal.II's test: the five-point matrix on 9 × 9 unknowns, with b_i = i.
struct CgOnFivePoints : testing::Test
{
  CgOnFivePoints()
  {
    std::iota(host_b.begin(), host_b.end(), 0);
    b = to_device(host_b);
  }

  void expect_known_answer() const
  {
    EXPECT_EQ(control.last_step(), 31);
    EXPECT_NEAR(control.last_value(), 8.719e-12, 1e-13);
    EXPECT_NEAR(x.l2_norm(), 1678.76402411, 1e-7);
    EXPECT_NEAR(x.to_host()[40], 292.393742137, 1e-8);
  }

  const HostMatrix host = five_point(9);
  const CUDAWrappers::SparseMatrix<double> A = host.on_device();
  Values host_b = Values(81);
  Vector b, x{81};
  SolverControl control{100, 1e-10};
};

/// Hides what an operator is, and counts the calls that reach the host.
template <typename Operator>
struct Opaque
{
  void vmult(Vector &dst, const Vector &src) const
  {
    ++calls;
    inner.vmult(dst, src);
  }
  bool is_replayable() const { return replayable; }

  const Operator &inner;
  bool replayable;
  mutable unsigned calls = 0;
};

TEST_F(CgOnFivePoints, TakesTheStepsOfDealII)
{
  SolverCG(control).solve(A, x, b, identity);
  expect_known_answer();
  EXPECT_NEAR(control.initial_value(), 416.9892085, 1e-7);

  // The diagonal is constant, so that these all take the same steps.
  const PreconditionJacobi jacobi(A);
  SolverCG(control).solve(A, x = 0, b, jacobi);
  expect_known_answer();
  SolverCG(control).solve(A, x = 0, b, Opaque{jacobi, true});
  expect_known_answer();
  SolverFlexibleCG<Vector>(control).solve(A, x = 0, b, Opaque{jacobi, true});
  expect_known_answer();
}

TEST_F(CgOnFivePoints, ReplaysAUsersOperatorOnlyIfItOptsIn)
{
  const Opaque plain{A, false}, replayable{A, true};
  SolverCG(control).solve(plain, x, b, identity);
  expect_known_answer();
  EXPECT_EQ(plain.calls, 31);

  SolverCG(control).solve(replayable, x = 0, b, identity);
  expect_known_answer();
  const char *graphs = std::getenv("FELA_GRAPHS");
  const bool records =
      default_executor().kind() != Executor::Kind::host && (graphs == nullptr || *graphs != '0');
  EXPECT_EQ(replayable.calls, records ? 2 : 31);
}

TEST_F(CgOnFivePoints, ShowsWatchersEachIterate)
{
  SolverCG solver(control);
  unsigned calls = 0;
  solver.connect([&](unsigned step, double value, const Vector &iterate) {
    EXPECT_EQ(step, calls++);
    EXPECT_NEAR(host.relative_residual(to_host(iterate), host_b) * norm(host_b), value, 1e-11);
  });
  solver.solve(A, x, b, identity);
  expect_known_answer();
  EXPECT_EQ(calls, 32);
}

TEST_F(CgOnFivePoints, ObeysAControlOfTheUsersOwn)
{
  struct Impatient : SolverControl
  {
    State check(unsigned step, double value) override
    {
      return step == 4 ? failure : SolverControl::check(step, value);
    }
  } impatient;
  EXPECT_EQ(verdict_of([&] { SolverCG(impatient).solve(A, x, b, identity); }), Verdict::stopped_by_caller);

  const Values after_four_steps = to_host(x);
  IterationNumberControl four_steps(4);
  SolverCG(four_steps).solve(A, x = 0, b, identity);
  EXPECT_EQ(to_host(x), after_four_steps);
}

TEST_F(CgOnFivePoints, ReducesTheResidualOfTheStartVector)
{
  ReductionControl reduction(100, 0, 1e-6);
  SolverCG(reduction).solve(A, x = 1e6, b, identity);
  EXPECT_NEAR(reduction.initial_value(), host.relative_residual(Values(81, 1e6), host_b) * norm(host_b),
              1e-6);
  EXPECT_LE(residual_norm(A, x, b), 1e-6 * reduction.initial_value());
  EXPECT_GT(residual_norm(A, x, b), 1e-8 * reduction.initial_value());
}

TEST_F(CgOnFivePoints, FlexibleCgAcceptsAnInnerSolve)
{
  const struct
  {
    void vmult(Vector &dst, const Vector &src) const
    {
      IterationNumberControl inner(3, 0);
      SolverCG(inner).solve(matrix, dst = 0, src, identity);
    }
    const CUDAWrappers::SparseMatrix<double> &matrix;
  } three_steps{A};
  SolverFlexibleCG<Vector>(control).solve(A, x, b, three_steps);
  EXPECT_LT(control.last_step(), 31);
  EXPECT_LE(distance(x, solve_dense(host.dense(), host_b)), 1e-9);
}

TEST_F(CgOnFivePoints, ReturnsItsMemoryAndNeedsNoMoreWhenWarm)
{
  const auto solve = [&](unsigned max_steps) {
    control.set_max_steps(max_steps);
    return verdict_of([&] { SolverCG(control).solve(A, x = 0, b, PreconditionJacobi(A)); });
  };
  solve(100);
  const auto before = pool_statistics();
  for (int round = 0; round < 10; ++round)
  {
    ASSERT_EQ(solve(100), Verdict::converged);
    ASSERT_EQ(solve(3), Verdict::out_of_steps);
  }
  EXPECT_EQ(pool_statistics().bytes_in_use, before.bytes_in_use);
  if (!memory_debugging())
  {
    EXPECT_EQ(pool_statistics().misses, before.misses);
  }
}

TEST_F(CgOnFivePoints, RefusesMismatchedOperands)
{
  Vector shorter(80);
  SolverCG solver(control);
  FELA_EXPECT_REFUSAL(solver.solve(A, shorter, b, identity), "solution vector has 80 entries");
  FELA_EXPECT_REFUSAL(solver.solve(A, x, shorter, identity), "right-hand side has 80 entries");
  FELA_EXPECT_REFUSAL(solver.solve(A, b, b, identity), "cannot overwrite");
  FELA_EXPECT_REFUSAL(solver.solve(from_dense({{1, 2}}).on_device(), x, b, identity), "not square");
  FELA_EXPECT_REFUSAL(solver.solve(A, x, b, PreconditionJacobi(tridiagonal(3).on_device())),
                      "81 entries where 3");
}

template <typename Number>
using Cg = testing::Test;
TYPED_TEST_SUITE(Cg, Precisions);

TYPED_TEST(Cg, TakesNoStepFromAZeroResidual)
{
  const auto A = tridiagonal(3).on_device<TypeParam>();
  SolverControl control(10, 0);
  for (const double c : {0, 1})
  {
    auto x = to_device<TypeParam>({c, c, c});
    SolverCG<decltype(x)>(control).solve(A, x, to_device<TypeParam>({c, 0, c}), PreconditionJacobi(A));
    EXPECT_EQ(control.last_step(), 0);
    EXPECT_EQ(to_host(x), Values(3, c));
  }
}

TYPED_TEST(Cg, TakesTheSameStepsInAnyUnitsAndForEitherSign)
{
  const double extreme = std::is_same_v<TypeParam, float> ? 1e20 : 1e200;
  for (const double unit : {1.0, 1e-30, 1e30, -1.0, extreme, 1 / extreme})
    for (const bool use_jacobi : {false, true})
    {
      const auto A = tridiagonal(3).scaled(unit).on_device<TypeParam>();
      const auto b = to_device<TypeParam>({unit, 0, unit});
      DeviceVector<TypeParam> x(3);
      SolverControl control(10, 1e-5 * std::abs(unit));
      SolverCG<decltype(x)> solver(control);
      use_jacobi ? solver.solve(A, x, b, PreconditionJacobi(A)) : solver.solve(A, x, b, identity);
      EXPECT_EQ(control.last_step(), 2) << unit;
      EXPECT_LE(distance(x, {1, 1, 1}), 8 * epsilon<TypeParam>) << unit;
    }
}

TYPED_TEST(Cg, RepeatsBitForBitOnTiles)
{
  const HostMatrix host = poisson_3d(24);
  const Values b = random_values(host.n_rows());
  const auto solve = [&] {
    const auto A = host.on_device<TypeParam>();
    DeviceVector<TypeParam> x(A.m());
    ReductionControl control(200, 0, 1e-4);
    SolverCG<decltype(x)>(control).solve(A, x, to_device<TypeParam>(b), PreconditionJacobi(A));
    return to_host(x);
  };
  const Values first = solve();
  EXPECT_LE(host.relative_residual(first, b), 1.1e-4);
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(solve(), first);
}

TEST(CgFailure, NamesItsCauseAndLeavesAFiniteIterate)
{
  const auto expect = [](Verdict cause, unsigned step, const HostMatrix &A, const Values &b, const auto &M) {
    SolverControl control(3, 1e-10);
    Vector x(b.size());
    EXPECT_EQ(verdict_of([&] { SolverCG(control).solve(A.on_device(), x, to_device(b), M); }), cause);
    EXPECT_EQ(control.last_step(), step) << describe(cause);
    EXPECT_TRUE(std::isfinite(x.l2_norm())) << describe(cause);
  };
  expect(Verdict::out_of_steps, 3, tridiagonal(100), Values(100, 1), identity);
  expect(Verdict::not_finite, 0, tridiagonal(2), {1, not_a_number}, identity);
  expect(Verdict::not_finite, 0, from_dense({{1, not_a_number}, {0, 1}}), {1, 1}, identity);
  expect(Verdict::indefinite_preconditioner, 0, tridiagonal(2), {1, -1},
         from_dense({{0, 1}, {1, 0}}).on_device());
  expect(Verdict::indefinite_matrix, 0, from_dense({{1, 0}, {0, -1}}), {1, 1}, identity);
  expect(Verdict::indefinite_matrix, 1, from_dense({{2, 0}, {0, -1}}), {1, 1}, identity);
}

TEST(CgOnRealMatrices, GivesTheListedNorms)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  for (const auto &[name, expected] : {std::pair{"s1rmq4m1", 1.11575943e+02},
                                       {"bcsstk13", 5.75518027e-03},
                                       {"nos3", 9.54610969e+02},
                                       {"ani4", 3.14501068e+04},
                                       {"1138_bus", 9.57384313e+03}})
  {
    const auto A = MatrixMarket::read_matrix(data_path("matrices") / (std::string(name) + ".mtx"));
    Vector x(A.m());
    ReductionControl control(10'000, 0, 1e-9);
    SolverCG(control).solve(A, x, to_device(Values(A.m(), 1)), PreconditionJacobi(A));
    EXPECT_NEAR(x.l2_norm() / expected, 1, 1e-7) << name;
  }
}
} // namespace
} // namespace fela::test
