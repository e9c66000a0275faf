#include "solvers/methods.h"
#include "support/data.h"

#include <fela/preconditioners/chebyshev.h>
#include <fela/solvers/eigenvalue_estimate.h>

#include <cmath>
#include <numbers>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;
using Matrix = CUDAWrappers::SparseMatrix<double>;
using Settings = PreconditionChebyshev<>::AdditionalData;
constexpr double pi = std::numbers::pi;

HostMatrix diagonal_matrix(const Values &entries)
{
  HostMatrix A{entries.size()};
  for (std::size_t i = 0; i < entries.size(); ++i)
  {
    A.add(i, entries[i]);
    A.end_row();
  }
  return A;
}

/// What the iteration multiplies an eigenvector's error by, from the polynomials' closed forms on [0.2, 2].
double damping(double eigenvalue, unsigned degree, Settings::PolynomialType type)
{
  if (type == Settings::PolynomialType::fourth_kind)
  {
    const double angle = std::acos(1 - eigenvalue);
    return std::sin((degree + 0.5) * angle) / std::sin(angle / 2) / (2 * degree + 1);
  }
  return std::cos(degree * std::acos((1.1 - eigenvalue) / 0.9)) / std::cosh(degree * std::acosh(1.1 / 0.9));
}

template <typename MatrixType, typename Inner>
void expect_closed_form(const MatrixType &A, const Inner &inner)
{
  constexpr double frequency = 11 * pi / 21;
  const double eigenvalue = 1 - std::cos(frequency); // of T20 after Jacobi
  Values mode(20);
  for (std::size_t i = 0; i < 20; ++i)
    mode[i] = std::sin(frequency * (i + 1.0));
  const Vector solution = to_device(mode), b = to_device(tridiagonal(20) * mode);

  for (const auto type : {Settings::PolynomialType::first_kind, Settings::PolynomialType::fourth_kind})
    for (unsigned degree = 1; degree <= 5; ++degree)
    {
      PreconditionChebyshev<MatrixType, Vector, Inner> chebyshev;
      typename decltype(chebyshev)::AdditionalData data(degree, 10, 0, 0, 2);
      data.polynomial_type = type;
      data.preconditioner = std::make_shared<Inner>(inner);
      chebyshev.initialize(A, data);

      const double factor = damping(eigenvalue, degree, type);
      Vector x(20), expected(20);
      chebyshev.vmult(x = not_a_number, b);
      expected.equ(1 - factor, solution);
      EXPECT_LT(distance(x, to_host(expected)), 1e-14) << degree;
      chebyshev.step(x, b);
      expected.equ(1 - factor * factor, solution);
      EXPECT_LT(distance(x, to_host(expected)), 1e-14) << degree;
    }
}

TEST(Chebyshev, DampsAnEigenvectorAsItsPolynomialSays)
{
  const Matrix A = tridiagonal(20).on_device();
  const PreconditionJacobi jacobi(A);
  expect_closed_form(A, jacobi);
  expect_closed_form(A, hidden(jacobi));
  expect_closed_form(hidden(A), jacobi);
  expect_closed_form(hidden(A), hidden(jacobi));
}

template <typename Number>
unsigned steps_of_cg(unsigned degree)
{
  const HostMatrix matrix = five_point(40);
  const auto A = matrix.on_device<Number>();
  const Values b = random_values(A.m());
  PreconditionChebyshev<CUDAWrappers::SparseMatrix<Number>> chebyshev;
  chebyshev.initialize(A, {degree, 50});
  EXPECT_TRUE(is_replayable(chebyshev));
  ReductionControl control(200, 0, 1e-4);
  DeviceVector<Number> x(A.m());
  SolverCG<DeviceVector<Number>>(control).solve(A, x, to_device<Number>(b), chebyshev);
  EXPECT_LT(matrix.relative_residual(to_host(x), b), 1.1e-4);
  return control.last_step();
}

TEST(Chebyshev, CutsTheStepsOfCg)
{
  EXPECT_LT(3 * steps_of_cg<double>(5), steps_of_cg<double>(1));
  EXPECT_NEAR(steps_of_cg<float>(5), steps_of_cg<double>(5), 1);
}

TEST(Chebyshev, SolvesToAToleranceWithAnAutomaticDegree)
{
  const HostMatrix matrix = five_point(9);
  const Matrix A = matrix.on_device();
  const Values b = random_values(81);
  PreconditionChebyshev chebyshev;
  chebyshev.initialize(A, {Settings::automatic_degree, 1e-6, 81});
  Vector x(81);
  chebyshev.vmult(x, to_device(b));
  EXPECT_THAT(matrix.relative_residual(to_host(x), b), testing::AllOf(testing::Lt(1e-6), testing::Gt(1e-8)));
}

