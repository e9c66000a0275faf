#include "solvers/methods.h"
#include "support/mpi/shares.h"

#include <fela/preconditioners/block_jacobi.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/ilu.h>
#include <fela/solvers/eigenvalue_estimate.h>
#include <fela/solvers/null_space.h>

#include <map>

namespace fela::test
{
namespace
{
using Matrix = DistributedMatrix<double>;
using Vector = DistributedVector<double>;

/// Five points with a varying, dominant diagonal, so that even Richardson's method is quick.
HostMatrix dominant(double wind)
{
  HostMatrix A = five_point(12, wind);
  for (std::size_t i = 0; i < A.n_rows(); ++i)
    A(i, i) += 1 + i % 5;
  return A;
}

/// An operator of the caller's own, which needs the ghosts of both vectors.
struct OwnOperator
{
  void vmult(Vector &dst, const Vector &src) const
  {
    src.update_ghost_values();
    A.local().vmult(dst.owned(), src.local());
    dst.compress(VectorOperation::add);
  }

  const Matrix &A;
};

struct System
{
  explicit System(HostMatrix matrix, std::size_t block_size = 1)
      : whole(std::move(matrix)), A(distributed(whole, block_size))
  {}

  HostMatrix whole;
  Matrix A;
  Values rhs = random_values(whole.n_rows());
  Vector b = distributed(rhs, A.row_partitioner()), x{A.row_partitioner()};
};

struct EveryMethodAcrossRanks : testing::TestWithParam<Method>, System
{
  EveryMethodAcrossRanks() : System(dominant(GetParam().needs_symmetry() ? 0 : 0.5)) {}

