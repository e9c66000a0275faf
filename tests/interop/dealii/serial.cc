#include "support/checks.h"

// After GoogleMock, one of whose functions has the name of a macro of deal.II.
#include "interop/dealii/discretisation.h"
#include "support/matrices.h"

#include <fela/interop/dealii.h>
#include <fela/lac/block_sparse_matrix.h>
#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/jacobi.h>

#include <deal.II/fe/fe_dgp.h>
#include <deal.II/fe/fe_dgq.h>
#include <deal.II/fe/fe_nedelec.h>
#include <deal.II/fe/fe_simplex_p.h>
#include <deal.II/fe/mapping_fe.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/lac/block_linear_operator.h>
#include <deal.II/lac/precondition.h>
#include <deal.II/lac/solver_bicgstab.h>
#include <deal.II/lac/solver_fire.h>
#include <deal.II/lac/solver_gmres.h>
#include <deal.II/lac/solver_minres.h>
#include <deal.II/lac/solver_qmrs.h>
#include <deal.II/lac/solver_relaxation.h>
#include <deal.II/lac/solver_richardson.h>
#include <deal.II/lac/sparse_direct.h>

#include <numbers>
#include <numeric>

namespace fela::test
{
namespace
{
using HostVector = dealii::Vector<double>;

template <typename Matrix, typename Vector>
Vector solve_directly(const Matrix &A, Vector b)
{
  dealii::SparseDirectUMFPACK().solve(A, b);
  return b;
}

dealii::ComponentMask mask_of(const std::vector<bool> &chosen)
{
  return dealii::ComponentMask(chosen);
}

SolverSettings<double> with_multigrid()
{
  SolverSettings<double> settings;
  settings.preconditioner = PreconditionerKind::amg;
  return settings;
}

TEST(TheirMatrices, ElasticityNeedsFewStepsInAnyNumbering)
{
  dealii::Triangulation<3> mesh;
  make_beam(mesh, 6, 2);
  for (const auto renumber : {&as_distributed<3>, &by_components<3>, &random_order<3>})
  {
    const Discretisation<3> space(mesh, dealii::FESystem<3>(dealii::FE_Q<3>(1), 3), renumber);
    const System<3> system(space, elasticity);
    HostVector x(system.b.size()), other(x);
    const unsigned steps =
        LinearSolver(system.A, nodes_of(space.dofs), with_multigrid()).solve(x, system.b).steps;
    EXPECT_LT(relative_distance(x, solve_directly(system.A, system.b)), 1e-8);
    EXPECT_LE(steps, 25);
    EXPECT_GT(LinearSolver(system.A, with_multigrid()).solve(other, system.b).steps, 3 * steps / 2);
  }
}

TEST(TheirMatrices, NodesLieAtTheSupportPointsOfACurvedMesh)
{
  dealii::Triangulation<2> mesh;
  dealii::GridGenerator::hyper_ball(mesh);
  const Discretisation<2> space(mesh, dealii::FESystem<2>(dealii::FE_Q<2>(3), 2));
  const dealii::MappingQ<2> straight(1), curved(3);
  for (const auto &[mapping, nodes] :
       {std::pair(&straight, nodes_of(space.dofs)), {&curved, nodes_of(space.dofs, curved)}})
  {
    std::vector<dealii::Point<2>> points(space.dofs.n_dofs());
    dealii::DoFTools::map_dofs_to_support_points(*mapping, space.dofs, points);
    const dealii::IndexSet second = dealii::DoFTools::extract_dofs(space.dofs, mask_of({false, true}));
    ASSERT_EQ(nodes.order().size(), points.size());
    for (std::size_t i = 0; i < points.size(); ++i)
    {
      EXPECT_EQ(second.is_element(nodes.order()[i]), i % 2 == 1);
      EXPECT_NEAR(nodes.coordinates()[i], points[nodes.order()[i]][i % 2], 1e-14);
    }
  }
}

TEST(TheirMatrices, NodesOfTrianglesAreTheirVertices)
{
  dealii::Triangulation<2> mesh;
  dealii::GridGenerator::subdivided_hyper_cube_with_simplices(mesh, 1, 2.0, 5.0);
  dealii::DoFHandler<2> dofs(mesh);
  dofs.distribute_dofs(dealii::FESystem<2>(dealii::FE_SimplexP<2>(1), 2));
  const Nodes nodes = nodes_of(dofs);
  ASSERT_EQ(nodes.coordinates().size(), 8);
  for (const auto &cell : dofs.active_cell_iterators())
    for (const unsigned v : cell->vertex_indices())
      for (const unsigned d : {0, 1})
        EXPECT_EQ(nodes.coordinates()[cell->vertex_dof_index(v, d)], cell->vertex(v)[d]);
}

class Stokes : public testing::Test
{
protected:
  Stokes()
  {
    make_beam(mesh, 1, 3);
    const std::vector<unsigned> block_of{0, 0, 1};
    space.emplace(mesh, fe, [&](auto &dofs) { dealii::DoFRenumbering::component_wise(dofs, block_of); });
    const auto sizes = dealii::DoFTools::count_dofs_per_fe_block(space->dofs, {0, 1});
    dealii::BlockDynamicSparsityPattern couplings(sizes, sizes);
    dealii::DoFTools::make_sparsity_pattern(space->dofs, couplings, space->constraints, false);
    pattern.copy_from(couplings);
    K.reinit(pattern);
    b.reinit(sizes);
    x.reinit(sizes);
    space->assemble(stokes, K, b);
  }

