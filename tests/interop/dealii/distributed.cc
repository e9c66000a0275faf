#include "support/checks.h"

// After GoogleMock, one of whose functions has the name of a macro of deal.II.
#include "interop/dealii/discretisation.h"

#include <fela/interop/dealii.h>
#include <fela/preconditioners/jacobi.h>

#include <deal.II/distributed/tria.h>
#include <deal.II/lac/la_parallel_block_vector.h>
#include <deal.II/lac/precondition.h>
#include <deal.II/lac/trilinos_block_sparse_matrix.h>
#include <deal.II/lac/trilinos_solver.h>
#include <deal.II/lac/trilinos_sparsity_pattern.h>

namespace fela::test
{
namespace
{
namespace wrappers = dealii::TrilinosWrappers;

/// Plane elasticity on any number of ranks.
class AcrossRanks : public testing::Test
{
protected:
  static void SetUpTestSuite()
  {
    int argc = 1;
    char name[] = "test-dealii", *arguments[] = {name, nullptr}, **argv = arguments;
    mpi.emplace(argc, argv, 1);
  }
  static void TearDownTestSuite() { mpi.reset(); }

  void set_up(void (*renumber)(dealii::DoFHandler<2> &) = as_distributed, unsigned degree = 1)
  {
    make_beam(mesh, 3, 3);
    space.emplace(mesh, dealii::FESystem<2>(dealii::FE_Q<2>(degree), 2), renumber);
    const dealii::IndexSet &owned = space->dofs.locally_owned_dofs();
    wrappers::SparsityPattern pattern(owned, MPI_COMM_WORLD);
    dealii::DoFTools::make_sparsity_pattern(space->dofs, pattern, space->constraints, false);
    pattern.compress();
    A.reinit(pattern);
    for (wrappers::MPI::Vector *v : {&x, &b, &expected})
      v->reinit(owned, MPI_COMM_WORLD);
    space->assemble(elasticity, A, b);
    dealii::SolverControl unused;
    wrappers::SolverDirect(unused).solve(A, expected, b);
    settings.preconditioner = PreconditionerKind::amg;
  }

