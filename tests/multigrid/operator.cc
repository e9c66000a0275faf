#include "support/boxes.h"
#include "support/data.h"

#include <fela/solvers/solver_gmres.h>

#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

namespace fela::test
{
namespace
{
using testing::HasSubstr;
using testing::ThrowsMessage;
using Matrix = CUDAWrappers::SparseMatrix<double>;

Values applied(const PreconditionAMG<double> &amg, const Values &v)
{
  DeviceVector<double> result(v.size());
  result = NAN;
  amg.vmult(result, to_device(v));
  return to_host(result);
}

/// Power iteration on I - M A brings out any eigenvalue for which a smoother's bound was too low.
void expect_symmetric_definite(const Matrix &A, const AMGData &data = {})
{
  const PreconditionAMG<double> amg(A, data);
  const auto u = to_device(random_values(A.m(), 1)), v = to_device(random_values(A.m(), 2));
  DeviceVector<double> Mu(A.m()), Mv(A.m());
  amg.vmult(Mu, u);
  amg.Tvmult(Mv, v);
  EXPECT_NEAR(u * Mv, v * Mu, (data.full_precision ? 1e-11 : 1e-5) * std::sqrt((u * Mu) * (v * Mv)));

  DeviceVector<double> error = u, residual(A.m());
  for (int step = 0; step < 40; ++step)
  {
    A.vmult(residual, error);
    amg.vmult(Mu, residual);
    ASSERT_GT(residual * Mu, 0);
    error -= Mu;
    error /= error.l2_norm();
  }
}

TEST(AMGOperator, IsSymmetricAndDefinite)
{
  expect_symmetric_definite(poisson_3d(16).on_device());
  expect_symmetric_definite(poisson_3d(16).on_device(), {.full_precision = true});
  const Box box{{8, 6, 6}};
  expect_symmetric_definite(fixed(box.elasticity(), box.left_face(3)).on_device(),
                            {.block_size = 3, .coordinates = to_device(box.coordinates())});
}

TEST(AMGOperator, StaysSymmetricAndDefiniteOnABendingPlate)
{
  const Box plate{{48, 48, 2}};
  const HostMatrix A = fixed(plate.elasticity(), plate.left_face(3));
  const AMGData data{.block_size = 3, .coordinates = to_device(plate.coordinates()), .full_precision = true};
  expect_symmetric_definite(A.on_device(), data);
}

TEST(AMGOperator, DoesNotDeceiveGmresByItsRounding)
{
  const HostMatrix host = five_point(100);
  const Matrix A = host.on_device();
  const PreconditionAMG<double> amg(A);
  const Values b(A.m(), 1);
  for (const bool from_right : {false, true})
  {
    DeviceVector<double> x(A.m());
    ReductionControl control(200, 0, 1e-12);
    SolverGMRES<>(control, {30, from_right}).solve(A, x, to_device(b), amg);
    EXPECT_LT(host.relative_residual(to_host(x), b), from_right ? 2e-12 : 1e-8);
  }
}

TEST(AMGOperator, IsDefiniteOnHardRealMatrices)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  expect_symmetric_definite(read_matrix(data_path("matrices/bcsstk13.mtx")));
  expect_symmetric_definite(read_matrix(data_path("matrices/s1rmq4m1.mtx")));
}

TEST(AMGOperator, OneBadCellAmongManyDoesNotEscapeTheEigenvalueBound)
{
  HostMatrix A = poisson_3d(40);
  const std::size_t first = 20 + 40 * (20 + 40 * 20), corners[] = {first, first + 1, first + 40, first + 41};
  for (const std::size_t i : corners) // raises one eigenvalue of D⁻¹A from 1.4 to about 2.1
    for (const std::size_t j : corners)
      A(i, j) += 18;
  expect_symmetric_definite(A.on_device());
}

TEST(AMGOperator, RepeatsBitForBit)
{
  const auto A = poisson_3d(default_executor().is_cuda() ? 100 : 30).on_device();
  const Values v = random_values(A.m()), first = applied(PreconditionAMG<double>(A), v);
  for (int round = 0; round < (default_executor().is_cuda() ? 10 : 2); ++round)
    ASSERT_EQ(distance(applied(PreconditionAMG<double>(A), v), first), 0);
}

/// One cycle each for a scalar matrix in tiles, one without symmetry, blocks, and elasticity.
std::vector<Values> cycles_on(const Executor &executor)
{
  std::vector<Values> results;
  const auto add = [&](const HostMatrix &host, const AMGData &data) {
    const auto A = host.on_device(executor);
    DeviceVector<double> x(A.m(), executor);
    PreconditionAMG<double>(A, data).vmult(x, to_device(random_values(A.m()), executor));
    results.push_back(to_host(x));
  };
  const Box box{{9, 7, 6}};
  add(poisson_3d(23), {});
  add(five_point(61, 0.4), {.symmetric = false});
  add(poisson_3d(11, 2), {.block_size = 2});
  add(fixed(box.elasticity(), box.left_face(3)),
      {.block_size = 3, .coordinates = to_device(box.coordinates(), executor)});
  return results;
}

TEST(AMGOperator, GivesTheSameBitsOnAnyNumberOfThreads)
{
  EXPECT_TRUE(cycles_on(Executor::host(1)) == cycles_on(Executor::host(3)));
}

TEST(AMGOperator, IsTheSameByTheHostsSchedulesAsByAGpus)
{
  const std::vector<Values> own = cycles_on(Executor::host(2)), expected = cycles_on(Executor::host_async(1));
  for (std::size_t i = 0; i < own.size(); ++i)
    EXPECT_LT(distance(own[i], expected[i]), 1e-5 * norm(expected[i])) << "for matrix " << i;
}

TEST(AMGOperator, UpdateFollowsNewValues)
{
  const Box box{{12, 8, 8}};
  const AMGData elastic{.block_size = 3, .coordinates = to_device(box.coordinates())};
  for (const auto &[host, data] :
       {std::pair(poisson_3d(20), AMGData{}), std::pair(five_point(60, 0.4), AMGData{.symmetric = false}),
        std::pair(fixed(box.elasticity(), box.left_face(3)), elastic)})
  {
    // Strength does not depend on the units, so the kept transfers are those of a fresh set-up.
    const HostMatrix changed = host.scaled(16);
    PreconditionAMG<double> amg(host.on_device(), data);
    amg.update(changed.on_device());
    const Values v = random_values(host.n_rows());
    EXPECT_EQ(distance(applied(amg, v), applied(PreconditionAMG<double>(changed.on_device(), data), v)), 0);
  }
}

TEST(AMGOperator, UpdateGivesAGoodPreconditionerForAnotherCoefficient)
{
  const Box box{{16, 16, 16}};
  const HostMatrix later =
      fixed(box.diffusion([](std::array<int, 3> cell) { return std::exp(cell[0] / 4.0 - cell[1] / 8.0); }),
            box.left_face());
  PreconditionAMG<double> amg(fixed(box.laplace(), box.left_face()).on_device());
  amg.update(later.on_device());
  Values error = random_values(later.n_rows());
  const double initial = norm(error);
  for (int step = 0; step < 12; ++step)
  {
    const Values correction = applied(amg, later * error);
    for (std::size_t i = 0; i < error.size(); ++i)
      error[i] -= correction[i];
  }
  EXPECT_LT(norm(error), 1e-5 * initial);
}

TEST(AMGOperator, MemoryReturnsToItsStartAndAnApplicationAllocatesNothing)
{
  const MemoryPool &pool = default_executor().memory_pool();
  const auto A = five_point(30).on_device();
  HostMatrix broken = five_point(30);
  broken(7, 7) = 0;
  const auto B = broken.on_device();
  DeviceVector<double> x(A.m()), b(A.m());
  const std::size_t before = pool.statistics().bytes_in_use;
  for (int round = 0; round < 20; ++round)
  {
    PreconditionAMG<double> amg(A);
    const auto counts = pool.statistics();
    amg.vmult(x, b);
    EXPECT_EQ(pool.statistics().hits + pool.statistics().misses, counts.hits + counts.misses);
    EXPECT_THROW(amg.update(B), InvalidInput);
    EXPECT_THAT([&] { amg.vmult(x, b); }, ThrowsMessage<InvalidInput>(HasSubstr("failed update")));
    amg.update(A);
    amg.vmult(x, b);
  }
  EXPECT_EQ(pool.statistics().bytes_in_use, before);
}

TEST(AMGOperator, PrintsItsLevels)
{
  std::ostringstream out;
  PreconditionAMG<double>(five_point(40).on_device()).print(out);
  EXPECT_THAT(out.str(),
              testing::ContainsRegex(
                  "0 +1600 +7840 .*exact\noperator complexity 1\\.[0-9]+, grid complexity 1\\..* MB"));
}

TEST(AMGOperator, AcceptsAnEmptyMatrix)
{
  EXPECT_TRUE(applied(PreconditionAMG<double>(HostMatrix{}.on_device()), {}).empty());
}

TEST(AMGOperator, NamesWhatIsWrongWithItsInput)
{
  const auto refuses = [](const HostMatrix &A, const AMGData &data, const char *cause) {
    EXPECT_THAT([&] { PreconditionAMG<double>(A.on_device(), data); },
                ThrowsMessage<InvalidInput>(HasSubstr(cause)));
  };
  refuses(from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), {},
          "row 2 (counted from 0): its diagonal entry is zero");
  refuses(from_dense({{2, 0}, {NAN, 2}}), {}, "row 1 (counted from 0): an entry is not finite");
  refuses(from_dense({{2, 0, 1}, {0, 2, 1}}), {}, "not 2 x 3");
  refuses(tridiagonal(10), {.block_size = 3}, "block size 3 does not divide the 10 rows");
  refuses(tridiagonal(10), {.block_size = 0}, "block size 0");
  refuses(tridiagonal(9), {.block_size = 3, .coordinates = DeviceVector<double>(7)},
          "7 coordinates for 3 nodes");
  refuses(tridiagonal(9), {.near_null_space = {DeviceVector<double>(8)}}, "has 8 entries where 9");
  refuses(tridiagonal(2), {.near_null_space = {to_device({1, NAN})}}, "not finite");

  PreconditionAMG<double> amg;
  EXPECT_THAT([&] { applied(amg, {1}); }, ThrowsMessage<InvalidInput>(HasSubstr("not been initialised")));
  amg.initialize(tridiagonal(9).on_device());
  EXPECT_THAT([&] { applied(amg, {1}); }, ThrowsMessage<InvalidInput>(HasSubstr("1 entries where 9")));
  EXPECT_THAT([&] { amg.update(five_point(3).on_device()); },
              ThrowsMessage<InvalidInput>(HasSubstr("needs the pattern")));
}
} // namespace
} // namespace fela::test
