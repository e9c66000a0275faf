#include "support/checks.h"
#include "support/matrices.h"

#include <fela/lac/block_linear_operator.h>

#include <sstream>

namespace fela::test
{
namespace
{
using Vector = DeviceVector<double>;
using Blocks = BlockVector<double>;

Blocks cut(const Blocks::Sizes &sizes, const Values &values)
{
  return {sizes, to_device(values)};
}

TEST(BlockVector, KeepsOneCopyOfEachValue)
{
  Blocks v({2, 0, 3});
  v.block(0) = 7;
  v.block(2) = to_device({1, 2, 3});
  std::ostringstream text;
  v.print(text, 0, false);
  EXPECT_EQ(text.str(), "7 7 1 2 3 \n");
  v *= 2;
  EXPECT_EQ(v.block(2).to_host(), (Values{2, 4, 6}));
}

TEST(BlockVector, CopiesAreApartAndMovesKeepTheViews)
{
  Blocks v = cut({1, 2}, {1, 2, 3}), copy = v, assigned, moved;
  assigned = v;
  copy.block(0) = 4;
  assigned.block(1) = 5;
  moved = std::move(assigned);
  moved.swap(copy);
  moved.block(1) *= 2;
  EXPECT_EQ(v.to_host(), (Values{1, 2, 3}));
  EXPECT_EQ(copy.to_host(), (Values{1, 5, 5}));
  EXPECT_EQ(moved.to_host(), (Values{4, 4, 6}));
  moved.reinit({4, 1});
  EXPECT_EQ(moved.block(0).to_host(), Values(4, 0));
}

TEST(BlockVector, ComputesLikeAPlainVector)
{
  Blocks u = cut({1, 2}, {1, -2, 3});
  const Blocks v = cut({1, 2}, {2, 1, 0});
  u.add(2, v, -1, v);
  u.sadd(2, -1, v);
  u.scale(v);
  u -= v;
  EXPECT_EQ(u.to_host(), (Values{6, -4, 0}));
  EXPECT_EQ(u * v, 8);
  EXPECT_EQ(u.l1_norm(), 10);
  EXPECT_EQ(u.add_and_dot(1, v, u), 73);
}

TEST(BlockVector, RefusesToFallApart)
{
  Blocks v({2, 3});
  Vector other(3);
  FELA_EXPECT_REFUSAL(v.block(2), "no block 2");
  FELA_EXPECT_REFUSAL(v.block(0) = Vector(3), "2 entries");
  FELA_EXPECT_REFUSAL(v += Blocks({3, 2}), "(3, 2)");
  FELA_EXPECT_REFUSAL(cut({1, 1}, {1, 2, 3}), "3 entries");
  v.block(1).swap(other);
  FELA_EXPECT_REFUSAL(v.l2_norm(), "block 1 was parted");
}

TEST(BlockVector, TakesAResultThatVmultAssignsButNotOneThatItSwaps)
{
  struct Doubling
  {
    bool swaps;
    void vmult(Blocks &dst, const Blocks &src) const
    {
      Blocks twice = src;
      twice *= 2;
      if (swaps)
        dst.swap(twice);
      else
        dst = std::move(twice);
    }
  };
  const Blocks model({1, 1});
  const Doubling assigning{false}, swapping{true};
  Vector result(2);
  OperatorRef<double>(assigning, model).vmult(result, to_device({1, 2}));
  EXPECT_EQ(result.to_host(), (Values{2, 4}));
  FELA_EXPECT_REFUSAL(OperatorRef<double>(swapping, model).vmult(result, to_device({1, 2})), "swap");
}

/// Checks all four products of an operator against a dense matrix.
template <typename Operator, typename VectorType>
void expect_acts_like(const DenseMatrix &dense, const Operator &op, VectorType in, VectorType out)
{
  using Access = VectorAccess<VectorType>;
  const auto check = [](const HostMatrix &A, VectorType &dst, VectorType &src, const auto &overwrite,
                        const auto &add) {
    const Values x = random_values(src.size());
    Access::flat(src) = to_device(x);
    dst = not_a_number;
    overwrite();
    EXPECT_LT(distance(dst.to_host(), A * x), 1e-13);
    add();
    EXPECT_LT(distance(dst.to_host(), A.scaled(2) * x), 1e-13);
  };
  check(from_dense(dense), out, in, [&] { op.vmult(out, in); }, [&] { op.vmult_add(out, in); });
  check(
      from_dense(dense).transposed(), in, out, [&] { op.Tvmult(in, out); }, [&] { op.Tvmult_add(in, out); });
}

class Operators : public testing::Test
{
protected:
  static LinearOperator<> make(const DenseMatrix &dense)
  {
    return linear_operator(from_dense(dense).on_device());
  }

