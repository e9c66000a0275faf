#include "support/boxes.h"
#include "support/data.h"

#include <fela/solvers/solver_cg.h>

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using Precision = AMGStatistics::Precision;

const Box cube{{20, 20, 20}};

const HostMatrix &poisson()
{
  static const HostMatrix A = fixed(cube.laplace(), cube.left_face());
  return A;
}

void expect_solved(const Outcome &outcome, unsigned most_steps, double residual = 2e-8)
{
  EXPECT_LE(outcome.steps, most_steps);
  EXPECT_LE(outcome.residual, residual);
}

AMGData elastic(const Box &box)
{
  return {.block_size = 3, .coordinates = to_device(box.coordinates())};
}

TEST(AMG, StepsHardlyGrowWithTheMesh)
{
  const Outcome small = solve_with_amg(poisson_3d(12)), large = solve_with_amg(poisson_3d(48));
  expect_solved(large, 12);
  EXPECT_LE(large.steps, small.steps * 3 / 2);
  EXPECT_GE(large.statistics.levels.size(), 3);
  EXPECT_LT(large.statistics.operator_complexity(), 1.1);
  EXPECT_EQ(large.statistics.precision, Precision::half);
  expect_solved(solve_with_amg(five_point(200)), 16);
  expect_solved(solve_with_amg(tridiagonal(3000)), 20);
}

TEST(AMG, ConvergesJustBelowAndAboveTheCoarseSize)
{
  for (const std::size_t n : {1, 2, 83, 84, 85, 86})
  {
    const Outcome outcome = solve_with_amg(tridiagonal(n));
    EXPECT_EQ(outcome.statistics.levels.size(), n <= 84 ? 1 : 2);
    expect_solved(outcome, n <= 84 ? 3 : 12);
    EXPECT_NEAR(outcome.x[0], n / 2.0, 1e-6);
  }
}

TEST(AMG, NumberingDoesNotMatter)
{
  expect_solved(solve_with_amg(poisson()), 12);
  expect_solved(solve_with_amg(poisson().renumbered(random_permutation(cube.n_nodes()))), 12);
}

TEST(AMG, UnitsAndSignDoNotMatter)
{
  const Outcome plain = solve_with_amg(poisson());
  for (const double factor : {1e-30, 1e30, -1.0, -1e-100})
    for (const double size : {1e-35, 1e35})
    {
      const Outcome scaled = solve_with_amg(poisson().scaled(factor), {}, Values(cube.n_nodes(), size));
      expect_solved(scaled, plain.steps + 1);
      EXPECT_NEAR(scaled.x.back() * factor / size, plain.x.back(), 1e-6 * plain.x.back());
    }
}

TEST(AMG, PenaltyRows)
{
  HostMatrix A = cube.laplace();
  for (const std::size_t i : cube.left_face())
    A(i, i) = 1e30;
  const Outcome outcome = solve_with_amg(A);
  expect_solved(outcome, 14);
  EXPECT_NEAR(outcome.x.back(), solve_with_amg(poisson()).x.back(), 1e-4);
}

TEST(AMG, IdentityRowsWhoseColumnsRemain)
{
  HostMatrix A = cube.laplace();
  for (const std::size_t i : cube.left_face())
    for (Offset k = A.row_starts[i]; k < A.row_starts[i + 1]; ++k)
      A.values[k] = static_cast<std::size_t>(A.columns[k]) == i ? 1 : 0;
  const Outcome outcome = solve_with_amg(A, {.symmetric = false});
  expect_solved(outcome, 14);
  EXPECT_LT(outcome.statistics.grid_complexity(), 1.1);
}

TEST(AMG, FloatingInclusionsOfAnyContrast)
{
  for (const double jump : {1e-8, 1e4, 1e8, 1e11})
  {
    SCOPED_TRACE(jump);
    const auto coefficient = [&](std::array<int, 3> c) {
      return c[0] / 4 % 2 * (c[1] / 4 % 2) * (c[2] / 4 % 2) == 1 ? jump : 1;
    };
    const Outcome outcome = solve_with_amg(fixed(cube.diffusion(coefficient), cube.left_face()));
    expect_solved(outcome, 22, std::max(2e-8, 1e-12 * jump)); // no better residual exists in double precision
    EXPECT_EQ(outcome.statistics.precision == Precision::full, jump > 1e10);
  }
}

