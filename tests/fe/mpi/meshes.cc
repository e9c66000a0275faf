#include "fe/mpi/twins.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>

namespace fela::test
{
namespace
{
using GridGenerator::subdivided_hyper_cube;
using GridTools::distribute;
using GridTools::refine_global;

/// Each unknown has one owner, ghosts stand for the right unknowns, and all ranks see the boundary alike.
void expect_same_unknowns(const Twins &twins)
{
  const DoFHandler &dofs = twins.dofs;
  EXPECT_EQ(dofs.n_dofs(), twins.serial.n_dofs());
  const Values values = random_values(twins.serial.n_dofs());
  const DistributedVector<double> v = twins.distributed(Vector(values));
  EXPECT_TRUE(std::ranges::is_permutation(v.gather(), values));
  v.update_ghost_values();
  EXPECT_EQ(v.local().to_host(), twins.local(values));

  const auto flags_on_boundary = [](const DoFHandler &of) {
    Values flags(of.n_local_dofs());
    for (const std::size_t node : of.boundary_nodes({1, 2}).to_host())
      std::fill_n(&flags[node * of.n_components()], of.n_components(), 1);
    return flags;
  };
  EXPECT_EQ(flags_on_boundary(dofs), twins.local(flags_on_boundary(twins.serial)));
}

TEST(DistributedMesh, HasTheSerialUnknownsForEveryKindOfCell)
{
  for (const auto &[cells, degree] : every_element())
    if (degree <= 3)
    {
      SCOPED_TRACE(ElementCase({cells, degree}));
      const Mesh whole = scrambled_mesh(cells, 3, 2);
      expect_same_unknowns({whole, scattered(whole), FESystem(FE_Q(degree), 1 + degree % 2)});
    }
}

TEST(DistributedMesh, RefinesAsTheWholeDoes)
{
  const auto bend = [](const Coordinates &x) {
    return Coordinates{x[0], x[1] * (1 + 0.3 * x[0] * x[0]), x[2]};
  };
  for (const Cells cells : {Cells::mixed, Cells::tetrahedra, Cells::hexahedra})
  {
    const Mesh coarse = scrambled_mesh(cells, 3, 1);
    const auto shape = [&](const Mesh &mesh) {
      return refine_global(GridTools::transform(bend, GridTools::with_second_order(refine_global(mesh))));
    };
    const Mesh whole = shape(coarse), part = shape(scattered(coarse));
    EXPECT_EQ(part.n_global_cells(), whole.n_cells());
    EXPECT_NEAR(part.volume(), 1.1, 1e-12);
    expect_same_unknowns({whole, part, FE_Q(1)});
    expect_same_unknowns({*whole.coarser(), *part.coarser(), FE_Q(2)});
  }
}

TEST(DistributedMesh, IsBalancedAndKeepsNamesAndCoarserMeshes)
{
  const Communicator world = Communicator::world();
  const Mesh whole = refine_global(subdivided_hyper_cube(CellKind::triangle, 4), 3);
  int n_calls = 0;
  const Mesh part = distribute([&] { return ++n_calls, whole; }, world);
  EXPECT_EQ(n_calls, world.rank() == 0 ? 1 : 0);
  EXPECT_EQ(world.sum(part.n_cells()), whole.n_cells());
  EXPECT_LE(part.n_cells(), 1.11 * whole.n_cells() / world.size());
  EXPECT_LE(world.sum(part.n_vertices()), 1.15 * whole.n_vertices());
  EXPECT_EQ(part.boundary_id("top"), 3);
  EXPECT_EQ(part.boundary_ids(), whole.boundary_ids());

  ASSERT_NE(part.coarser(), nullptr);
  EXPECT_EQ(4 * part.coarser()->n_cells(), part.n_cells());
  const Values old_vertices = part.coarser()->arrays().vertices.to_host();
  EXPECT_EQ(part.arrays().vertices.copy_of_first(old_vertices.size()).to_host(), old_vertices);
  expect_same_unknowns({whole, part, FE_Q(1)});
  expect_same_unknowns({*whole.coarser(), *part.coarser(), FE_Q(1)});
}

TEST(DistributedMesh, MayHaveFewerCellsThanRanks)
{
  const Mesh cell = subdivided_hyper_cube(CellKind::hexahedron, 1);
  expect_same_unknowns(
      {refine_global(cell), refine_global(distribute(cell, Communicator::world())), FE_Q(2)});
}

TEST(DistributedMesh, TakesAnOrderOfEachRanksOwnNodes)
{
  const Mesh whole = scrambled_mesh(Cells::mixed, 4);
  const DoFHandler dofs(scattered(whole), FESystem(FE_Q(2), 2));
  const std::vector<Index> order = random_permutation(dofs.n_locally_owned_dofs() / 2);
  const DoFHandler renumbered = dofs.renumbered(Buffer<Index>(order));
  expect_same_unknowns({{whole, dofs.get_fe()}, renumbered});
  const Values before = dofs.owned_support_points().to_host(),
               after = renumbered.owned_support_points().to_host();
  EXPECT_EQ(after.size(), 2 * order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    EXPECT_EQ(after[2 * i], before[2 * std::size_t(order[i])]);
}

TEST(DistributedMesh, ThrowsOneRanksErrorOnAll)
{
  const Communicator world = Communicator::world();
  const Mesh whole = subdivided_hyper_cube(CellKind::quadrilateral, 4), part = distribute(whole, world);
  FELA_EXPECT_REFUSAL(distribute([] { return Mesh(MeshData{}); }, world), "a mesh needs cells");
  FELA_EXPECT_REFUSAL(distribute(whole, std::vector(16, 7), world), "cell 0 is given to rank 7");
  FELA_EXPECT_REFUSAL(distribute(whole, {0}, world), "1 ranks for 16 cells");
  FELA_EXPECT_REFUSAL(refine_global(scattered(whole), 20), "too large");

  const auto fold_corner = [](const Coordinates &x) {
    return x[0] + x[1] == 2 ? Coordinates{0.5, 0.5, 0} : x;
  };
  FELA_EXPECT_REFUSAL(GridTools::transform(fold_corner, part), "is tangled");

  const DoFHandler dofs(part, FE_Q(1));
  FELA_EXPECT_REFUSAL(dofs.boundary_nodes(9), "the mesh has 0, 1, 2, 3");
  const auto fail_in_corner = [](const Coordinates &x, int) {
    return require(x[0] + x[1] < 2, "no value here"), 0.0;
  };
  AffineConstraints constraints(dofs);
  DistributedVector<double> u;
  FELA_EXPECT_REFUSAL(VectorTools::interpolate_boundary_values(dofs, 1, fail_in_corner, constraints),
                      "no value here");
  FELA_EXPECT_REFUSAL(VectorTools::interpolate_on_host(dofs, fail_in_corner, u), "no value here");
  FELA_EXPECT_REFUSAL(VectorTools::compute_norms(dofs, Vector(world.rank() == 0 ? 99 : dofs.n_local_dofs())),
                      "the field's vector");
}
} // namespace
} // namespace fela::test
