#include "support/data.h"
#include "support/matrices.h"
#include "support/throws.h"

#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_direct.h>

#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using Direct = CUDAWrappers::SolverDirect<double>;
using Vector = DeviceVector<double>;

class DirectSolver : public testing::TestWithParam<std::string>
{
protected:
  static bool is_cholesky() { return GetParam().starts_with("Cholesky"); }

  static Values solve(const HostMatrix &A, const Values &b)
  {
    Vector x(b.size());
    Direct(GetParam()).solve(A.on_device(), x, to_device(b));
    return to_host(x);
  }

  static auto factorising(const HostMatrix &A)
  {
    return [A] { Direct(GetParam()).initialize(A.on_device()); };
  }
};

INSTANTIATE_TEST_SUITE_P(, DirectSolver, testing::Values("LU_dense", "Cholesky_dense", "LU_host", "Cholesky"),
                         [](const auto &test) { return test.param; });

TEST_P(DirectSolver, GivesDealIIsAnswerAndItsTrueResidual)
{
  const HostMatrix A = five_point(9);
  Values b(81);
  std::iota(b.begin(), b.end(), 0);
  SolverControl control(100, 1e-10);
  Vector x(81);
  const double residual = Direct(control, GetParam()).solve(A.on_device(), x, to_device(b));
  EXPECT_NEAR(x.l2_norm(), 1678.76402411, 1e-8);
  EXPECT_NEAR(to_host(x)[40], 292.393742137, 1e-9);
  EXPECT_EQ(control.last_value(), residual);

  CUDAWrappers::SolverDirect<float> in_float(GetParam());
  DeviceVector<float> rounded(81);
  const double larger = in_float.solve(A.on_device<float>(), rounded, to_device<float>(b));
  EXPECT_NEAR(larger, A.relative_residual(to_host(rounded), b) * norm(b), 1e-11);
  EXPECT_LT(distance(rounded, to_host(x)), 2e-5);
}

TEST_P(DirectSolver, RefinesAnIllConditionedSystemToFullAccuracy)
{
  // The Hilbert matrix times the least common multiple of 1 to 17: whole numbers, with a condition of 5e11.
  DenseMatrix rows(9, Values(9));
  for (int i = 0; i < 9; ++i)
    for (int j = 0; j < 9; ++j)
      rows[i][j] = 12252240.0 / (i + j + 1);
  const HostMatrix A = from_dense(rows);
  const Values x{1, -2, 3, -4, 5, -6, 7, -8, 9};
  EXPECT_LT(distance(solve(A, A * x), x), 1e-14);
}

TEST_P(DirectSolver, IsNotMisledByPenaltiesOrUnits)
{
  HostMatrix penalised = tridiagonal(5);
  penalised(0, 0) = penalised(4, 4) = 1e30;
  EXPECT_LT(distance(solve(penalised, {1e30, 0, 0, 0, 2e30}), {1, 1.25, 1.5, 1.75, 2}), 1e-14);
  for (const double unit : {1e-200, 1e200})
    EXPECT_LT(distance(solve(tridiagonal(3).scaled(unit), {unit, 0, unit}), {1, 1, 1}), 1e-14);

  const Values x = solve(from_dense({{2, -1e50, 0}, {-1e50, 2e100, -1e50}, {0, -1e50, 2}}), {1, 0, 1});
  EXPECT_LT(distance({x[0], x[1] * 1e50, x[2]}, {1, 1, 1}), 1e-14);
  EXPECT_EQ(solve(tridiagonal(3), {0, 0, 0}), Values(3));
  EXPECT_EQ(solve(HostMatrix{}, {}), Values());
}

TEST_P(DirectSolver, SolvesOrRefusesWhatIsNotPositiveDefinite)
{
  const HostMatrix saddle = from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), windy = five_point(7, 0.6);
  if (is_cholesky())
  {
    EXPECT_THAT(factorising(saddle), throws("not positive definite"));
    EXPECT_THAT(factorising(windy), throws("needs a symmetric matrix"));
    return;
  }
  EXPECT_LT(distance(solve(saddle, {3, 3, 2}), {1, 1, 1}), 1e-15);
  const Values b = random_values(49);
  EXPECT_LT(distance(solve(windy, b), solve_dense(windy.dense(), b)), 1e-13);
}

TEST_P(DirectSolver, NamesASingularMatrix)
{
  EXPECT_THAT(factorising(from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}})), throws("singular"));
  EXPECT_THAT(factorising(from_dense({{1, 0, 0}, {0, 0, 0}, {0, 0, 1}})), throws("only zeros in row 1"));
  EXPECT_THAT(factorising(from_dense({{1, 0}, {1, 0}})), throws(is_cholesky() ? "symmetric" : "singular"));

  // Neumann problems, whose last pivot is round-off.
  for (const std::size_t side : {5, 12, 20})
  {
    HostMatrix A = five_point(side);
    const Values row_sums = A * Values(side * side, 1);
    for (std::size_t i = 0; i < row_sums.size(); ++i)
      A(i, i) -= row_sums[i];
    EXPECT_THAT(factorising(A), throws("singular"));
  }
}

