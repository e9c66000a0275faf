#include "support/checks.h"
#include "support/matrices.h"

#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/saddle_point.h>
#include <fela/solvers/inverse_operator.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_gmres.h>
#include <fela/solvers/solver_minres.h>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;
using Blocks = BlockVector<double>;

/// Stokes flow on a staggered grid of side × side cells. Each cell has a pressure and the velocities through
/// its right and upper faces, so the domain is closed on two sides and open on the others. In these units the
/// pressure mass matrix is the identity.
struct Stokes
{
  explicit Stokes(std::size_t side) : n(side * side), laplacian{2 * n}, divergence{2 * n}
  {
    const HostMatrix scalar = five_point(side);
    for (const std::size_t offset : {std::size_t{0}, n})
      for (std::size_t row = 0; row < n; ++row, laplacian.end_row())
        for (Offset k = scalar.row_starts[row]; k < scalar.row_starts[row + 1]; ++k)
          laplacian.add(offset + scalar.columns[k], scalar.values[k]);
    for (std::size_t cell = 0; cell < n; ++cell, divergence.end_row())
    {
      divergence.add(cell, 1);
      divergence.add(n + cell, 1);
      if (cell % side > 0)
        divergence.add(cell - 1, -1);
      if (cell >= side)
        divergence.add(n + cell - side, -1);
    }
    matrix.block(0, 0) = laplacian.on_device();
    matrix.block(0, 1) = divergence.transposed().on_device();
    matrix.block(1, 0) = divergence.on_device();

    const Values velocity(solution.begin(), solution.begin() + 2 * n),
        pressure(solution.begin() + 2 * n, solution.end());
    b.block(0) = to_device(laplacian * velocity);
    b.block(0) += to_device(divergence.transposed() * pressure);
    b.block(1) = to_device(divergence * velocity);
  }

  LinearOperator<> block(unsigned row, unsigned column) const
  {
    return block_operator(matrix).block(row, column);
  }

  template <typename Solver>
  unsigned steps_with(const LinearOperator<Blocks> &preconditioner) const
  {
    ReductionControl control(500, 0, 1e-9);
    Blocks x(b.block_sizes());
    Solver(control).solve(matrix, x, b, preconditioner);
    EXPECT_LT(distance(x.to_host(), solution), 1e-5);
    return control.last_step();
  }

  std::size_t n;
  HostMatrix laplacian, divergence;
  BlockSparseMatrix<double> matrix{2, 2};
  Values solution = random_values(3 * n);
  Blocks b{{2 * n, n}};
};

class SaddlePoint : public testing::Test
{
protected:
  LinearOperator<> inverse_of(const LinearOperator<> &A)
  {
    return inverse_operator(
        A, SolverCG<>(*controls.emplace_back(std::make_unique<ReductionControl>(1000, 0, 1e-13))));
  }

  std::vector<std::unique_ptr<SolverControl>> controls;
};

TEST_F(SaddlePoint, ExactInversesLeaveTwoOrThreeSteps)
{
  const Stokes stokes(4);
  const auto A_inverse = inverse_of(stokes.block(0, 0)), B = stokes.block(0, 1);
  const auto S_inverse = inverse_of(transpose_operator(B) * A_inverse * B);
  EXPECT_EQ(
      stokes.steps_with<SolverMinRes<Blocks>>(block_diagonal_schur_preconditioner(A_inverse, S_inverse)), 3);
  EXPECT_EQ(
      stokes.steps_with<SolverFGMRES<Blocks>>(block_triangular_schur_preconditioner(A_inverse, B, S_inverse)),
      2);
}

TEST_F(SaddlePoint, ThePressureMassMatrixKeepsTheStepsFew)
{
  for (const std::size_t side : {6, 12})
  {
    const Stokes stokes(side);
    PreconditionChebyshev chebyshev;
    chebyshev.initialize(stokes.matrix.block(0, 0),
                         {decltype(chebyshev)::AdditionalData::automatic_degree, 1e-2, 40});
    const auto A_inverse = linear_operator(stokes.block(0, 0), chebyshev),
               S_inverse = identity_operator(stokes.block(1, 0));
    const auto triangular = block_triangular_schur_preconditioner(A_inverse, stokes.block(0, 1), S_inverse);
    EXPECT_TRUE(triangular.is_replayable());
    EXPECT_LT(
        stokes.steps_with<SolverMinRes<Blocks>>(block_diagonal_schur_preconditioner(A_inverse, S_inverse)),
        50);
    EXPECT_LT(stokes.steps_with<SolverFGMRES<Blocks>>(triangular), 25);
  }
}

TEST_F(SaddlePoint, EliminationGivesThePressureAndThenTheVelocity)
{
  const Stokes stokes(5);
  const auto A_inverse = inverse_of(stokes.block(0, 0)), B = stokes.block(0, 1), C = stokes.block(1, 0);
  const Vector &f = stokes.b.block(0), &g = stokes.b.block(1);
  Blocks x(stokes.b.block_sizes());
  x.block(1) = inverse_of(schur_complement(A_inverse, B, C, stokes.block(1, 1))) *
               condense_schur_rhs(A_inverse, C, f, g);
  x.block(0) = postprocess_schur_solution(A_inverse, B, x.block(1), f);
  EXPECT_LT(distance(x.to_host(), stokes.solution), 1e-10);
}

TEST(InverseOperator, CanBeTransposedAndPassesAFailureOn)
{
  const HostMatrix matrix = five_point(5, 0.7);
  const auto A = matrix.on_device();
  const PreconditionJacobi jacobi(A);
  const Values b = random_values(25);
  SolverControl control(100, 1e-13);
  SolverGMRES<> solver(control);
  const auto inverse = inverse_operator(linear_operator(A), solver, jacobi);
  EXPECT_LT(distance(inverse * to_device(b), solve_dense(matrix.dense(), b)), 1e-11);
  EXPECT_LT(distance(transpose_operator(inverse) * to_device(b), solve_dense(matrix.transposed().dense(), b)),
            1e-11);
  control.set_max_steps(2);
  EXPECT_EQ(verdict_of([&] { inverse *to_device(b); }), Verdict::out_of_steps);
}

TEST(BlockSystem, TakesJacobiAndChebyshevAsAWhole)
{
  const HostMatrix part = tridiagonal(10);
  BlockSparseMatrix<double> A(2, 2);
  for (const unsigned i : {0, 1})
  {
    A.block(i, i) = part.scaled(2 + i).on_device();
    A.block(i, 1 - i) = part.on_device();
  }
  const Blocks solution({10, 10}, to_device(random_values(20))), b = linear_operator(A) * solution;
  PreconditionChebyshev<BlockSparseMatrix<double>, Blocks> chebyshev;
  chebyshev.initialize(A, {3});
  SolverControl control(100, 1e-12);
  Blocks x({10, 10});
  SolverCG<Blocks>(control).solve(A, x, b, chebyshev);
  EXPECT_LT(distance(x.to_host(), solution.to_host()), 1e-10);
}
} // namespace
} // namespace fela::test
