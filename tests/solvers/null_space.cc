#include "support/checks.h"
#include "support/matrices.h"

#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/null_space.h>
#include <fela/solvers/solver_cg.h>

namespace fela::test
{
namespace
{
TEST(NullSpace, ProjectsOutVectorsThatAreNotOrthogonal)
{
  const NullSpace<float> space({to_device<float>({2, 2, 0}), to_device<float>({3, 0, 0})});
  auto v = to_device<float>({4, 5, 6});
  space.project(v);
  EXPECT_LE(distance(v, {0, 0, 6}), 1e-6);
  FELA_EXPECT_REFUSAL(NullSpace<double>({to_device({1, 3}), to_device({0.1, 0.3})}), "vector 1");
}

TEST(NullSpace, KeepsConjugateGradientsOutOfTheConstants)
{
  const auto A = from_dense({{1, -1, 0, 0}, {-1, 3, -2, 0}, {0, -2, 6, -4}, {0, 0, -4, 4}}).on_device();
  const NullSpace<double> constants({to_device({1, 1, 1, 1})});
  const PreconditionJacobi jacobi(A);
  const Projected preconditioner(jacobi, constants);
  EXPECT_TRUE(is_replayable(preconditioner));

  DeviceVector<double> x(4);
  SolverControl control(3, 1e-12);
  SolverCG(control).solve(A, x, to_device({4, 0, 0, -4}), preconditioner);
  EXPECT_LE(distance(x, {4.25, 0.25, -1.75, -2.75}), 1e-12);
}
} // namespace
} // namespace fela::test