TEST(AMG, StretchedCells)
{
  for (const Point &size : {Point{1, 1, 0.01}, Point{1, 0.01, 0.01}, Point{0.1, 1, 1}})
  {
    const Box box{{16, 16, 16}, size};
    const Outcome outcome = solve_with_amg(fixed(box.laplace(), box.left_face()));
    expect_solved(outcome, 22, 1e-7);
    EXPECT_LT(outcome.statistics.operator_complexity(), 2);
  }
}

TEST(AMG, NoStrongConnections)
{
  HostMatrix mass = tridiagonal(500), diagonal = tridiagonal(500);
  for (std::size_t k = 0; k < mass.values.size(); ++k)
  {
    mass.values[k] = mass.values[k] > 0 ? 4 : 1;
    diagonal.values[k] = mass.values[k] > 1 ? 1.0 + k : 0;
  }
  for (const HostMatrix &A : {mass, diagonal})
  {
    const Outcome outcome = solve_with_amg(A);
    expect_solved(outcome, 10);
    EXPECT_EQ(outcome.statistics.levels.size(), 1);
  }
}

TEST(AMG, OneDenseRowDoesNotFillTheCoarseLevels)
{
  const Outcome outcome = solve_with_amg(with_dense_row(five_point(70)));
  expect_solved(outcome, 18);
  EXPECT_LT(outcome.statistics.operator_complexity(), 1.6);
}

TEST(AMG, SingularNeumannProblems)
{
  const HostMatrix tiny = from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  const Values x = solve_with_amg(tiny, {}, {1, 0, -1}).x;
  EXPECT_LT(distance({x[0] - x[1], x[2] - x[1]}, {1, -1}), 1e-8);
  EXPECT_THROW(solve_with_amg(tiny, {}, {1, 0, 0}), NoConvergence);

  const HostMatrix laplace = cube.laplace();
  expect_solved(solve_with_amg(laplace, {}, laplace * random_values(laplace.n_rows())), 14);
  const Box box{{8, 8, 8}};
  const HostMatrix floating = box.elasticity();
  expect_solved(solve_with_amg(floating, elastic(box), floating * random_values(floating.n_rows())), 24);
}

TEST(AMG, RigidBodyModesPay)
{
  const Box beam{{30, 6, 6}};
  const HostMatrix A = fixed(beam.elasticity(), beam.left_face(3));
  const Outcome with_modes = solve_with_amg(A, elastic(beam)), without = solve_with_amg(A, {.block_size = 3});
  expect_solved(with_modes, 24);
  expect_solved(without, 120);
  EXPECT_LT(with_modes.steps * 3 / 2, without.steps);
  EXPECT_EQ(with_modes.statistics.levels[1].rows % 6, 0);
}

TEST(AMG, GivenModesServeLikeCoordinates)
{
  const Box beam{{20, 5, 5}};
  const HostMatrix A = fixed(beam.elasticity(), beam.left_face(3));
  const Values xyz = beam.coordinates();
  AMGData data{.block_size = 3};
  for (std::size_t mode = 0; mode < 7; ++mode) // the seventh repeats the first
  {
    Values v(xyz.size());
    for (std::size_t node = 0, a = mode % 3, b = (a + 1) % 3; node < v.size(); node += 3)
    {
      v[node + a] = mode / 3 == 1 ? -xyz[node + b] : 1;
      v[node + b] = mode / 3 == 1 ? xyz[node + a] : 0;
    }
    data.near_null_space.push_back(to_device(v));
  }
  expect_solved(solve_with_amg(A, data), solve_with_amg(A, elastic(beam)).steps + 1);
}

