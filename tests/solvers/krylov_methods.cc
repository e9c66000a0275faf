#include "solvers/methods.h"
#include "support/data.h"

#include <fela/preconditioners/jacobi.h>

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;

/// The system of deal.II's solver tests, whose step counts and last values are published with them.
class AsInDealII : public testing::Test
{
protected:
  AsInDealII() { std::iota(rhs.begin(), rhs.end(), 0); }

  template <typename Solver, typename Preconditioner = PreconditionIdentity>
  void expect(double tolerance, unsigned steps, double value, const Preconditioner &preconditioner = {})
  {
    SolverControl control(1000, tolerance);
    Vector x(81);
    Solver(control).solve(A, x, to_device(rhs), preconditioner);
    EXPECT_EQ(control.last_step(), steps);
    EXPECT_NEAR(control.last_value(), value, 0.05 * value);
    EXPECT_NEAR(x.l2_norm(), 1678.76402411, 1e-8 + 10 * tolerance);
  }

  const CUDAWrappers::SparseMatrix<double> A = five_point(9).on_device();
  Values rhs = Values(81);
};

TEST_F(AsInDealII, MinRes)
{
  expect<SolverMinRes<>>(1e-10, 31, 8.711e-12);
}
TEST_F(AsInDealII, GMRES)
{
  expect<SolverGMRES<>>(1e-10, 32, 4.51e-11);
}
TEST_F(AsInDealII, FGMRES)
{
  expect<SolverFGMRES<>>(1e-10, 31, 3.32e-11);
}
TEST_F(AsInDealII, Bicgstab)
{
  expect<SolverBicgstab<>>(1e-10, 23, 1.396e-11);
}
TEST_F(AsInDealII, Richardson)
{
  expect<SolverRichardson<>>(1e-2, 207, 9.826e-3, PreconditionJacobi(A));
}

/// A nonsymmetric system whose rows differ in scale, so that preconditioning changes the residual's norm.
class UnevenSystem : public testing::Test
{
protected:
  static HostMatrix make_matrix()
  {
    HostMatrix uneven = five_point(10, 0.5);
    for (std::size_t i = 0; i < 100; ++i)
      uneven(i, i) += static_cast<double>(i % 7);
    return uneven;
  }

  double residual(bool preconditioned) const
  {
    Vector r(100), z(100);
    const double plain = A.residual(r, x, b);
    jacobi.vmult(z, r);
    return preconditioned ? z.l2_norm() : plain;
  }

  const CUDAWrappers::SparseMatrix<double> A = make_matrix().on_device();
  const PreconditionJacobi<> jacobi{A};
  const Vector b = to_device(random_values(100));
  Vector x = Vector(100);
  SolverControl control{200, 1e-7};
  unsigned n_applications = 0;
  const Opaque<> counted{[this](Vector &dst, const Vector &src) {
    ++n_applications;
    jacobi.vmult(dst, src);
  }};
};

TEST_F(UnevenSystem, GmresStopsOnTheResidualThatItsSettingsName)
{
  for (const bool right : {false, true})
    for (const bool by_default : {false, true})
    {
      SolverGMRES<> solver(control, {7, right, by_default});
      solver.solve(A, x = 0, b, jacobi);
      EXPECT_NEAR(control.last_value(), residual(right != by_default), 1e-13);
      solver.solve(A, x = 0, b, hidden(jacobi, true));
      EXPECT_NEAR(control.last_value(), residual(right != by_default), 1e-13);
    }
}

TEST_F(UnevenSystem, RichardsonStopsOnTheResidualThatItsSettingsName)
{
  for (const bool preconditioned : {false, true})
  {
    SolverRichardson<>(control, {0.9, preconditioned}).solve(A, x = 0, b, jacobi);
    EXPECT_NEAR(control.last_value(), residual(preconditioned), 1e-13);
  }
}

TEST_F(UnevenSystem, RichardsonIsDamped)
{
  IterationNumberControl one_step(1);
  SolverRichardson<>(one_step, {0.25}).solve(A, x, b, PreconditionIdentity());
  EXPECT_EQ(to_host(x *= 4), to_host(b));
}