  dealii::Triangulation<2> mesh;
  const dealii::FESystem<2> fe{dealii::FESystem<2>(dealii::FE_Q<2>(2), 2), 1, dealii::FE_Q<2>(1), 1};
  std::optional<Discretisation<2>> space;
  dealii::BlockSparsityPattern pattern;
  dealii::BlockSparseMatrix<double> K;
  dealii::BlockVector<double> x, b;
};

TEST_F(Stokes, GoesStraightIntoTheSolver)
{
  LinearSolver solver(K);
  solver.solve(x, b);
  EXPECT_LT(relative_distance(x, solve_directly(K, b)), 1e-8);
  K *= 4;
  solver.update(K);
  solver.solve(x, b);
  EXPECT_LT(relative_distance(x, solve_directly(K, b)), 1e-8);
}

TEST_F(Stokes, HasOurMultigridInTheirBlockPreconditioner)
{
  dealii::BlockSparseMatrix<double> mass(pattern);
  dealii::BlockVector<double> unused(b);
  space->assemble([](auto &v, auto &u) { return v.component == u.component ? v.value * u.value : 0; }, mass,
                  unused);
  const PreconditionAMG viscous(K.block(0, 0), nodes_of(space->dofs, mask_of({true, true, false})));
  const PreconditionAMG pressure(mass.block(1, 1));
  const auto preconditioner = dealii::block_diagonal_operator<2>(
      std::array{dealii::linear_operator(viscous), dealii::linear_operator(pressure)});

  dealii::ReductionControl control(100, 0, 1e-10);
  dealii::SolverMinRes<dealii::BlockVector<double>>(control).solve(K, x, b, preconditioner);
  EXPECT_LT(relative_distance(x, solve_directly(K, b)), 1e-7);
}

TEST_F(Stokes, HasRectangularBlocksThatMultiplyAlike)
{
  const auto gradient = import_matrix(K.block(0, 1));
  std::iota(x.block(1).begin(), x.block(1).end(), 1);
  DeviceVector<double> pressure(gradient.n()), force(gradient.m());
  import_vector(pressure, x.block(1));
  gradient.vmult(force, pressure);
  export_vector(x.block(0), force);
  K.block(0, 1).vmult(b.block(0), x.block(1));
  EXPECT_LT(relative_distance(x.block(0), b.block(0)), 1e-13);
}

TEST_F(Stokes, GetsClearErrors)
{
  FELA_EXPECT_REFUSAL(nodes_of(space->dofs),
                      "not FE_Q<2>(2) and FE_Q<2>(1): choose some with a ComponentMask");
  FELA_EXPECT_REFUSAL(nodes_of(space->dofs, mask_of({true, true})), "the mask has 2 components");
  FELA_EXPECT_REFUSAL(LinearSolver(K, nodes_of(space->dofs, mask_of({true, true, false}))), "the nodes have");
  FELA_EXPECT_REFUSAL(LinearSolver(K).solve(x, b.block(0)), "the right-hand side has");
  FELA_EXPECT_REFUSAL(LinearSolver{K.block(0, 1)}, "must be square");
  FELA_EXPECT_REFUSAL(LinearSolver{dealii::SparseMatrix<double>()}, "call its reinit()");

  dealii::DoFHandler<2> other(mesh);
  FELA_EXPECT_REFUSAL(nodes_of(other), "call distribute_dofs()");
  other.distribute_dofs(dealii::FE_Nedelec<2>(0));
  FELA_EXPECT_REFUSAL(nodes_of(other), "FE_Nedelec<2>(0) has no nodes");
  other.distribute_dofs(dealii::FE_DGP<2>(1));
  FELA_EXPECT_REFUSAL(nodes_of(other), "FE_DGP<2>(1) has no nodes");
}

TEST(TheirSolvers, TakeOurMultigridInEitherPrecisionAndAfterAnUpdate)
{
  dealii::Triangulation<2> mesh;
  make_beam(mesh, 1, 5);
  const Discretisation<2> space(mesh, dealii::FE_Q<2>(1));
  System<2> system(space, dot_of_gradients);
  dealii::SparseMatrix<float> single(system.pattern);
  PreconditionAMG multigrid(single.copy_from(system.A));

  HostVector x(system.b.size()), first(x), second(x);
  dealii::ReductionControl control(20, 0, 1e-10);
  dealii::SolverCG<HostVector>(control).solve(system.A, x, system.b, multigrid);
  EXPECT_LT(relative_distance(x, solve_directly(system.A, system.b)), 1e-9);

  multigrid.vmult(first, system.b);
  multigrid.update(single *= 4);
  multigrid.vmult(second, system.b);
  EXPECT_LT(relative_distance(second *= 4, first), 1e-5);
}

/// Our product against deal.II's matrix in the free rows, and our solution against its direct one.
template <int dim>
void expect_matrix_free_agrees(const Discretisation<dim> &space, typename Discretisation<dim>::Form form,
                               const Physics &physics)
{
  using Vector = ForDealII<DeviceVector<double>>;
  const System<dim> system(space, form);
  const ForDealII<MatrixFreeOperator<double>> A(
      ImportedSpace(space.mapping, space.dofs, space.constraints).matrix_free(), physics);
  Vector x(to_device(random_values(A.n()))), b(A.m());
  HostVector u(system.b), product(u), expected(u);
  export_vector(u, x);
  system.A.vmult(expected, u);
  dealii::linear_operator<Vector>(A).vmult(b, x);
  export_vector(product, b);
  space.constraints.set_zero(product);
  space.constraints.set_zero(expected);
  EXPECT_LT(relative_distance(product, expected), 1e-12);

  import_vector(b, system.b);
  x = 0;
  dealii::ReductionControl control(40, 0, 1e-10);
  dealii::SolverCG<Vector>(control).solve(A, x, b, PreconditionMG<double>(A));
  export_vector(u, x);
  EXPECT_LT(relative_distance(u, solve_directly(system.A, system.b)), 1e-8);
}

TEST(TheirMeshes, MayBeCurvedAndHaveHangingNodes)
{
  dealii::Triangulation<2> ring;
  dealii::GridGenerator::hyper_shell(ring, {}, 0.5, 1, 8, true);
  for (int round = 0; round < 3; ++round)
    refine_near(ring, {0.7, 0.2}, 0.6);
  expect_matrix_free_agrees<2>({ring, dealii::FE_Q<2>(4), random_order<2>, 3}, dot_of_gradients,
                               physics::laplace<2>());
  expect_matrix_free_agrees<2>({ring, dealii::FESystem<2>(dealii::FE_Q<2>(3), 2), by_components<2>, 2},
                               elasticity, physics::elasticity<2>(2.0, 1.0));
}

TEST(TheirMeshes, MayHaveFacesInAnyOrientation)
{
  dealii::Triangulation<3> twisted;
  dealii::GridGenerator::non_standard_orientation_mesh(twisted, false, true, true, false);
  refine_near(twisted, {0.5, 0.5, 0.5}, 0.1);
  expect_matrix_free_agrees<3>({twisted, dealii::FE_Q<3>(3)}, dot_of_gradients, physics::laplace<3>());
}

TEST(TheirMeshes, MayBePeriodic)
{
  dealii::Triangulation<2> mesh;
  dealii::GridGenerator::subdivided_hyper_cube(mesh, 5, 0, 1, true);
  Discretisation<2> space(mesh, dealii::FE_Q<2>(2));
  dealii::AffineConstraints<double> periodic;
  dealii::DoFTools::make_periodicity_constraints(space.dofs, 2, 3, 1, periodic);
  space.constraints.merge(periodic, decltype(periodic)::left_object_wins);
  expect_matrix_free_agrees<2>(space, dot_of_gradients, physics::laplace<2>());
}

TEST(TheirMeshes, AreRefusedWithOtherElementsOrMappings)
{
  dealii::Triangulation<2> mesh;
  dealii::GridGenerator::hyper_cube(mesh);
  const auto import = [&](const dealii::FiniteElement<2> &fe, const dealii::Mapping<2> &mapping) {
    dealii::DoFHandler<2> dofs(mesh);
    dofs.distribute_dofs(fe);
    const ImportedSpace space(mapping, dofs, dealii::AffineConstraints<double>());
  };
  const dealii::MappingCartesian<2> cartesian;
  import(dealii::FE_Q<2>(2), cartesian);
  FELA_EXPECT_REFUSAL(import(dealii::FE_DGQ<2>(1), cartesian), "need FE_Q elements, not FE_DGQ<2>(1)");
  FELA_EXPECT_REFUSAL(import(dealii::FE_Q<2>(dealii::QIterated<1>(dealii::QTrapezoid<1>(), 3)), cartesian),
                      "need Gauss-Lobatto support points");
  FELA_EXPECT_REFUSAL(import(dealii::FE_Q<2>(1), dealii::MappingFE<2>(dealii::FE_Q<2>(1))),
                      "need a MappingQ");
}

/// The list of requirements in deal.II 9.8's concepts::is_vector_space_vector, and its call of compress().
template <typename Vector, typename Number = typename Vector::value_type>
constexpr bool suits_newer_solvers = requires(Vector u, const Vector &v, Number a) {
  typename Vector::size_type;
  typename Vector::real_type;
  u.reinit(v), u.reinit(v, true), u = v, u = a, u *= a, u /= a, u += v, u -= v;
  u.equ(a, v), u.scale(v), u.add(a), u.add(a, v), u.add(a, v, a, v), u.sadd(a, a, v);
  { v.mean_value() + v.l1_norm() + v.l2_norm() + v.linfty_norm() } -> std::convertible_to<Number>;
  { v *v + u.add_and_dot(a, v, v) } -> std::convertible_to<Number>;
  { v.size() } -> std::convertible_to<typename Vector::size_type>;
  { v.all_zero() } -> std::same_as<bool>;
  { v.get_mpi_communicator() } -> std::same_as<MPI_Comm>;
  { u.compress(dealii::VectorOperation::add) } -> std::same_as<void>;
};
static_assert(suits_newer_solvers<ForDealII<DeviceVector<float>>> &&
              suits_newer_solvers<ForDealII<BlockVector<double>>> &&
              suits_newer_solvers<ForDealII<DistributedVector<double>>>);

/// The system of deal.II's own solver tests, whose step counts are published with them.
class OurTypes : public testing::Test
{
protected:
  using Vector = ForDealII<DeviceVector<double>>;
  using Matrix = ForDealII<CUDAWrappers::SparseMatrix<double>>;