  static inline std::optional<dealii::Utilities::MPI::MPI_InitFinalize> mpi;
  dealii::parallel::distributed::Triangulation<2> mesh{MPI_COMM_WORLD};
  std::optional<Discretisation<2>> space;
  wrappers::SparseMatrix A;
  wrappers::MPI::Vector x, b, expected;
  SolverSettings<double> settings;
};

TEST_F(AcrossRanks, TrilinosWrappersNeedNoContiguousNumbering)
{
  set_up(by_components);
  LinearSolver solver(A, nodes_of(space->dofs), settings);
  EXPECT_LE(solver.solve(x, b).steps, 25);
  EXPECT_LT(relative_distance(x, expected), 1e-8);
  solver.update(A *= 2);
  solver.solve(x, b);
  EXPECT_LT(relative_distance(x *= 2, expected), 1e-8);
}

TEST_F(AcrossRanks, BlockMatricesAreJoined)
{
  set_up(by_components);
  const dealii::IndexSet &owned = space->dofs.locally_owned_dofs();
  const auto half = owned.size() / 2;
  const std::vector<dealii::IndexSet> blocks{owned.get_view(0, half), owned.get_view(half, 2 * half)};
  wrappers::BlockSparsityPattern pattern(blocks, MPI_COMM_WORLD);
  dealii::DoFTools::make_sparsity_pattern(space->dofs, pattern, space->constraints, false);
  pattern.compress();
  wrappers::BlockSparseMatrix K;
  K.reinit(pattern);
  wrappers::MPI::BlockVector f(blocks, MPI_COMM_WORLD);
  dealii::LinearAlgebra::distributed::BlockVector<double> u(blocks, MPI_COMM_WORLD);
  space->assemble(elasticity, K, f);

  EXPECT_LE(LinearSolver(K, nodes_of(space->dofs), settings).solve(u, f).steps, 25);
  for (const auto i : owned)
    x(i) = u(i);
  x.compress(dealii::VectorOperation::insert);
  EXPECT_LT(relative_distance(x, expected), 1e-8);
}

TEST_F(AcrossRanks, TheirGhostsFollowTheSolution)
{
  set_up();
  const dealii::IndexSet &owned = space->dofs.locally_owned_dofs();
  dealii::LinearAlgebra::distributed::Vector<double> u(owned, space->relevant, MPI_COMM_WORLD);
  u.update_ghost_values();
  LinearSolver solver(A, nodes_of(space->dofs), settings);
  solver.solve(u, b);

  wrappers::MPI::Vector ghosted(owned, space->relevant, MPI_COMM_WORLD);
  ghosted = expected;
  const double tolerance = 1e-8 * expected.linfty_norm();
  for (const auto i : space->relevant)
    EXPECT_NEAR(u(i), std::as_const(ghosted)(i), tolerance);
  if (ghosted.has_ghost_elements())
  {
    FELA_EXPECT_REFUSAL(solver.solve(ghosted, b), "has ghost entries");
  }
}

TEST_F(AcrossRanks, SettingAnEntryOnOneRankLeavesAllAgreedOnTheGhosts)
{
  set_up();
  const ImportedMatrix<double> imported(A);
  ForDealII<DistributedVector<double>> v(imported.matrix().column_partitioner());
  const Communicator &world = imported.matrix().get_mpi_communicator();
  v.update_ghost_values();
  if (v.in_local_range(0))
    v(0) = 3;
  ASSERT_TRUE(world.all(v.has_ghost_elements()));
  v *= 2; // exchanges ghosts only on ranks that have them
  EXPECT_EQ(v.l1_norm(), 6);
}

TEST_F(AcrossRanks, AGhostedVectorOfTheWrongSizeIsRefusedOnAllRanks)
{
  set_up();
  dealii::LinearAlgebra::distributed::Vector<double> u(space->dofs.locally_owned_dofs(), space->relevant,
                                                       MPI_COMM_WORLD);
  u.update_ghost_values();
  const Communicator world = Communicator::world();
  const DistributedVector<double> longer(std::make_shared<Partitioner>(
      u.locally_owned_size() + (world.rank() == 0 ? 1 : 0), std::vector<Partitioner::size_type>(), world));
  FELA_EXPECT_REFUSAL(export_vector(u, longer), "the other library's vector has");
}

TEST_F(AcrossRanks, OurMultigridServesTheirSolver)
{
  set_up(by_components);
  dealii::ReductionControl control(30, 0, 1e-9);
  dealii::SolverCG<wrappers::MPI::Vector>(control).solve(A, x, b, PreconditionAMG(A, nodes_of(space->dofs)));
  EXPECT_LT(relative_distance(x, expected), 1e-8);
}

TEST_F(AcrossRanks, TheirMeshServesOurMatrixFreeOperator)
{
  using Vector = ForDealII<DistributedVector<double>>;
  set_up(as_distributed, 2);
  const auto data = ImportedSpace(space->mapping, space->dofs, space->constraints).matrix_free();
  const ForDealII<MatrixFreeOperator<double>> ours(data, physics::elasticity<2>(2.0, 1.0));
  Vector u(data.get_vector_partitioner()), f(u);
  import_vector(f, b);
  dealii::ReductionControl control(30, 0, 1e-9);
  dealii::SolverCG<Vector>(control).solve(dealii::linear_operator<Vector>(data, ours), u, f,
                                          PreconditionMG<double>(ours));
  export_vector(x, u);
  EXPECT_LT(relative_distance(x, expected), 1e-8);

  by_components(space->dofs);
  if (Communicator::world().size() > 1)
  {
    FELA_EXPECT_REFUSAL(ImportedSpace(space->mapping, space->dofs, space->constraints),
                        "one range of unknowns");
  }
}

TEST_F(AcrossRanks, OurTypesServeTheirSolver)
{
  using Vector = ForDealII<DistributedVector<double>>;
  using Matrix = ForDealII<DistributedMatrix<double>>;
  using Jacobi = PreconditionJacobi<DistributedMatrix<double>>;
  set_up();
  const Matrix ours(ImportedMatrix<double>(A).matrix().share());
  Vector u(ours.row_partitioner()), f(u);
  import_vector(f, b);

  dealii::PreconditionChebyshev<Matrix, Vector, Jacobi> chebyshev;
  decltype(chebyshev)::AdditionalData data(4, 30, 15);
  data.preconditioner = std::make_shared<Jacobi>(ours);
  data.constraints.copy_from(space->constraints);
  chebyshev.initialize(ours, data);
  dealii::ReductionControl control(200, 0, 1e-9);
  dealii::SolverCG<Vector> cg(control);
  dealii::inverse_operator(dealii::linear_operator<Vector>(ours), cg, chebyshev).vmult(u, f);
  export_vector(x, u);
  EXPECT_LT(relative_distance(x, expected), 1e-8);
}
} // namespace
} // namespace fela::test