TEST(AMG, OneGivenModeUndoesAScalingOfTheUnknowns)
{
  HostMatrix A = poisson();
  Values factors = random_values(A.n_rows()), mode(A.n_rows());
  for (std::size_t i = 0; i < A.n_rows(); ++i)
    mode[i] = 1 / (factors[i] += factors[i] < 0 ? -0.1 : 0.1);
  for (std::size_t i = 0; i < A.n_rows(); ++i)
    for (Offset k = A.row_starts[i]; k < A.row_starts[i + 1]; ++k)
      A.values[k] *= factors[i] * factors[A.columns[k]];
  expect_solved(solve_with_amg(A, {.near_null_space = {to_device(mode)}}), 16);
}

TEST(AMG, NodesWithOneFixedComponentAndIncompleteBlocks)
{
  const Box box{{10, 10, 10}};
  std::vector<std::size_t> sliding; // each face through the origin is fixed along its normal
  for (std::size_t i = 0; i < 3 * box.n_nodes(); ++i)
    if (box.lattice(i / 3)[i % 3] == 0)
      sliding.push_back(i);
  const HostMatrix A = fixed(box.elasticity(), sliding);
  HostMatrix without_zeros{A.n_rows()};
  for (std::size_t i = 0; i < A.n_rows(); ++i, without_zeros.end_row())
    for (Offset k = A.row_starts[i]; k < A.row_starts[i + 1]; ++k)
      if (std::abs(A.values[k]) > 1e-14)
        without_zeros.add(A.columns[k], A.values[k]);
  expect_solved(solve_with_amg(A, elastic(box)), 22);
  expect_solved(solve_with_amg(without_zeros, elastic(box)), 22);
}

TEST(AMG, ThinPlatesGetMorePrecision)
{
  const Box plate{{16, 16, 2}, {1, 1, 0.05}};
  const Outcome outcome = solve_with_amg(fixed(plate.elasticity(), plate.left_face(3)), elastic(plate));
  expect_solved(outcome, 60, 1e-5);
  EXPECT_NE(outcome.statistics.precision, Precision::half);
}

TEST(AMG, Convection)
{
  for (const double viscosity : {10.0, 0.1, 1e-3})
  {
    SCOPED_TRACE(viscosity);
    const HostMatrix A =
        cube.diffusion([&](std::array<int, 3>) { return viscosity; }, {2 / 3., 2 / 3., 1 / 3.});
    std::vector<std::size_t> inflow;
    for (std::size_t i = 0; i < A.n_rows(); ++i)
      if (const auto at = cube.lattice(i); at[0] * at[1] * at[2] == 0)
        inflow.push_back(i);
    expect_solved(solve_with_amg(fixed(A, inflow), {.symmetric = false}), 20);
  }
}

TEST(AMG, SinglePrecisionMatrices)
{
  const auto A = poisson().on_device<float>();
  const PreconditionAMG<float> amg(A);
  const Values expected = random_values(A.m());
  const auto b = to_device<float>(poisson() * expected);
  DeviceVector<float> x(A.m());
  SolverControl control(10, 1e-6 * b.l2_norm());
  SolverCG<DeviceVector<float>>(control).solve(A, x, b, amg);
  EXPECT_LT(distance(x, expected), 1e-3);
}

TEST(AMG, RealMatricesGiveTheirListedAnswers)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  struct Case
  {
    const char *file;
    double norm;
    unsigned most_steps;
  };
  for (const Case &c : {Case{"s1rmq4m1.mtx", 1.11575943e+02, 140},
                        {"bcsstk13.mtx", 5.75518027e-03, 320},
                        {"nos3.mtx", 9.54610969e+02, 35},
                        {"ani4.mtx", 3.14501068e+04, 32},
                        {"1138_bus.mtx", 9.57384313e+03, 28}})
  {
    SCOPED_TRACE(c.file);
    const auto A = read_matrix(data_path("matrices") / c.file);
    DeviceVector<double> b(A.m()), x(A.m());
    b = 1;
    SolverControl control(c.most_steps, 1e-8 * b.l2_norm());
    SolverCG(control).solve(A, x, b, PreconditionAMG<double>(A));
    EXPECT_NEAR(x.l2_norm(), c.norm, 1e-7 * c.norm);
  }
}
} // namespace
} // namespace fela::test