TEST_P(DirectSolver, RefusesBadInput)
{
  EXPECT_THAT(factorising(from_dense({{1, 2, 3}, {4, 5, 6}})), throws("2 x 3"));
  EXPECT_THAT(factorising(from_dense({{1, 0}, {0, INFINITY}})), throws("not finite in row 1"));
  EXPECT_THAT([] { solve(tridiagonal(3), {1, 1}); }, throws("right-hand side"));
  EXPECT_THAT([] { solve(tridiagonal(2), {1, NAN}); }, throws<NoConvergence>("not finite"));
  EXPECT_THAT([] { Direct({"QR"}).initialize(tridiagonal(2).on_device()); }, throws("named QR"));

  Vector x(50);
  const Vector b = to_device(random_values(50));
  EXPECT_THAT([&] { Direct(GetParam()).solve(x, b); }, throws("initialize"));
  SolverControl impossible(100, 1e-30);
  EXPECT_THROW(Direct(impossible, GetParam()).solve(tridiagonal(50).scaled(0.3).on_device(), x, b),
               NoConvergence);
}

TEST_P(DirectSolver, FactorisesAgainOnlyForNewValues)
{
  auto A = five_point(20).on_device();
  const Values expected = random_values(400);
  const Vector b = to_device(five_point(20) * expected);
  Vector x(400);
  Direct direct(GetParam());
  MemoryPool &pool = A.executor().memory_pool();
  const auto memory_to_solve = [&] {
    pool.reset_peak();
    const std::size_t before = pool.statistics().bytes_in_use;
    direct.solve(A, x, b);
    return pool.statistics().peak_bytes_in_use - before;
  };
  const std::size_t first = memory_to_solve();
  EXPECT_LT(memory_to_solve(), first);

  A *= 2;
  direct.solve(A, x, b);
  EXPECT_LT(distance(x *= 2, expected), 1e-14);
}

TEST_P(DirectSolver, PreconditionsExactly)
{
  const auto A = poisson_3d(5).on_device();
  Direct direct(GetParam());
  direct.initialize(A);
  SolverControl control(10, 1e-11);
  Vector x(125);
  SolverCG(control).solve(A, x, to_device(random_values(125)), direct);
  EXPECT_EQ(control.last_step(), 1U);
}

TEST_P(DirectSolver, KeepsToItsMemoryLimit)
{
  const auto A = poisson_3d(6).on_device();
  Direct::AdditionalData data(GetParam());
  data.memory_limit = Direct::memory_estimate(A, data);
  EXPECT_NO_THROW(Direct(data).initialize(A));
  --data.memory_limit;
  EXPECT_THAT([&] { Direct(data).initialize(A); }, throws<OutOfMemory>("216 rows"));
}

TEST(DirectSolverMemory, EstimatesFollowTheFill)
{
  // A tridiagonal matrix has no fill in any sensible order, and a random one fills much of its triangle.
  const auto chain = tridiagonal(2000).renumbered(random_permutation(2000)).on_device();
  const auto tangle = random_matrix(2000, std::vector<std::size_t>(2000, 8)).on_device();
  EXPECT_LT(Direct::memory_estimate(chain, {"Cholesky"}), 1'500'000U);
  EXPECT_LT(Direct::memory_estimate(chain, {"LU_host"}), 1'500'000U);
  EXPECT_GT(Direct::memory_estimate(tangle, {"LU_host"}), 2000 * 2000 * 4U);
  EXPECT_GT(Direct::memory_estimate(chain, {"LU_dense"}), 2000 * 2000 * 8U);

  const auto huge = tridiagonal(500'000).on_device();
  EXPECT_THAT([&] { Direct().initialize(huge); }, throws<OutOfMemory>("500000 rows"));
}

TEST_P(DirectSolver, GivesTheListedNormsOfRealMatrices)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  struct Known
  {
    const char *name;
    bool is_definite;
    double norm;
  };
  const Known matrices[] = {{"s1rmq4m1", true, 1.11575943e+02},      {"bcsstk13", true, 5.75518027e-03},
                            {"nos3", true, 9.54610969e+02},          {"ani4", true, 3.14501068e+04},
                            {"1138_bus", true, 9.57384313e+03},      {"e20r0000", false, 1.43315736e+07},
                            {"hangGlider_2", false, 2.03404287e+08}, {"sherman5", false, 9.39259862e+02},
                            {"orsirr_1", false, 3.83985412e+00},     {"olm1000", false, 5.36223923e+01}};
  for (const Known &known : matrices)
  {
    const auto A = read_matrix(data_path("matrices") / (std::string(known.name) + ".mtx"));
    const bool is_slow = GetParam().ends_with("dense") && !A.executor().is_cuda() && A.m() > 1700;
    if (is_slow || (is_cholesky() && !known.is_definite))
      continue;
    Vector x(A.m());
    Direct(GetParam()).solve(A, x, to_device(Values(A.m(), 1)));
    EXPECT_NEAR(x.l2_norm() / known.norm, 1, 5e-9) << known.name;
  }
}
} // namespace
} // namespace fela::test