  OurTypes()
  {
    Values counting(81);
    std::iota(counting.begin(), counting.end(), 0);
    import_vector(b, counting);
  }

  template <template <typename> typename Solver, typename Preconditioner = dealii::PreconditionIdentity>
  unsigned steps_of(const Preconditioner &preconditioner = {}, double tolerance = 1e-10,
                    double accuracy = 1e-7)
  {
    dealii::SolverControl control(5000, tolerance);
    x = 0;
    Solver<Vector>(control).solve(A, x, b, preconditioner);
    EXPECT_NEAR(x.l2_norm(), 1678.76402411, accuracy);
    return control.last_step();
  }

  const Matrix A{five_point(9).on_device()};
  Vector x = Vector(81), b = Vector(81);
};

TEST_F(OurTypes, TakeThePublishedStepsInTheirSolvers)
{
  EXPECT_EQ(steps_of<dealii::SolverCG>(), 31);
  EXPECT_EQ(steps_of<dealii::SolverMinRes>(), 31);
  EXPECT_EQ(steps_of<dealii::SolverGMRES>(), 32);
  EXPECT_EQ(steps_of<dealii::SolverFGMRES>(), 31);
  EXPECT_EQ(steps_of<dealii::SolverBicgstab>(), 23);
  EXPECT_NEAR(steps_of<dealii::SolverCG>(CUDAWrappers::PreconditionIC<double>(A), 1000 * epsilon<double>), 20,
              1);
  EXPECT_LE(steps_of<dealii::SolverCG>(PreconditionAMG<double>(A)), 5);
}

TEST_F(OurTypes, WorkInTheirRarerSolvers)
{
  const PreconditionJacobi<> jacobi(A);
  EXPECT_EQ(steps_of<dealii::SolverRichardson>(jacobi, 1e-2, 0.1), 207);
  EXPECT_LE(steps_of<dealii::SolverQMRS>(jacobi, 1e-3, 1e-2), 31);
  steps_of<dealii::SolverFIRE>(dealii::PreconditionIdentity(), 1e-8, 1e-3); // on the square of the residual

  struct Relaxation
  {
    void step(Vector &u, const Vector &f) const
    {
      Vector residual(u.size());
      matrix.residual(residual, u, f);
      u.add(0.25, residual);
    }
    const Matrix &matrix;
  };
  EXPECT_EQ(steps_of<dealii::SolverRelaxation>(Relaxation{A}, 1e-3, 1e-2), 253);
}

TEST_F(OurTypes, ServeTheirChebyshev)
{
  using Chebyshev = dealii::PreconditionChebyshev<Matrix, Vector, PreconditionJacobi<>>;
  Chebyshev::AdditionalData data(4, 20, 12);
  data.preconditioner = std::make_shared<PreconditionJacobi<>>(A);
  data.constraints.add_line(40);
  data.constraints.close();
  Chebyshev chebyshev;
  chebyshev.initialize(A, data);
  const double largest_eigenvalue = 1 + std::cos(std::numbers::pi / 10);
  EXPECT_NEAR(chebyshev.estimate_eigenvalues(b).max_eigenvalue_estimate, 1.2 * largest_eigenvalue, 0.05);
  EXPECT_LE(steps_of<dealii::SolverCG>(chebyshev), 20);

  data.constraints.set_zero(b);
  EXPECT_EQ(b.l1_norm(), 80 * 81 / 2 - 40);
}

TEST_F(OurTypes, FormTheirLinearOperators)
{
  dealii::SolverControl control(100, 1e-10);
  dealii::SolverCG<Vector> cg(control);
  const auto op = dealii::linear_operator<Vector>(A);
  const PreconditionJacobi<> jacobi(A);
  ((dealii::transpose_operator(op) + 2.0 * op) * dealii::inverse_operator(op, cg, jacobi)).vmult(x, b);
  EXPECT_LT(relative_distance(Vector(x /= 3), b), 1e-11);

  BlockSparseMatrix<double> twice(2, 2);
  twice.block(0, 0) = A.share();
  twice.block(1, 1) = A.share();
  ForDealII<BlockVector<double>> u(twice.row_sizes()), v(twice.row_sizes());
  u.block(1) = b;
  const auto blocks = dealii::linear_operator<decltype(u)>(twice);
  (blocks * blocks).vmult(v, u);
  (op * op).vmult(x, b);
  EXPECT_EQ(v.block(1).to_host(), x.to_host());
}

TEST_F(OurTypes, GoBackToTheirPool)
{
  dealii::GrowingVectorMemory<Vector>::release_unused_memory();
  const std::size_t before = pool_statistics().bytes_in_use;
  steps_of<dealii::SolverCG>();
  const std::size_t warm = pool_statistics().bytes_in_use;
  EXPECT_GT(warm, before);
  steps_of<dealii::SolverCG>();
  EXPECT_EQ(pool_statistics().bytes_in_use, warm);
  dealii::GrowingVectorMemory<Vector>::release_unused_memory();
  EXPECT_EQ(pool_statistics().bytes_in_use, before);
}
} // namespace
} // namespace fela::test