TEST_F(UnevenSystem, DivergenceEndsBeforeTheIterateOverflows)
{
  control.set_max_steps(100000);
  EXPECT_EQ(verdict_of([&] { SolverRichardson<>(control, {10}).solve(A, x, b, jacobi); }), Verdict::diverged);
  EXPECT_TRUE(std::isfinite(x.l2_norm()));
}

TEST_F(UnevenSystem, FgmresPreconditionsOnceAStep)
{
  SolverFGMRES<>(control, {6}).solve(A, x, b, counted);
  EXPECT_GT(control.last_step(), 10);
  EXPECT_EQ(n_applications, control.last_step());
}

TEST_F(UnevenSystem, BicgstabSkipsASecondHalfThatItDoesNotNeed)
{
  unsigned n_early_ends = 0;
  for (int digits = 1; digits < 12; ++digits)
  {
    control.set_tolerance(std::pow(10.0, -digits));
    n_applications = 0;
    SolverBicgstab<>(control, {false}).solve(A, x = 0, b, counted);
    EXPECT_NEAR(control.last_value(), residual(false), 1e-13);
    EXPECT_EQ((n_applications + 1) / 2, control.last_step());
    n_early_ends += n_applications % 2;
  }
  EXPECT_GT(n_early_ends, 0);
}

TEST_F(UnevenSystem, FgmresTakesAnInnerSolveAsPreconditioner)
{
  const Opaque<> inner{[&](Vector &dst, const Vector &src) {
    ReductionControl rough(100, 0, 0.05);
    SolverBicgstab<>(rough).solve(A, dst = 0, src, jacobi);
  }};
  SolverFGMRES<>(control).solve(A, x, b, inner);
  EXPECT_LE(control.last_step(), 6);
  EXPECT_LE(residual(false), 1.01e-7);
}

TEST_F(UnevenSystem, SettingsThatMakeNoSenseAreRefused)
{
  EXPECT_THROW(SolverGMRES<>(control, {2}).solve(A, x, b, jacobi), InvalidInput);
  EXPECT_THROW(SolverGMRES<>(control, {1000000}).solve(A, x, b, jacobi), InvalidInput);
  EXPECT_THROW(SolverFGMRES<>(control, {1}).solve(A, x, b, jacobi), InvalidInput);
  EXPECT_THROW(SolverRichardson<>(control, {0}).solve(A, x, b, jacobi), InvalidInput);
}

TEST(KrylovOnRealMatrices, GiveTheListedNorms)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const auto expect_norm = [](const char *name, double expected, const auto &solve) {
    const auto A = read_matrix(data_path("matrices") / name);
    Vector b(A.m()), x(A.m());
    ReductionControl control(5000, 0, 1e-10);
    solve(control, A, x, b = 1, PreconditionJacobi(A));
    EXPECT_NEAR(x.l2_norm(), expected, 1e-6 * expected) << name;
  };
  expect_norm("sherman5.mtx", 9.39259862e+02,
              [](auto &control, auto &&...task) { SolverBicgstab<>(control).solve(task...); });
  expect_norm("sherman5.mtx", 9.39259862e+02,
              [](auto &control, auto &&...task) { SolverGMRES<>(control, {150}).solve(task...); });
  expect_norm("1138_bus.mtx", 9.57384313e+03,
              [](auto &control, auto &&...task) { SolverMinRes<>(control).solve(task...); });
}

TEST(KrylovOnRealMatrices, AnUpdatedResidualCanFallFarBelowTheRecomputedOne)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const auto A = read_matrix(data_path("matrices/1138_bus.mtx"));
  const Vector b = to_device(Values(A.m(), 1));
  Vector x(A.m());
  SolverControl control(10000, 1e-12 * b.l2_norm());
  SolverMinRes<>(control).solve(A, x, b, PreconditionIdentity());
  EXPECT_GT(residual_norm(A, x, b), 100 * control.tolerance());
}

TEST(GMRES, SeesPastPenaltyRowsWithJacobiFromTheLeft)
{
  HostMatrix matrix = tridiagonal(5);
  matrix(0, 0) = matrix(4, 4) = 1e30;
  const auto A = matrix.on_device();
  ReductionControl control(10, 0, 1e-12);
  Vector x(5);
  SolverGMRES<>(control).solve(A, x, to_device({1e30, 0, 0, 0, 2e30}), PreconditionJacobi(A));
  EXPECT_LT(distance(x, {1, 1.25, 1.5, 1.75, 2}), 1e-11);
}

