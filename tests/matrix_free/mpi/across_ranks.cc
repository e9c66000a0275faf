#include "fe/mpi/twins.h"
#include "matrix_free/adapted_square.h"

#include <fela/driver/linear_solver.h>
#include <fela/fe/grid_generator.h>
#include <fela/multigrid/amg.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/identity.h>

namespace fela::test
{
namespace
{
using Shared = DistributedVector<double>;

AffineConstraints constraints_on(const DoFHandler &dofs, bool is_periodic)
{
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(
      dofs, 2, [](const Coordinates &x, int c) { return x[0] * (1 - x[0]) + c; }, constraints);
  if (is_periodic)
    DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
  constraints.close();
  return constraints;
}

template <int dim>
void expect_serial_results(const Twins &twins, bool is_periodic,
                           const std::function<Physics(const Vector &)> &physics)
{
  const auto operator_on = [&](const DoFHandler &dofs, const AffineConstraints &constraints) {
    const MatrixFree<dim> data(dofs, constraints);
    return MatrixFreeOperator(data,
                              physics(sampled(data, [](const Coordinates &x) { return 1 + x[0] * x[1]; })));
  };
  const AffineConstraints serial_constraints = constraints_on(twins.serial, is_periodic);
  const AffineConstraints constraints = constraints_on(twins.dofs, is_periodic);
  const auto serial = operator_on(twins.serial, serial_constraints), A = operator_on(twins.dofs, constraints);
  ASSERT_EQ(A.m(), serial.m());

  Vector serial_x = random_vector(serial.n()), serial_b(serial.m());
  Shared x = twins.distributed(serial_x), b(twins.dofs.partitioner()), diagonal = b;
  serial.vmult(serial_b, serial_x);
  serial.subtract_prescribed(serial_b, serial_constraints);
  A.vmult(b, x);
  A.subtract_prescribed(b, constraints);
  EXPECT_LT(twins.distance(b, serial_b), 1e-12);
  diagonal.owned() = A.diagonal();
  EXPECT_LT(twins.distance(diagonal, serial.diagonal()), 1e-12);

  const unsigned serial_steps =
      cg_steps(serial, serial_x, serial_b, PreconditionMG(serial, {.coarse_size = 50}), 1e-11);
  const auto solve = [&](Shared &result) {
    return cg_steps(A, result, b, PreconditionMG(A, {.coarse_size = 50}), 1e-11);
  };
  EXPECT_LE(solve(x), 1.2 * serial_steps);
  EXPECT_LT(twins.distance(x, serial_x), 1e-7);
  Shared again;
  solve(again);
  EXPECT_EQ(again.gather(), x.gather());

  PreconditionChebyshev<MatrixFreeOperator<double>, Shared> chebyshev;
  chebyshev.initialize(A, {4, 20});
  cg_steps(A, x, b, chebyshev, 1e-11);
  EXPECT_LT(twins.distance(x, serial_x), 1e-7);
}

template <int dim>
Physics diffusion(const Vector &a)
{
  return physics::laplace<dim>(a);
}
} // namespace

TEST(MatrixFreeAcrossRanks, GivesTheSerialResultsOnScatteredCells)
{
  const Mesh whole = bent(scrambled_mesh(cubes<3>, 3));
  expect_serial_results<3>({whole, scattered(whole), FE_Q(3)}, false, diffusion<3>);
  expect_serial_results<3>({whole, scattered(whole), FESystem(FE_Q(2), 3)}, false,
                           [](const Vector &lambda) { return physics::elasticity<3>(lambda, 1.0); });
}

TEST(MatrixFreeAcrossRanks, CoarsensRefinedPeriodicMeshes)
{
  const Mesh coarse = GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 4);
  expect_serial_results<2>(
      {GridTools::refine_global(coarse, 2), GridTools::refine_global(scattered(coarse), 2), FE_Q(4)}, true,
      diffusion<2>);
}

TEST(MatrixFreeAcrossRanks, CoarsensNodesThatHangOnAnotherRanksCells)
{
  const Communicator world = Communicator::world();
  const bool has_left = world.rank() == 0, has_right = world.rank() == world.size() - 1;
  const auto part_of = [&](const auto &whole, std::size_t n_left) {
    return std::span(whole.begin() + (has_left ? 0 : n_left),
                     has_right ? whole.end() : whole.begin() + n_left);
  };
  for (const int degree : {2, 4})
  {
    const AdaptedSquare square(degree, 4);
    const auto positions = part_of(square.positions, square.n_left);
    const auto indices = part_of(square.indices, square.indices.size() / 5);
    const LocalIndices local(
        IndexArray(indices).to_device<Offset>(indices.size(), default_executor(), "indices"),
        positions.size(), world);
    const AffineConstraints constraints = square.constraints_on(local.partitioner);
    const MatrixFreeCells cells{.degree = degree,
                                .dof_indices = {local.indices.data(), indices.size()},
                                .vertices = part_of(square.vertices, square.vertices.size() / 5)};
    const MatrixFreeOperator A(MatrixFree<2>(cells, constraints, gauss(degree + 1)), physics::laplace<2>());

    Shared x, b(local.partitioner);
    A.subtract_prescribed(b, constraints);
    EXPECT_LE(cg_steps(A, x, b, PreconditionMG(A), 1e-12), 16U);
    constraints.distribute(x);
    const std::vector<double> values = x.owned().to_host();
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_NEAR(values[i], square.harmonic(positions[i]), 1e-9);
  }
}

