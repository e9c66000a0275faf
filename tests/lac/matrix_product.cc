#include "support/matrices.h"

#include <fela/lac/matrix_product.h>

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

namespace fela::test
{
namespace
{
using Entries = std::map<std::pair<Index, Index>, double>;

BlockCsr random_blocks(const HostMatrix &nodes, int height, int width)
{
  return {nodes.on_device().csr().pattern, height, width,
          Buffer<double>(random_values(nodes.columns.size() * height * width, height + 7 * width))};
}

Entries entries_of(const BlockCsr &A)
{
  const auto starts = A.pattern->row_starts.to_host();
  const auto columns = A.pattern->columns.to_host();
  const Values values = A.values.to_host();
  Entries entries;
  for (std::size_t row = 0, next = 0; row < A.n_rows(); ++row)
    for (Offset k = starts[row / A.height]; k < starts[row / A.height + 1]; ++k)
    {
      EXPECT_TRUE(k == starts[row / A.height] || columns[k - 1] < columns[k]);
      for (int c = 0; c < A.width; ++c)
        entries[{row, columns[k] * A.width + c}] = values[next++];
    }
  return entries;
}

void expect_product(const BlockCsr &A, const BlockCsr &B, double expected_length)
{
  const Entries right = entries_of(B);
  Entries expected;
  for (const auto &[at, a] : entries_of(A))
    for (auto b = right.lower_bound({at.second, 0}); b != right.end() && b->first.first == at.second; ++b)
      expected[{at.first, b->first.second}] += a * b->second;

  const Entries found =
      entries_of(multiply_values(A, B, multiply_patterns(*A.pattern, *B.pattern, expected_length)));
  ASSERT_EQ(found.size(), expected.size());
  for (const auto &[at, value] : expected)
    ASSERT_NEAR(found.at(at), value, 1e-12);
}

std::vector<std::size_t> ragged_lengths(std::size_t n, std::size_t most)
{
  std::vector<std::size_t> lengths(n);
  for (std::size_t i = 0; i < n; ++i)
    lengths[i] = i * 7 % (most + 1);
  return lengths;
}

TEST(MatrixProduct, EqualsPlainLoopsForAnyBlocksAndAnyGuess)
{
  const HostMatrix left = random_matrix(90, ragged_lengths(70, 20)),
                   right = random_matrix(120, ragged_lengths(90, 9), 2);
  for (const auto &[height, inner, width] : {std::tuple(1, 1, 1),
                                             {3, 3, 6},
                                             {6, 3, 6},
                                             {6, 6, 6},
                                             {2, 2, 3},
                                             {3, 2, 3},
                                             {3, 3, 3},
                                             {1, 4, 1},
                                             {2, 1, 7}})
    for (const double guess : {0, 500})
      expect_product(random_blocks(left, height, inner), random_blocks(right, inner, width), guess);
}

TEST(MatrixProduct, HandlesRowsFarLongerThanTheRestOrTheScratchMemory)
{
  auto lengths = ragged_lengths(3100, 3);
  lengths[5] = 2500;
  const BlockCsr B = random_blocks(random_matrix(30000, ragged_lengths(3000, 10), 2), 1, 1);
  expect_product(random_blocks(random_matrix(3000, lengths), 1, 1), B, 8);
  expect_product(random_blocks(random_matrix(3000, {2900, 0, 100}), 1, 1), B, 8);
}

TEST(MatrixProduct, SumsOverAggregates)
{
  expect_product(random_blocks(random_matrix(90, ragged_lengths(700, 20)), 1, 1),
                 random_blocks(random_matrix(12, ragged_lengths(90, 1), 2), 1, 1), 4);
}

TEST(MatrixProduct, SpreadsInfinityOnlyToTheRowsThatUseIt)
{
  const BlockCsr A{from_dense({{1, 0}, {0, 1}}).on_device().csr().pattern, 1, 1,
                   Buffer<double>(Values{2, 3})},
      B{from_dense({{1, 1}, {1, 1}}).on_device().csr().pattern, 1, 1,
        Buffer<double>(Values{HUGE_VAL, 1, 4, 5})};
  EXPECT_EQ(multiply_values(A, B, multiply_patterns(*A.pattern, *B.pattern, 2)).values.to_host(),
            (Values{HUGE_VAL, 2, 12, 15}));
}

TEST(MatrixProduct, LeavesOutFilteredEntriesAndRows)
{
  const BlockCsr A{from_dense({{1, 1, 0}, {1, 1, 1}, {0, 0, 1}}).on_device().csr().pattern, 1, 1,
                   Buffer<double>(Values{1, 2, 3, 4, 5, 6})};
  const Buffer<std::uint8_t> keeps(std::vector<std::uint8_t>{1, 0, 1, 1, 1, 1});
  const EntryFilter filter{keeps.data(), 2};
  EXPECT_EQ(entries_of(multiply_values(A, A, multiply_patterns(*A.pattern, *A.pattern, 3, filter), filter)),
            (Entries{{{0, 0}, 1}, {{0, 1}, 2}, {{2, 2}, 36}}));
}

TEST(BlockCsr, TransposesAndMirrors)
{
  const BlockCsr A = random_blocks(random_matrix(40, ragged_lengths(40, 25)), 2, 2),
                 P = random_blocks(random_matrix(9, ragged_lengths(40, 4)), 3, 5);
  const Entries of_P = entries_of(P),
                transposed = entries_of(transpose(P, transpose_pattern_alone(*P.pattern)));
  ASSERT_EQ(transposed.size(), of_P.size());
  for (const auto &[at, value] : of_P)
    ASSERT_EQ(transposed.at({at.second, at.first}), value);

  Entries of_A = entries_of(A);
  for (const auto &[at, value] : entries_of(mirror(A)))
    ASSERT_EQ(value, (of_A[{at.second, at.first}]));
}

TEST(BlockCsr, CoversFullAndIncompleteBlocks)
{
  for (const HostMatrix &host : {poisson_3d(4, 3), random_matrix(60, ragged_lengths(60, 9)),
                                 random_matrix(60, std::vector<std::size_t>(60, 3))})
  {
    const auto A = host.on_device();
    const DenseMatrix dense = host.dense();
    std::size_t n_nonzero = 0;
    for (const auto &[at, value] : entries_of(as_blocks(A.csr(), node_pattern(A.csr().pattern, 3), 3)))
    {
      ASSERT_EQ(value, dense[at.first][at.second]);
      n_nonzero += value != 0;
    }
    EXPECT_EQ(n_nonzero, A.n_nonzero_elements());
  }
}
} // namespace
} // namespace fela::test