TEST(GMRES, KeepsItsBasisOrthogonalWhenProductsCancel)
{
  // Without round-off, 60 distinct eigenvalues take 60 steps. The largest make the first products cancel.
  HostMatrix matrix{60};
  for (std::size_t i = 0; i < 60; ++i)
  {
    matrix.add(i, i < 57 ? std::pow(1.15, i) : 1e9 * static_cast<double>(i));
    matrix.end_row();
  }
  const auto A = matrix.on_device();
  const Values b(60, 1);
  for (const bool replayed : {false, true})
  {
    SolverControl control(60, 1e-6);
    Vector x(60);
    SolverGMRES<>(control, {100}).solve(hidden(A, replayed), x, to_device(b), PreconditionIdentity());
    EXPECT_LT(matrix.relative_residual(to_host(x), b), 1e-4);
  }
}

TEST(GMRES, ReachesRoundOffInOneCycleWithANearlyExactPreconditioner)
{
  for (const double coupling : {1e-1, 1e-3, 1e-6})
  {
    HostMatrix matrix = five_point(10, 0.5).scaled(coupling / 4);
    for (std::size_t i = 0; i < 100; ++i)
      matrix(i, i) = 1;
    const Values b = random_values(100);
    ReductionControl control(static_cast<unsigned>(std::ceil(-14 / std::log10(coupling))), 0, 1e-14);
    Vector x(100);
    SolverFGMRES<>(control).solve(matrix.on_device(), x, to_device(b), hidden(PreconditionIdentity(), true));
    EXPECT_LT(matrix.relative_residual(to_host(x), b), 2e-14);
  }
}

TEST(GMRES, DoesNotTakeAPreconditionerOfZerosForConvergence)
{
  SolverControl control;
  Vector x(3);
  const Opaque<> zeros{[](Vector &dst, const Vector &) { dst = 0; }};
  EXPECT_EQ(verdict_of([&] {
              SolverGMRES<>(control).solve(tridiagonal(3).on_device(), x, to_device({1, 2, 3}), zeros);
            }),
            Verdict::breakdown);
}

TEST(Bicgstab, BreaksDownOnARotationWhichGmresSolves)
{
  const auto A = from_dense({{0, 1}, {-1, 0}}).on_device();
  const Vector b = to_device({1, 2});
  SolverControl control;
  Vector x(2);
  EXPECT_EQ(verdict_of([&] { SolverBicgstab<>(control).solve(A, x, b, PreconditionIdentity()); }),
            Verdict::breakdown);
  EXPECT_TRUE(x.all_zero());
  SolverGMRES<>(control).solve(A, x, b, PreconditionIdentity());
  EXPECT_LT(distance(x, {-2, 1}), 1e-14);
}

TEST(MinRes, SolvesAnIndefiniteSystemWithAFallingResidual)
{
  HostMatrix matrix = five_point(10);
  for (std::size_t i = 0; i < 100; ++i)
    matrix(i, i) = 2.5;
  const Values b = random_values(100);
  SolverControl control(300, 1e-11);
  control.enable_history_data();
  Vector x(100);
  SolverMinRes<>(control).solve(matrix.on_device(), x, to_device(b), PreconditionIdentity());
  EXPECT_LT(distance(x, solve_dense(matrix.dense(), b)), 1e-8);
  EXPECT_TRUE(std::ranges::is_sorted(control.get_history_data(), std::greater()));
}

TEST(MinRes, NoticesAnIndefinitePreconditionerAfterTheStart)
{
  const auto P = from_dense({{1, 0, 0}, {0, -1, 0}, {0, 0, 1}}).on_device();
  SolverControl control;
  Vector x(3);
  EXPECT_EQ(verdict_of([&] {
              SolverMinRes<>(control).solve(tridiagonal(3).on_device(), x, to_device({1, 0, 0}), P);
            }),
            Verdict::indefinite_preconditioner);
}
} // namespace
} // namespace fela::test
