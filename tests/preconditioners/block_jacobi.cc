#include "support/matrices.h"
#include "support/throws.h"

#include <fela/preconditioners/block_jacobi.h>
#include <fela/solvers/solver_cg.h>

#include <cmath>

namespace fela::test
{
namespace
{
using BlockJacobi = PreconditionBlockJacobi<>;
using Vector = DeviceVector<double>;

DenseMatrix diagonal_blocks(DenseMatrix rows, std::size_t size)
{
  for (std::size_t i = 0; i < rows.size(); ++i)
    for (std::size_t j = 0; j < rows.size(); ++j)
      if (i / size != j / size)
        rows[i][j] = 0;
  return rows;
}

Values applied(const DenseMatrix &rows, std::size_t size, const Values &b)
{
  Vector x(b.size());
  BlockJacobi(from_dense(rows).on_device(), size).vmult(x, to_device(b));
  return to_host(x);
}

TEST(BlockJacobi, SolvesWithEachBlock)
{
  const HostMatrix A = random_matrix(100, std::vector<std::size_t>(100, 100));
  const Values b = random_values(100);
  for (const std::size_t size : {1, 2, 3, 8, 33, 64, 256})
  {
    const BlockJacobi M(A.on_device(), {size, 0.5});
    const Values expected = solve_dense(diagonal_blocks(A.scaled(2).dense(), size), b);
    Vector x(100);
    M.vmult(x, to_device(b));
    EXPECT_LT(distance(x, expected), 1e-11 * norm(expected)) << size;

    const Values transposed = solve_dense(diagonal_blocks(A.scaled(2).transposed().dense(), size), b);
    M.Tvmult(x, to_device(b));
    EXPECT_LT(distance(x, transposed), 1e-11 * norm(transposed)) << size;
  }
}

TEST(BlockJacobi, PivotsWhateverTheUnits)
{
  EXPECT_EQ(applied({{0, 1}, {2, 0}}, 2, {3, 4}), (Values{2, 3}));
  EXPECT_LT(distance(applied({{10, 1e30}, {1, 1}}, 2, {1e30, 2}), {1, 1}), 1e-15);
  const Values x = applied({{2, 1e-30}, {1, 3e-30}}, 2, {3, 4});
  EXPECT_LT(distance({x[0], x[1] * 1e-30}, {1, 1}), 1e-15);
}

TEST(BlockJacobi, PreconditionsCGInFloat)
{
  const HostMatrix host = poisson_3d(6, 3);
  const auto A = host.on_device<float>();
  const Values b = random_values(A.m());
  SolverControl control(100, 1e-5 * norm(b));
  DeviceVector<float> x(A.m());
  SolverCG<DeviceVector<float>>(control).solve(A, x, to_device<float>(b), PreconditionBlockJacobi(A, {3}));
  EXPECT_LT(host.relative_residual(to_host(x), b), 2e-5);
}

TEST(BlockJacobi, NamesTheBlockThatItCannotInvert)
{
  for (const Values &last_row :
       {Values{0, 0, 0.3, 2.1}, Values{1, 1, 0, 0}, Values{0, 0, NAN, 1}, Values{0, 0, 1, INFINITY}})
    EXPECT_THAT([&] { applied({{1, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0.1, 0.7}, last_row}, 2, Values(4)); },
                throws("block 1, in rows 2 to 3"));
}

TEST(BlockJacobi, RefusesBadInput)
{
  EXPECT_THAT([] { applied({{1, 2}}, 1, {1}); }, throws("1 x 2"));
  EXPECT_THAT([] { applied({{1}}, 0, {1}); }, throws("not 0"));
  EXPECT_THAT([] { applied({{1}}, 257, {1}); }, throws("not 257"));
  EXPECT_THAT([] { applied({{1}}, 1, {1, 2}); }, throws("preconditioned vector"));
  Vector x(4);
  EXPECT_THAT([&] { BlockJacobi(tridiagonal(4).on_device(), 2).vmult(x, x); }, throws("overwrite"));
}
} // namespace
} // namespace fela::test