  const Communicator world = Communicator::world();
  const PreconditionJacobi<Matrix> jacobi{A};
};

TEST_P(EveryMethodAcrossRanks, TakesTheStepsOfOneProcessAndRepeatsItself)
{
  const auto serial_A = whole.on_device();
  DeviceVector<double> serial_x(whole.n_rows());
  SolverControl serial(500, 1e-9), control = serial;
  GetParam().solve(serial, serial_A, serial_x, to_device(rhs), PreconditionJacobi(serial_A));

  const auto solve = [&](const auto &op, const auto &preconditioner) {
    x = 0;
    GetParam().solve(control, op, x, b, preconditioner);
    EXPECT_NEAR(control.last_step(), serial.last_step(), 1);
    EXPECT_LT(distance(serial_x, gathered(x)), 1e-9);
    EXPECT_THAT(world.all_gather(control.last_value()), testing::Each(control.last_value()));
    return gathered(x);
  };
  EXPECT_EQ(solve(A, jacobi), solve(A, jacobi));
  solve(OwnOperator{A}, hidden(jacobi));
}

TEST_P(EveryMethodAcrossRanks, MakesFewReductionsInAStep)
{
  const auto in_a_step = [&](const auto &preconditioner) {
    const auto in_steps = [&](unsigned steps) {
      IterationNumberControl control(steps, 0);
      x = 0;
      const std::size_t before = world.traffic().collectives;
      GetParam().solve(control, A, x, b, preconditioner);
      return static_cast<double>(world.traffic().collectives - before);
    };
    return (in_steps(6) - in_steps(2)) / 4;
  };
  // With a pointwise preconditioner, and with any other.
  const std::map<Method::Kind, std::pair<double, double>> expected{
      {Method::cg, {1, 2}},          {Method::flexible_cg, {1, 2}},   {Method::minres, {2, 2}},
      {Method::bicgstab, {3, 3}},    {Method::lean_bicgstab, {2, 2}}, {Method::gmres, {1, 1}},
      {Method::right_gmres, {1, 1}}, {Method::careful_gmres, {3, 3}}, {Method::fgmres, {1, 1}},
      {Method::richardson, {1, 1}}};
  const std::pair counted{in_a_step(jacobi), in_a_step(hidden(jacobi))};
  EXPECT_EQ(counted, world.size() == 1 ? std::pair(0.0, 0.0) : expected.at(GetParam().kind));
}

TEST_P(EveryMethodAcrossRanks, EndsAtOnceWithAnExactPreconditioner)
{
  System tiny(from_dense({{2, 0, 0}, {0, 3, 0}, {0, 0, 7}}));
  SolverControl control(5, 1e-13);
  GetParam().solve(control, tiny.A, tiny.x, tiny.b, PreconditionJacobi(tiny.A));
  EXPECT_EQ(control.last_step(), 1);
  EXPECT_LT(tiny.whole.relative_residual(gathered(tiny.x), tiny.rhs), 1e-14);
}

TEST_P(EveryMethodAcrossRanks, FailsOnAllRanksForACauseOnOne)
{
  const bool is_last = world.rank() == world.size() - 1;
  SolverControl control(500, 1e-9);
  const auto stop_here = [&](unsigned step, double, const Vector &) {
    return is_last && step == 3 ? SolverControl::failure : SolverControl::success;
  };
  EXPECT_EQ(verdict_of([&] { GetParam().solve(control, A, x, b, jacobi, stop_here); }),
            Verdict::stopped_by_caller);
  EXPECT_EQ(control.last_step(), 3);

  int n_calls = 0;
  const Opaque<> spoiling{[&](auto &dst, const auto &src) {
    jacobi.vmult(dst, src);
    if (++n_calls > 2 && is_last)
      dst = not_a_number;
  }};
  EXPECT_EQ(verdict_of([&] { GetParam().solve(control, A, x, b, spoiling); }), Verdict::not_finite);
  EXPECT_THAT(world.all_gather(control.last_step()), testing::Each(control.last_step()));
}

INSTANTIATE_TEST_SUITE_P(, EveryMethodAcrossRanks, testing::ValuesIn(all_methods),
                         testing::PrintToStringParamName());

TEST(AcrossRanks, AWatcherSeesCurrentGhostsAndMustBeOnAllRanks)
{
  System system(dominant(0));
  Vector &x = system.x;
  x.reinit(system.A.column_partitioner());
  x.update_ghost_values();
  const PreconditionJacobi<Matrix> jacobi(system.A);
  SolverControl control(100, 1e-9);
  const auto compare_ghosts = [](unsigned, double, const Vector &iterate) {
    const Values seen = iterate.local().to_host(), whole = iterate.gather();
    for (std::size_t i = 0; i < seen.size(); ++i)
      ASSERT_EQ(seen[i], whole[iterate.get_partitioner()->local_to_global(i)]);
  };
  SolverCG<Vector> watched(control), watched_here(control);
  watched.connect(compare_ghosts);
  watched.solve(system.A, x, system.b, jacobi);
  EXPECT_GT(control.last_step(), 3);

  const Communicator world = Communicator::world();
  if (world.size() == 1)
    return;
  if (world.rank() == 0)
    watched_here.connect(compare_ghosts);
  FELA_EXPECT_REFUSAL(watched_here.solve(system.A, x, system.b, jacobi), "connect one on all");
  EXPECT_TRUE(x.has_ghost_elements());
}

TEST(AcrossRanks, ConjugateGradientsKeepTheirPaceOnAnIllConditionedMatrix)
{
  const auto check = []<typename Number>(Number tolerance) {
    const HostMatrix whole = five_point(50);
    const Values rhs = random_values(2500);
    const auto A = distributed<Number>(whole);
    DistributedVector<Number> x(A.row_partitioner());
    DeviceVector<Number> serial_x(2500);
    ReductionControl serial(500, 0, tolerance), control = serial;
    SolverCG<DeviceVector<Number>>(serial).solve(whole.on_device<Number>(), serial_x, to_device<Number>(rhs),
                                                 PreconditionIdentity());
    SolverCG<DeviceVector<Number>>(control).solve(
        A, x.owned(), distributed<Number>(rhs, A.row_partitioner()).owned(), PreconditionIdentity());
    EXPECT_NEAR(control.last_step(), serial.last_step(), 2);
    EXPECT_LT(whole.relative_residual(gathered(x), rhs), 2 * tolerance);
  };
  check(1e-12);
  check(1e-4F);
}

TEST(AcrossRanks, SpectraAndPolynomialsAreThoseOfOneProcess)
{
  System s(dominant(0));
  const auto serial_A = s.whole.on_device();
  DeviceVector<double> serial_x(s.rhs.size());
  const auto serial = estimate_spectrum(serial_A, PreconditionJacobi(serial_A), serial_x);
  const auto estimate = estimate_spectrum(OwnOperator{s.A}, PreconditionJacobi(s.A), s.x);
  EXPECT_NEAR(estimate.largest, serial.largest, 1e-10);
  EXPECT_NEAR(estimate.smallest, serial.smallest, 1e-10);

  PreconditionChebyshev<> serial_polynomial;
  serial_polynomial.initialize(serial_A, {4, 20});
  serial_polynomial.vmult(serial_x, to_device(s.rhs));
  PreconditionChebyshev<Matrix, Vector> polynomial;
  polynomial.initialize(s.A, {4, 20});
  polynomial.vmult(s.x, s.b);
  EXPECT_LT(distance(serial_x, gathered(s.x)), 1e-10);

  SolverControl control(20, 1e-9);
  SolverCG<Vector>(control).solve(s.A, s.x, s.b, polynomial);
  EXPECT_LT(residual_norm(s.A, s.x, s.b), 2e-9);
}

TEST(AcrossRanks, BlockJacobiIsThatOfOneProcess)
{
  System s(poisson_3d(3, 3), 3);
  DeviceVector<double> serial_x(s.rhs.size());
  PreconditionBlockJacobi(s.whole.on_device(), 3).vmult(serial_x, to_device(s.rhs));
  PreconditionBlockJacobi(s.A, 3).vmult(s.x, s.b);
  EXPECT_EQ(gathered(s.x), to_host(serial_x));
}

TEST(AcrossRanks, IncompleteFactorsInvertEachRanksTridiagonalBlock)
{
  System s(tridiagonal(40));
  const Share share(40);
  const auto check = [&](const auto &factors) {
    factors.vmult(s.x, s.b);
    EXPECT_LT(distance(tridiagonal(share.size()) * to_host(s.x.owned()), share.of(s.rhs)), 1e-12);
    SolverControl control(2 * Communicator::world().size(), 1e-8); // the blocks differ from A by a low rank
    SolverCG<Vector>(control).solve(s.A, s.x, s.b, factors);
  };
  check(CUDAWrappers::PreconditionILU<>(s.A));
  check(CUDAWrappers::PreconditionIC<>(s.A));
}

TEST(AcrossRanks, PreconditionersRefuseABadRowOnAllRanks)
{
  HostMatrix whole = tridiagonal(40);
  whole(39, 39) = 0;
  const Matrix A = distributed(whole);
  FELA_EXPECT_REFUSAL(PreconditionJacobi{A}, "in row 39");
  FELA_EXPECT_REFUSAL(CUDAWrappers::PreconditionIC<>{A}, "row");
  FELA_EXPECT_REFUSAL(PreconditionBlockJacobi(A, 1), "cannot invert diagonal block");
  Vector x(7);
  SolverControl control;
  FELA_EXPECT_REFUSAL(SolverCG<Vector>(control).solve(A, x, Vector(7), PreconditionIdentity()),
                      "7 entries where 40");
}

TEST(AcrossRanks, NullSpacesAreProjectedOut)
{
  HostMatrix neumann = tridiagonal(30);
  neumann(0, 0) = neumann(29, 29) = 1;
  System s(neumann);
  s.x = 1;
  const NullSpace<double> constants(std::vector{s.x});
  constants.project(s.b);
  EXPECT_NEAR(s.b.mean_value(), 0, 1e-15);

  s.x = 0;
  SolverControl control(40, 1e-10);
  SolverCG<Vector>(control).solve(s.A, s.x, s.b, Projected(PreconditionJacobi(s.A), constants));
  EXPECT_NEAR(s.x.mean_value(), 0, 1e-12);
  EXPECT_LT(neumann.relative_residual(gathered(s.x), gathered(s.b)), 1e-9);

  // Plain vectors do not know the ranks, so the operator must name them.
  s.x = 0;
  SolverCG<>(control).solve(Projected(s.A, constants), s.x.owned(), s.b.owned(), PreconditionJacobi(s.A));
  EXPECT_LT(neumann.relative_residual(gathered(s.x), gathered(s.b)), 1e-9);

  Projected(OwnOperator{s.A}, constants).vmult(s.b, s.x);
  EXPECT_LT(distance(gathered(s.b), neumann * gathered(s.x)), 1e-12);
}
} // namespace
} // namespace fela::test