TEST(Chebyshev, StaysSymmetricAndPositiveOnStiffnessMatrices)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  for (const char *name : {"bcsstk13.mtx", "s1rmq4m1.mtx"})
  {
    const Matrix A = read_matrix(data_path("matrices") / name);
    const PreconditionJacobi jacobi(A);
    Vector top = to_device(random_values(A.m())), product(A.m()), Mu(A.m()), Mv(A.m());
    double growth = 0;
    for (int power = 0; power < 200; ++power)
    {
      A.vmult(product, top);
      jacobi.vmult(top, product);
      top /= growth = top.l2_norm();
    }

    PreconditionChebyshev chebyshev;
    chebyshev.initialize(A, {4, 20, 1});
    EXPECT_THAT(chebyshev.estimate_eigenvalues(top).max_eigenvalue_estimate / growth,
                testing::DoubleNear(1.17, 0.05))
        << name;

    // A bound that is too low shows first on the top eigenvector.
    const Vector &u = product, v = to_device(random_values(A.m(), 2));
    chebyshev.vmult(Mu, u);
    chebyshev.vmult(Mv, v);
    EXPECT_GT(u * Mu, 0);
    EXPECT_NEAR(u * Mv, v * Mu, 1e-12 * std::sqrt((u * Mu) * (v * Mv)));
  }
}

TEST(Chebyshev, RefusesWhatItCannotServe)
{
  const Matrix A = tridiagonal(4).on_device(), indefinite = from_dense({{1, 3}, {3, 1}}).on_device();
  Vector x(4), b(4), pair(2);
  PreconditionChebyshev chebyshev;
  FELA_EXPECT_REFUSAL(chebyshev.vmult(x, b), "before initialize");
  FELA_EXPECT_REFUSAL(chebyshev.initialize(A, {0}), "degree");
  FELA_EXPECT_REFUSAL(chebyshev.initialize(A, {Settings::automatic_degree, 20}), "tolerance");
  FELA_EXPECT_REFUSAL(chebyshev.initialize(A, {2, 0, 0}), "smoothing range");
  FELA_EXPECT_REFUSAL(chebyshev.initialize(A, {2, 20, 0, 0, -1}), "largest eigenvalue");
  chebyshev.initialize(A, {2});
  FELA_EXPECT_REFUSAL(chebyshev.vmult(x, x), "overwrite");
  FELA_EXPECT_REFUSAL(chebyshev.vmult(pair, b), "2 entries");
  chebyshev.initialize(indefinite, {2, 20});
  FELA_EXPECT_REFUSAL(chebyshev.estimate_eigenvalues(pair), "positive definite matrix");
}

TEST(SpectrumEstimate, FindsBothEndsGivenEnoughSteps)
{
  for (const double unit : {1.0, 1e-30, 1e30})
  {
    const auto spectrum =
        estimate_spectrum(tridiagonal(30).scaled(unit).on_device(), PreconditionIdentity(), Vector(30), 100);
    EXPECT_EQ(spectrum.steps, 30);
    EXPECT_NEAR(spectrum.smallest / unit, 2 - 2 * std::cos(pi / 31), 1e-10);
    EXPECT_NEAR(spectrum.largest / unit, 2 + 2 * std::cos(pi / 31), 1e-10);
  }
}

TEST(SpectrumEstimate, BoundsOneEigenvalueThatHidesAmongMany)
{
  Values eigenvalues = random_values(20000);
  for (double &eigenvalue : eigenvalues)
    eigenvalue = std::abs(eigenvalue);
  for (const std::size_t place : {7, 4321, 19999})
  {
    Values with_outlier = eigenvalues;
    with_outlier[place] = 1.25;
    const auto spectrum =
        estimate_spectrum(diagonal_matrix(with_outlier).on_device(), PreconditionIdentity(), Vector(20000));
    EXPECT_LE(spectrum.largest, 1.25 + 1e-12);
    EXPECT_GT(spectrum.upper_bound(), 1.25);
  }
}

TEST(SpectrumEstimate, EndsWhenThereIsNothingMoreToFind)
{
  const Matrix A = diagonal_matrix({1, 1e8, 3, 4, 5}).on_device();
  const auto spectrum = estimate_spectrum(A, PreconditionJacobi(A), Vector(5));
  EXPECT_EQ(spectrum.steps, 1);
  EXPECT_NEAR(spectrum.largest, 1, 1e-14);
}

TEST(SpectrumEstimate, NamesAnIndefinitePreconditionerAndANan)
{
  const Matrix A = tridiagonal(3).on_device();
  for (const double first : {1, -1})
    FELA_EXPECT_REFUSAL(estimate_spectrum(A, diagonal_matrix({first, -1, first}).on_device(), Vector(3)),
                        "not positive definite");
  FELA_EXPECT_REFUSAL(
      estimate_spectrum(diagonal_matrix({1, not_a_number}).on_device(), PreconditionIdentity(), Vector(2)),
      "not finite");
}
} // namespace
} // namespace fela::test
