#include "support/checks.h"
#include "support/matrices.h"

#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/jacobi.h>

namespace fela::test
{
namespace
{
template <typename Number>
using Jacobi = testing::Test;
TYPED_TEST_SUITE(Jacobi, Precisions);

TYPED_TEST(Jacobi, DividesByTheDiagonalOfAMatrixThatHasGone)
{
  const PreconditionJacobi jacobi(from_dense({{2, 1}, {7, -4}}).on_device<TypeParam>(), 0.5);
  auto z = to_device<TypeParam>({not_a_number, not_a_number});
  jacobi.vmult(z, to_device<TypeParam>({8, 8}));
  EXPECT_EQ(to_host(z), Values({2, -1}));
  jacobi.Tvmult(z, z);
  EXPECT_EQ(to_host(z), Values({0.5, 0.125}));

  DeviceVector<TypeParam> longer(3);
  FELA_EXPECT_REFUSAL(jacobi.vmult(longer, z), "3 entries where 2 are needed");
}

TYPED_TEST(Jacobi, NamesTheRowThatItCannotInvert)
{
  const auto set_up = [](const DenseMatrix &rows) {
    return PreconditionJacobi(from_dense(rows).on_device<TypeParam>());
  };
  FELA_EXPECT_REFUSAL(set_up({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), "it is 0 in row 2");
  FELA_EXPECT_REFUSAL(set_up({{1, 0}, {0, not_a_number}}), "in row 1");
  FELA_EXPECT_REFUSAL(set_up({{1, 2}}), "square matrix, not 1 x 2");
}

TEST(Identity, Copies)
{
  DeviceVector<double> z(2);
  PreconditionIdentity().vmult(z, to_device({3, 4}));
  EXPECT_EQ(to_host(z), Values({3, 4}));
}
} // namespace
} // namespace fela::test
