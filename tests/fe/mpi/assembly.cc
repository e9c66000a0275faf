#include "fe/mpi/twins.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>

namespace fela::test
{
namespace
{
using namespace forms;
using GridGenerator::subdivided_hyper_cube;
using Shared = DistributedVector<double>;

constexpr auto wave = [](const Coordinates &x, int c) { return std::sin(3 * x[0] + c) + x[1] * x[2]; };

AffineConstraints wave_on(const DoFHandler &dofs, const BoundaryIds &ids)
{
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, ids, wave, constraints);
  return constraints;
}

/// Compares the right-hand sides, and the matrices through a product.
void expect_same_system(const Twins &rows, const Twins &columns, Assembler serial, Assembler across,
                        const std::vector<Term> &terms)
{
  Matrix A;
  Vector b, product(rows.serial.n_dofs());
  serial.assemble(A, b, terms);
  const Vector x(random_values(A.n()));
  A.vmult(product, x);

  DistributedMatrix<double> B;
  Shared c, shared_product(rows.dofs.partitioner());
  across.assemble(B, c, terms);
  B.vmult(shared_product, columns.distributed(x));
  EXPECT_LT(rows.distance(c, b), 1e-13 * b.linfty_norm());
  EXPECT_LT(rows.distance(shared_product, product), 1e-13 * product.linfty_norm());
  EXPECT_EQ(B.n_nonzero_elements(), A.n_nonzero_elements());
}

void expect_same_system(const Twins &twins, AffineConstraints serial, AffineConstraints across,
                        const std::vector<Term> &terms)
{
  serial.close();
  across.close();
  EXPECT_EQ(across.n_constraints(), serial.n_constraints());
  expect_same_system(twins, twins, {twins.serial, serial}, {twins.dofs, across}, terms);

  Vector x(random_values(twins.serial.n_dofs()));
  Shared y = twins.distributed(x);
  serial.distribute(x);
  across.distribute(y);
  EXPECT_LT(distance(y.local(), twins.local(x.to_host())), 1e-13);
  serial.set_zero(x);
  across.set_zero(y);
  EXPECT_LT(distance(y.local(), twins.local(x.to_host())), 1e-13);

  y = twins.distributed(x = Vector(random_values(x.size(), 2)));
  y.update_ghost_values();
  serial.condense(x);
  across.condense(y);
  EXPECT_LT(twins.distance(y, x), 1e-13);
}

TEST(DistributedAssembly, GivesTheSerialSystemWithBoundaryValues)
{
  for (const Cells cells : {Cells::tetrahedra, Cells::hexahedra})
  {
    const Mesh whole = scrambled_mesh(cells, 3, 2);
    const Twins twins(whole, scattered(whole), FESystem(FE_Q(cells == Cells::hexahedra ? 2 : 1), 3));
    expect_same_system(twins, wave_on(twins.serial, {0, 5}), wave_on(twins.dofs, {0, 5}),
                       {Elasticity<3>{2.0, 1.0}, on_boundary({1, 4}, Mass<3, 3>{}),
                        on_boundary(2, Source<3, 3>{Tensor<1, 3>{1, 2, 3}})});
  }
}

TEST(DistributedAssembly, KeepsTheWholeDiagonalOfConstrainedRows)
{
  // The cells' shares of a diagonal entry differ in sign.
  const Mesh whole = scrambled_mesh(Cells::mixed, 5);
  const Twins twins(whole, scattered(whole), FE_Q(1));
  expect_same_system(twins, wave_on(twins.serial, 0), wave_on(twins.dofs, 0),
                     {Convection<2>{Tensor<1, 2>{1, 3}, 0.0, 0}, Source<2>{1.0}});
}

TEST(DistributedAssembly, GivesTheSerialSystemWithPeriodicity)
{
  const Mesh whole = subdivided_hyper_cube(CellKind::hexahedron, 3);
  const auto periodic = [](const DoFHandler &dofs) {
    AffineConstraints constraints = wave_on(dofs, 4);
    DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, constraints);
    DoFTools::make_periodicity_constraints(dofs, 3, 2, 1, constraints);
    return constraints;
  };
  for (const Mesh &part : {scattered(whole), GridTools::distribute(whole, Communicator::world())})
  {
    const Twins twins(whole, part, FE_Q(2));
    expect_same_system(twins, periodic(twins.serial), periodic(twins.dofs), {Diffusion<3>{}, Source<3>{1.0}});
  }
}

TEST(DistributedAssembly, TakesChainsOfConstraintsFromAnyRank)
{
  const Communicator world = Communicator::world();
  const Mesh whole = scrambled_mesh(Cells::mixed, 6);
  const Twins twins(whole, scattered(whole), FE_Q(1));
  const std::vector<Offset> global = twins.global_numbers();
  const std::vector<Index> i = random_permutation(global.size());
  AffineConstraints serial = wave_on(twins.serial, 2), across = wave_on(twins.dofs, 2);
  for (int k = 0; k < 12; ++k)
  {
    serial.add_constraint(i[k], {{i[k + 1], 0.75}, {i[k + 20], 0.5}}, k);
    if (k % world.size() == world.rank() || k == 3)
      across.add_constraint(global[i[k]], {{global[i[k + 1]], 0.75}, {global[i[k + 20]], 0.5}}, k);
  }
  expect_same_system(twins, std::move(serial), std::move(across), {Diffusion<2>{}, Source<2>{1.0}});
}