  const LinearOperator<> A = make({{1, 2}, {3, 4}}), B = make({{5}, {6}}), C = make({{7, 8}});
};

TEST_F(Operators, FormSumsProductsMultiplesAndTransposes)
{
  expect_acts_like({{36, 42}, {45, 52}}, A + B * C, Vector(2), Vector(2));
  expect_acts_like({{7, 10}, {15, 22}}, A * A, Vector(2), Vector(2));
  expect_acts_like({{-52, -80}}, transpose_operator(B) * 2 - 2 * C * A, Vector(2), Vector(1));
  expect_acts_like({{0, 2}, {3, 3}}, null_operator(A) + A - identity_operator(A), Vector(2), Vector(2));
  EXPECT_EQ((C * to_device({1, -1})).to_host(), Values{-1});
}

TEST_F(Operators, BorrowANamedMatrix)
{
  auto matrix = tridiagonal(2).on_device();
  const auto op = linear_operator(matrix);
  matrix *= 3;
  expect_acts_like({{6, -3}, {-3, 6}}, op, Vector(2), Vector(2));
}

TEST_F(Operators, TakeAnyVmultAndAreReplayedOnlyIfAllPartsAllowIt)
{
  struct Negation
  {
    void vmult(Vector &dst, const Vector &src) const { dst.equ(-1, src); }
  };
  const auto sum = A + linear_operator(A, Negation());
  Vector x = to_device({1, 1}), y(2);
  EXPECT_EQ((sum * x).to_host(), (Values{2, 6}));
  EXPECT_TRUE((A * A - A).is_replayable());
  EXPECT_FALSE((2 * sum * A).is_replayable());
  FELA_EXPECT_REFUSAL(sum.Tvmult(y, x), "no Tvmult");
}

TEST_F(Operators, RefuseSizesThatDoNotFit)
{
  Vector x(2);
  FELA_EXPECT_REFUSAL(A + B, "domain has the size (1) where (2)");
  FELA_EXPECT_REFUSAL(B * A, "range has the size (2) where (1)");
  FELA_EXPECT_REFUSAL(B * x, "argument");
  FELA_EXPECT_REFUSAL(A.vmult(x, x), "overwrite");
  FELA_EXPECT_REFUSAL(block_operator({{A, C}}), "block (0, 1) has 1 rows");
  FELA_EXPECT_REFUSAL(block_operator({{A, B}, {C}}), "another 1");
}

TEST_F(Operators, JoinIntoBlocks)
{
  const auto whole = block_operator({{A, B}, {C, std::nullopt}});
  expect_acts_like({{1, 2, 5}, {3, 4, 6}, {7, 8, 0}}, whole, Blocks({2, 1}), Blocks({2, 1}));
  expect_acts_like({{5, 0, 0}, {6, 0, 0}, {0, 7, 8}}, block_diagonal_operator({B, C}), Blocks({1, 2}),
                   Blocks({2, 1}));
  expect_acts_like({{0}}, whole.block(1, 1), Vector(1), Vector(1));
}

TEST_F(Operators, SubstituteForwardAndBack)
{
  const auto whole = block_operator({{A, B}, {C, C * B}});
  const auto inverses = block_diagonal_operator({make({{1, 1}, {0, 2}}), make({{3}})});
  const Blocks model({2, 1});
  expect_acts_like({{1, 1, 0}, {0, 2, 0}, {-21, -69, 3}}, block_forward_substitution(whole, inverses), model,
                   model);
  expect_acts_like({{1, 1, -33}, {0, 2, -36}, {0, 0, 3}}, block_back_substitution(whole, inverses), model,
                   model);
}

TEST(BlockSparseMatrix, MultipliesLikeTheWholeMatrix)
{
  BlockSparseMatrix<double> A(2, 2);
  A.block(0, 0) = from_dense({{1, 2}, {3, 4}}).on_device();
  A.block(0, 1) = from_dense({{5}, {6}}).on_device();
  A.block(1, 0) = from_dense({{7, 8}}).on_device();
  const DenseMatrix whole{{1, 2, 5}, {3, 4, 6}, {7, 8, 0}};
  Blocks model({2, 1}), other({1, 2});
  expect_acts_like(whole, A, model, model);
  expect_acts_like(whole, linear_operator(A), model, model);
  expect_acts_like(whole, block_operator(A), model, model);
  EXPECT_EQ(A.diagonal().to_host(), (Values{1, 4, 0}));

  FELA_EXPECT_REFUSAL(A.vmult(model, other), "(1, 2)");
  FELA_EXPECT_REFUSAL(A.vmult(model, model), "overwrite");
  FELA_EXPECT_REFUSAL(A.block(0, 2), "no block (0, 2)");
  A.block(1, 1) = from_dense({{1, 2}}).on_device();
  FELA_EXPECT_REFUSAL(A.collect_sizes(), "block (1, 1) has 2 columns");
}
} // namespace
} // namespace fela::test
