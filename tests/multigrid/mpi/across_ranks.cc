#include "support/boxes.h"
#include "support/mpi/shares.h"

#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <sstream>

// One process on the whole matrix, which the serial tests hold to independent answers, is the
// reference here.

namespace fela::test
{
namespace
{
using testing::HasSubstr;
using testing::ThrowsMessage;
using AMG = PreconditionAMG<double>;

struct Problem
{
  HostMatrix A;
  unsigned block_size = 1;
  Values coordinates = {};
  std::vector<Values> modes = {};
  bool symmetric = true;
  bool full_precision = false;

  /// For the rows in a range; there are as many coordinates as unknowns.
  AMGData data(std::size_t first, std::size_t end) const
  {
    const auto part = [&](const Values &v) { return to_device(Values(v.begin() + first, v.begin() + end)); };
    AMGData result{.block_size = block_size, .symmetric = symmetric, .full_precision = full_precision};
    if (!coordinates.empty())
      result.coordinates = part(coordinates);
    for (const Values &mode : modes)
      result.near_null_space.push_back(part(mode));
    return result;
  }

  AMGData whole_data() const { return data(0, A.n_rows()); }
  AMGData own_data() const
  {
    const Share share(A.n_rows(), block_size);
    return data(share.first, share.end);
  }