TEST(MatrixFreeAcrossRanks, ProductsAndSolvesKeepAFieldsGhosts)
{
  const DoFHandler dofs(scattered(scrambled_mesh(cubes<2>, 4)), FE_Q(2));
  const AffineConstraints constraints = constraints_on(dofs, false);
  DistributedMatrix<double> matrix;
  Shared b, u(dofs.partitioner());
  Assembler(dofs, constraints).assemble(matrix, b, {forms::Diffusion<2>{}, forms::Source<2>{1.0}});
  const MatrixFreeOperator A(MatrixFree<2>(dofs, constraints), physics::laplace<2>());
  SolverControl control(100, 1e-10), one_step(1, 0);

  u.update_ghost_values();
  const std::function<void()> writers[] = {
      [&] { A.vmult(u, b); },
      [&] { matrix.vmult_add(u, b); },
      [&] { matrix.Tvmult(u, b); },
      [&] { SolverCG<Shared>(control).solve(A, u, b, PreconditionMG(A)); },
      [&] { A.subtract_prescribed(u, constraints); },
      [&] { EXPECT_THROW(SolverCG<Shared>(one_step).solve(A, u, b, PreconditionJacobi(A)), NoConvergence); },
      [&] { PreconditionJacobi(matrix).vmult(u, b); },
      [&] { LinearSolver(matrix).solve(u, b); }};
  for (const auto &write : writers)
  {
    write();
    const Values kept = u.local().to_host();
    ASSERT_TRUE(u.has_ghost_elements());
    u.update_ghost_values();
    EXPECT_EQ(kept, u.local().to_host());
  }
}

TEST(MatrixFreeAcrossRanks, RaisesOneRanksErrorOnAll)
{
  const Communicator world = Communicator::world();
  const DoFHandler dofs(scattered(scrambled_mesh(cubes<2>, 4)), FE_Q(2));
  const MatrixFree<2> data(dofs, constraints_on(dofs, false));
  const Vector by_cell(data.n_cells() + (world.rank() == world.size() - 1 ? 1 : 0));
  FELA_EXPECT_REFUSAL(MatrixFreeOperator(data, physics::laplace<2>(by_cell)), "a coefficient has");
}

TEST(MatrixFreeAcrossRanks, RefusesAVectorThatFitsOnSomeRanksOnly)
{
  const Communicator world = Communicator::world();
  if (world.size() == 1)
    GTEST_SKIP() << "needs several ranks";
  const DoFHandler dofs(scattered(scrambled_mesh(cubes<2>, 4)), FE_Q(2));
  const AffineConstraints constraints = constraints_on(dofs, false);
  const MatrixFree<2> data(dofs, constraints);
  const MatrixFreeOperator A(data, physics::laplace<2>());
  DistributedMatrix<double> matrix;
  Assembler(dofs, constraints).assemble(matrix, {forms::Diffusion<2>{}});

  const std::size_t n = dofs.partitioner()->locally_owned_size() + (world.rank() == 0 ? 1 : 0);
  Shared fitting(dofs.partitioner()),
      longer(std::make_shared<Partitioner>(n, std::vector<Partitioner::size_type>(), world));
  const Shared b(longer.get_partitioner());
  SolverControl control(10, 0);
  const std::function<void()> uses[] = {
      [&] { A.vmult(fitting, longer); },
      [&] { A.vmult_add(longer, fitting); },
      [&] { A.subtract_prescribed(longer, constraints); },
      [&] { data.cell_loop(physics::laplace<2>(), longer, fitting); },
      [&] { PreconditionMG(A).vmult(fitting, longer); },
      [&] { PreconditionAMG<double>(matrix).vmult(longer, fitting); },
      [&] { SolverCG<Shared>(control).solve(A, longer, b, PreconditionIdentity()); }};
  for (const auto &use : uses)
    EXPECT_THAT(use, throws(concatenate("the vector has ", A.m() + 1, " entries")));
}
} // namespace fela::test