TEST(DistributedAssembly, CouplesTwoSpaces)
{
  const Mesh whole = subdivided_hyper_cube(CellKind::triangle, 3), part = scattered(whole);
  const Twins velocity(whole, part, FESystem(FE_Q(2), 2)), pressure(whole, part, FE_Q(1));
  const auto divergence = [](const DoFHandler &p, const DoFHandler &u) {
    AffineConstraints walls = wave_on(u, 2);
    DoFTools::make_periodicity_constraints(u, 0, 1, 0, walls);
    walls.close();
    return Assembler(p, zero_on(p, 3), u, walls);
  };
  expect_same_system(pressure, velocity, divergence(pressure.serial, velocity.serial),
                     divergence(pressure.dofs, velocity.dofs), {Divergence<2>{}});
}

TEST(DistributedAssembly, ReadsFieldsAndRepeatsBitForBitInPlace)
{
  const DoFHandler dofs(scattered(scrambled_mesh(Cells::tetrahedra, 3)), FE_Q(2));
  Shared f, ones(dofs.partitioner()), a, b, product(dofs.partitioner());
  VectorTools::interpolate_on_host(dofs, [](const Coordinates &x, int) { return x[0] * x[1]; }, f);
  const auto [L2_norm, H1_seminorm] = VectorTools::compute_norms(dofs, f);
  EXPECT_NEAR(L2_norm, 1.0 / 3, 1e-14);
  EXPECT_NEAR(H1_seminorm, std::sqrt(2.0 / 3), 1e-14);
  EXPECT_NEAR(VectorTools::compute_mean_value(dofs, f), 0.25, 1e-14);

  const std::vector<Term> terms{Mass<3>{Field(dofs, f)}, Source<3>{Field(dofs, f)}};
  DistributedMatrix<double> A, B, other;
  Assembler(dofs).assemble(A, a, terms);
  A.vmult(product, ones = 1);
  EXPECT_NEAR(product * ones, 0.25, 1e-14);
  EXPECT_NEAR(a * f, 1.0 / 9, 1e-14);

  Assembler assembler(dofs, {.workspace_bytes = 20000});
  assembler.assemble(B, {Diffusion<3>{}});
  assembler.assemble(other, {Mass<3>{}});
  const DistributedMatrix<double> handle = B.share();
  assembler.set_constraints(zero_on(dofs, {}));
  assembler.assemble(B, b, terms);
  EXPECT_EQ(handle.local().csr().values.to_host(), A.local().csr().values.to_host());
  EXPECT_EQ(b.gather(), a.gather());
  assembler.assemble(b, {terms[1]});
  EXPECT_EQ(b.gather(), a.gather());

  VectorTools::interpolate_on_host(dofs, [](const Coordinates &, int) { return 2.0; }, f);
  assembler.assemble(b, {terms[1]});
  EXPECT_NEAR(b * ones, 2, 1e-13);
}

TEST(DistributedAssembly, LeavesNoRankWithFarMoreThanItsShareOfMemory)
{
  const auto bytes_for = [](const Communicator &communicator) {
    const std::size_t before = pool_statistics().bytes_in_use;
    const Mesh coarse = GridTools::distribute(
        [] { return subdivided_hyper_cube(CellKind::quadrilateral, 25); }, communicator);
    default_executor().memory_pool().reset_peak();
    // A GPU's work arrays of fixed size would outweigh a small problem.
    const DoFHandler dofs(GridTools::refine_global(coarse, default_executor().is_cuda() ? 5 : 3), FE_Q(1));
    DistributedMatrix<double> A;
    Assembler(dofs, zero_on(dofs, 0), {.workspace_bytes = 100000}).assemble(A, {Diffusion<2>{}});
    return static_cast<double>(pool_statistics().peak_bytes_in_use - before);
  };
  const Communicator world = Communicator::world();
  EXPECT_LT(bytes_for(world), 1.5 * bytes_for({}) / world.size());
}

TEST(DistributedAssembly, ThrowsOneRanksErrorOnAll)
{
  const Communicator world = Communicator::world();
  const Mesh whole = scrambled_mesh(Cells::quadrilaterals, 4), part = scattered(whole);
  const DoFHandler dofs(part, FE_Q(1)), elsewhere(whole, FE_Q(1));
  Assembler assembler(dofs);
  DistributedMatrix<double> A;
  const Vector entries(16 * part.n_cells() + (world.rank() == 0 ? 1 : 0)), foreign(elsewhere.n_dofs());
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {element_matrices(entries)}), "element entries");
  FELA_EXPECT_REFUSAL(assembler.assemble(A, {Mass<2>{Field(elsewhere, foreign)}}), "another mesh");

  AffineConstraints cycle(dofs), lopsided(dofs);
  FELA_EXPECT_REFUSAL(DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, lopsided), "has no partner");
  if (world.rank() == 0)
    cycle.add_constraint(0, {{24, 1.0}});
  if (world.rank() == world.size() - 1)
    cycle.add_constraint(24, {{0, 1.0}});
  FELA_EXPECT_REFUSAL(cycle.close(), "unknown 0 leads into a cycle");

  if (world.size() == 1)
    return;
  Matrix serial;
  FELA_EXPECT_REFUSAL(assembler.assemble(serial, {Mass<2>{}}), "needs a DistributedMatrix");
  FELA_EXPECT_REFUSAL(assembler.set_constraints(zero_on(elsewhere, 0)), "shares out its unknowns otherwise");
  FELA_EXPECT_REFUSAL(Field(dofs, Shared(dofs.locally_owned_dofs(), world)), "DoFHandler's partitioner");
  FELA_EXPECT_REFUSAL(GridTools::distribute(part, world), "distributed already");
}
} // namespace
} // namespace fela::test
