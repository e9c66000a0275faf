#include "fe/own_forms.h"
#include "support/checks.h"
#include "support/discretisation.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/grid_tools.h>
#include <fela/solvers/solver_direct.h>

#include <cmath>

namespace fela::test
{
namespace
{
using namespace forms;
using VectorTools::Norms;

/// Coarse meshes may converge faster than the theory says, but not much slower.
void expect_order(const Norms &coarse, const Norms &fine, int degree)
{
  using testing::AllOf, testing::Gt, testing::Lt;
  EXPECT_THAT(std::log2(coarse.L2_norm / fine.L2_norm), AllOf(Gt(degree + 0.7), Lt(degree + 1.5)));
  EXPECT_THAT(std::log2(coarse.H1_seminorm / fine.H1_seminorm), AllOf(Gt(degree - 0.3), Lt(degree + 0.5)));
}

AffineConstraints values_on(const DoFHandler &dofs, const BoundaryIds &ids, const Vector &values)
{
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, ids, values, constraints);
  constraints.close();
  return constraints;
}

/// Of Poisson's equation, with values on two sides and a Robin condition on the others.
Norms poisson_error(const Mesh &mesh, int degree, double wavenumber)
{
  const DoFHandler dofs(mesh, FE_Q(degree));
  const Wave wave(dofs, wavenumber);
  const bool is_plane = mesh.dimension() == 2;
  const BoundaryIds others = is_plane ? BoundaryIds{1, 2} : BoundaryIds{1, 2, 4, 5};
  return wave.error_of(solve(dofs, values_on(dofs, {0, 3}, wave.interpolant()),
                             {is_plane ? Term(Diffusion<2>{}) : Diffusion<3>{}, wave.minus_laplacian(),
                              on_boundary(others, is_plane ? Term(Mass<2>{}) : Mass<3>{}),
                              on_boundary(others, wave.robin_data())}));
}

using Convergence = testing::TestWithParam<ElementCase>;
INSTANTIATE_TEST_SUITE_P(, Convergence, testing::ValuesIn(every_element()),
                         testing::PrintToStringParamName());

TEST_P(Convergence, HasTheOrderOfTheElement)
{
  const auto [cells, degree] = GetParam();
  if (cells == Cells::hexahedra && degree > 4)
  {
    // Refined meshes would take minutes. Half the wavenumber is the same problem on cells of half the size.
    const Mesh mesh = scrambled_mesh(cells, degree < 7 ? 2 : 1, 1);
    const Norms coarse = poisson_error(mesh, degree, 2), fine = poisson_error(mesh, degree, 1);
    return expect_order(coarse, {fine.L2_norm, 2 * fine.H1_seminorm}, degree);
  }
  const bool is_solid = cells == Cells::hexahedra || cells == Cells::tetrahedra;
  const std::size_t n = is_solid && degree > 1 ? 2 : 4;
  const double wavenumber = is_solid ? 2 : 1 + degree;
  const Mesh coarse = scrambled_mesh(cells, n);
  // The first refinement of tetrahedra brings in worse shapes, which would hide part of the order.
  const Mesh fine =
      cells == Cells::tetrahedra ? scrambled_mesh(cells, 2 * n) : GridTools::refine_global(coarse);
  expect_order(poisson_error(coarse, degree, wavenumber), poisson_error(fine, degree, wavenumber), degree);
}

TEST(CurvedCells, KeepTheOrderAndObeyTheDivergenceTheorem)
{
  const auto bend = [](const Coordinates &x) {
    return Coordinates{x[0] + 0.3 * x[1] * x[1], x[1] + 0.2 * std::sin(2 * x[0] + x[2]), x[2]};
  };
  for (const Cells cells : {Cells::mixed, Cells::tetrahedra, Cells::hexahedra})
  {
    const auto curved = [&](std::size_t n) {
      return GridTools::transform(bend, GridTools::with_second_order(scrambled_mesh(cells, n)));
    };
    const Mesh mesh = curved(3);
    expect_order(poisson_error(mesh, 2, 2), poisson_error(curved(6), 2, 2), 2);
    EXPECT_NEAR(flux_of_position(mesh), mesh.dimension() * mesh.volume(), 1e-13);
  }
}

TEST(Forms, ElasticityConverges)
{
  const auto error = [](const Mesh &mesh) {
    const DoFHandler dofs(mesh, FESystem(FE_Q(2), 3));
    const Wave wave(dofs, 2);
    return wave.error_of(solve(dofs, values_on(dofs, BoundaryIds::all(), wave.interpolant()),
                               {Elasticity<3>{3.0, 2.0}, wave.elastic_force(3, 2)}));
  };
  const Mesh mesh = scrambled_mesh(Cells::hexahedra, 2);
  expect_order(error(mesh), error(GridTools::refine_global(mesh)), 2);
}

Vector solve_directly(const DoFHandler &dofs, const AffineConstraints &constraints,
                      const std::vector<Term> &terms)
{
  Matrix A;
  Vector b, x(dofs.n_dofs());
  Assembler(dofs, constraints).assemble(A, b, terms);
  SolverControl control;
  CUDAWrappers::SolverDirect<double>(control).solve(A, x, b);
  constraints.distribute(x);
  return x;
}

TEST(Forms, StabilisedConvectionConverges)
{
  const auto error = [](const Mesh &mesh) {
    const DoFHandler dofs(mesh, FE_Q(1));
    const Wave wave(dofs, 2);
    const Convection<2> convection{Tensor<1, 2>{2, 1}};
    const Vector f =
        interpolant(dofs, [](const Coordinates &x, int) { return 2.2 * std::cos(1.6 * x[0] - x[1] + 1); });
    return wave.error_of(solve_directly(dofs, values_on(dofs, {0, 2}, wave.interpolant()),
                                        {convection, ConvectionSource<2>{convection, Field(dofs, f)}}));
  };
  const Mesh mesh = scrambled_mesh(Cells::mixed, 6);
  expect_order(error(mesh), error(GridTools::refine_global(mesh)), 1);
}

TEST(Forms, StabilisationKeepsABoundaryLayerFromSpreading)
{
  // The solution of -a u'' + u' = 1 is x, but for a layer far thinner than a cell.
  const DoFHandler dofs(GridGenerator::subdivided_hyper_cube(CellKind::quadrilateral, 10), FE_Q(1));
  const Vector exact = interpolant(dofs, [](const Coordinates &x, int) { return x[0] < 0.99 ? x[0] : 0; });
  const auto error = [&](double tau) {
    const Convection<2> convection{Tensor<1, 2>{1, 0}, 1e-4, tau};
    return largest_difference(
        solve_directly(dofs, zero_on(dofs, {0, 1}), {convection, ConvectionSource<2>{convection, 1.0}}),
        exact);
  };
  EXPECT_LT(error(Convection<2>::automatic), 2e-3);
  EXPECT_GT(error(0), 10);
}
} // namespace
} // namespace fela::test