  /// Nearly every coupling then joins two ranks.
  Problem shuffled() const
  {
    const std::vector<Index> new_index = random_permutation(A.n_rows(), block_size);
    Problem result = *this;
    result.A = A.renumbered(new_index);
    for (std::size_t i = 0; i < coordinates.size(); ++i)
      result.coordinates[new_index[i]] = coordinates[i];
    return result;
  }
};

const Box cube{{14, 14, 14}};

Problem poisson()
{
  return {fixed(cube.laplace(), cube.left_face())};
}

Problem beam(const Box &box = {{20, 4, 4}})
{
  return {fixed(box.elasticity(), box.left_face(3)), 3, box.coordinates()};
}

Problem convection()
{
  return {.A = five_point(50, 0.6), .symmetric = false};
}

/// Without its zeros, a matrix has incomplete blocks and ghost nodes.
Problem without_zeros(Problem problem)
{
  const HostMatrix A = std::exchange(problem.A, {problem.A.n_rows()});
  for (std::size_t i = 0; i < A.n_rows(); ++i, problem.A.end_row())
    for (Offset k = A.row_starts[i]; k < A.row_starts[i + 1]; ++k)
      if (std::abs(A.values[k]) > 1e-14)
        problem.A.add(A.columns[k], A.values[k]);
  return problem;
}

/// Makes all couplings differ in strength, so that round-off decides nothing.
Problem without_ties(Problem problem)
{
  const Values noise = random_values(problem.A.n_rows());
  for (std::size_t i = 0; i < noise.size(); ++i)
    problem.A(i, i) *= 1.01 + 0.01 * noise[i];
  return problem;
}

Values applied(const AMG &amg, const DistributedMatrix<double> &A, const Values &v)
{
  DistributedVector<double> result(A.row_partitioner());
  result = NAN;
  amg.vmult(result, distributed(v, A.row_partitioner()));
  return gathered(result);
}

void expect_as_on_one_process(const Problem &problem, Values b = {}, double residual = 2e-8)
{
  b.resize(problem.A.n_rows(), 1);
  const Outcome serial = solve_with_amg(problem.A, problem.whole_data(), b);
  const auto A = distributed(problem.A, problem.block_size);
  const AMG amg(A, problem.own_data());
  const auto rhs = distributed(b, A.row_partitioner());
  DistributedVector<double> x(A.row_partitioner());
  SolverControl control(300, 1e-8 * norm(b));
  if (problem.symmetric)
    SolverCG<DistributedVector<double>>(control).solve(A, x, rhs, amg);
  else
    SolverBicgstab<DistributedVector<double>>(control).solve(A, x, rhs, amg);
  EXPECT_LE(control.last_step(), serial.steps + std::max(1U, serial.steps / 10));
  EXPECT_LE(problem.A.relative_residual(gathered(x), b), residual);
  EXPECT_EQ(amg.statistics().precision, serial.statistics.precision);
}

TEST(AMGAcrossRanks, IsTheOperatorOfOneProcess)
{
  HostMatrix one_way{2000}; // a pattern that is not symmetric
  for (std::size_t i = 0; i < 2000; ++i, one_way.end_row())
    for (const std::size_t back : {50, 1, 0})
      if (i >= back)
        one_way.add(i - back, back == 0 ? 2 : -1);
  Problem with_modes = poisson();
  with_modes.modes = {Values(cube.n_nodes(), 1), random_values(cube.n_nodes())};

  int number = 0;
  for (const Problem &given :
       {poisson(), poisson().shuffled(), beam(), without_zeros(beam()).shuffled(), convection().shuffled(),
        Problem{.A = one_way, .symmetric = false}, with_modes})
  {
    SCOPED_TRACE(number++);
    Problem problem = without_ties(given);
    problem.full_precision = true;
    const Values v = random_values(problem.A.n_rows(), 2);
    const AMG serial(problem.A.on_device(), problem.whole_data());
    DeviceVector<double> expected(v.size());
    serial.vmult(expected, to_device(v));

    const auto A = distributed(problem.A, problem.block_size);
    const AMG amg(A, problem.own_data());
    EXPECT_LT(distance(expected, applied(amg, A, v)), 1e-6 * expected.linfty_norm());
    EXPECT_EQ(amg.m(), v.size());
    EXPECT_EQ(amg.statistics().operator_complexity(), serial.statistics().operator_complexity());
    EXPECT_EQ(amg.statistics().grid_complexity(), serial.statistics().grid_complexity());
  }
}

TEST(AMGAcrossRanks, TakesTheStepsOfOneProcessInAnyNumbering)
{
  for (const Problem &problem : {poisson(), beam(), convection()})
  {
    expect_as_on_one_process(problem);
    expect_as_on_one_process(problem.shuffled());
  }
}

TEST(AMGAcrossRanks, MultipliesLargeSharesInTiles)
{
  expect_as_on_one_process({five_point(160)});
}

TEST(AMGAcrossRanks, SingularAndNegativeDefiniteMatrices)
{
  const Box box{{6, 6, 6}};
  for (const Problem &floating : {Problem{cube.laplace()}, Problem{Box{{3, 3, 3}}.laplace()},
                                  Problem{box.elasticity(), 3, box.coordinates()}.shuffled()})
    expect_as_on_one_process(floating, floating.A * random_values(floating.A.n_rows()));
  expect_as_on_one_process({poisson().A.scaled(-1e-30)});
}

TEST(AMGAcrossRanks, AllRanksFollowTheOneThatNeedsMorePrecision)
{
  const auto in_last_corner = [](std::array<int, 3> c) {
    return std::min({c[0], c[1], c[2]}) > 9 ? 1e12 : 1;
  };
  expect_as_on_one_process({fixed(cube.diffusion(in_last_corner), cube.left_face())}, {}, 0.1);
  expect_as_on_one_process(beam({{12, 12, 2}, {1, 1, 0.05}}), {}, 1e-5);
}

TEST(AMGAcrossRanks, RightHandSideOfAnySizeOnOneRank)
{
  for (const double size : {1e-60, 1e60})
  {
    Values b(cube.n_nodes());
    b.back() = size;
    expect_as_on_one_process(poisson(), b);
  }
}

TEST(AMGAcrossRanks, SmallMatricesAreSolvedExactly)
{
  for (const std::size_t n : {0, 1, 2, 84})
  {
    const HostMatrix host = tridiagonal(n);
    const auto A = distributed(host);
    const Values x = random_values(n);
    EXPECT_LT(distance(applied(AMG(A, {.full_precision = true}), A, host * x), x), 1e-11);
  }
  expect_as_on_one_process({tridiagonal(85)});
}

TEST(AMGAcrossRanks, RanksWithoutAggregates)
{
  std::vector<std::size_t> lower_half(cube.n_nodes() * 2 / 3);
  std::iota(lower_half.begin(), lower_half.end(), 0);
  expect_as_on_one_process({fixed(cube.laplace(), lower_half)});
  expect_as_on_one_process({fixed(tridiagonal(lower_half.size()), lower_half)});
}

TEST(AMGAcrossRanks, OneRowCoupledToAllRanks)
{
  expect_as_on_one_process({with_dense_row(five_point(40))});
}

TEST(AMGAcrossRanks, CoarseLevelsMoveToFewerRanks)
{
  const Communicator world = Communicator::world();
  const auto A = distributed(five_point(100));
  const AMG amg(A);
  const auto &levels = amg.statistics().levels;
  EXPECT_EQ(levels.front().ranks, world.sum<std::size_t>(A.local().m() > 0));
  EXPECT_EQ(levels[1].ranks, levels.front().ranks);
  EXPECT_LE(levels[2].ranks, levels[2].rows / 84 + 1);
  EXPECT_EQ(levels.back().ranks, 1);
  const std::size_t all_bytes = world.sum(amg.memory_consumption());
  EXPECT_LE(amg.memory_consumption(), 10'000 + 1.5 * all_bytes * A.local().m() / A.m());
  EXPECT_EQ(amg.is_replayable(), world.size() == 1);

  std::ostringstream out;
  amg.print(out);
  EXPECT_THAT(out.str(), testing::ContainsRegex(world.size() > 1 ? "exact +1\n" : "exact\n"));
}

TEST(AMGAcrossRanks, ATransposeCostsNoRankTheWholeMatrix)
{
  const Communicator world = Communicator::world();
  const Problem problem = Problem{poisson_3d(12)}.shuffled();
  const auto A = distributed(problem.A);
  const auto bytes_sent = [&](bool symmetric) {
    const std::size_t before = world.traffic().bytes;
    const AMG amg(A, {.symmetric = symmetric});
    return world.sum(world.traffic().bytes - before);
  };
  // Each entry and its column travel once at most.
  EXPECT_LE(bytes_sent(false), bytes_sent(true) + 16 * problem.A.values.size());
}

TEST(AMGAcrossRanks, RepeatsBitForBitAndUpdateFollowsNewValues)
{
  for (const Problem &problem : {poisson().shuffled(), without_zeros(beam()), convection()})
  {
    // Strength does not depend on the units, so the kept transfers are those of a fresh set-up.
    const auto changed = distributed(problem.A.scaled(16), problem.block_size);
    AMG amg(distributed(problem.A, problem.block_size), problem.own_data());
    amg.update(changed);
    const Values v = random_values(problem.A.n_rows());
    EXPECT_EQ(distance(applied(amg, changed, v), applied(AMG(changed, problem.own_data()), changed, v)), 0);
  }
}

TEST(AMGAcrossRanks, SinglePrecisionMatrices)
{
  const HostMatrix host = poisson().A;
  const auto A = distributed<float>(host);
  const Values expected = random_values(host.n_rows());
  const auto b = distributed<float>(host * expected, A.row_partitioner());
  DistributedVector<float> x(A.row_partitioner());
  SolverControl control(10, 1e-6 * b.l2_norm());
  SolverCG<DistributedVector<float>>(control).solve(A, x, b, PreconditionAMG<float>(A));
  EXPECT_LT(distance(gathered(x), expected), 1e-3);
}

TEST(AMGAcrossRanks, AFaultOnOneRankIsThrownOnAll)
{
  const auto refuses = [](const auto &work, const char *cause) {
    EXPECT_THAT(work, ThrowsMessage<InvalidInput>(HasSubstr(cause)));
  };
  const Communicator world = Communicator::world();
  const bool is_last = world.rank() == world.size() - 1;
  const auto A = distributed(five_point(30), 3);
  HostMatrix broken = five_point(30);
  broken(890, 890) = 0;
  refuses([&] { AMG(distributed(broken, 3)); }, "row 890 (counted from 0): its diagonal entry is zero");
  refuses([&] { AMG(A, {.block_size = 3, .coordinates = DeviceVector<double>(is_last ? 1 : 0)}); },
          "1 coordinates");
  if (world.size() > 1)
  {
    refuses([&] { AMG(A, {.symmetric = is_last}); }, "differ from those of rank 0");
    refuses(
        [&] { AMG(A, {.block_size = 3, .coordinates = DeviceVector<double>(is_last ? A.local().m() : 0)}); },
        "differ from those of rank 0");
  }

  AMG amg(A);
  refuses([&] { amg.update(distributed(tridiagonal(900), 3)); }, "needs the pattern");
  refuses([&] { amg.update(distributed(broken, 3)); }, "row 890");
  refuses([&] { applied(amg, A, Values(900)); }, "failed update");
  amg.update(A);
  EXPECT_EQ(distance(applied(amg, A, Values(900, 1)), applied(AMG(A), A, Values(900, 1))), 0);
}
} // namespace
} // namespace fela::test
