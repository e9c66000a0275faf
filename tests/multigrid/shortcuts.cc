#include "multigrid/lower_triangle.h"
#include "multigrid/strength.h"
#include "support/boxes.h"

#include <fela/lac/matrix_product.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

// The set-up takes these only on large levels, so they are tested by themselves.

namespace fela::test
{
namespace
{
using namespace multigrid;

RowFacts facts_of(const BlockCsr &A)
{
  return examine_rows(A, Partitioner(A.pattern->n_rows, A.executor()), {}, 0);
}

Buffer<Index> lower_lengths(const BlockCsr &A)
{
  return lower_lengths_if_symmetric(A, facts_of(A), std::numeric_limits<Index>::max());
}

DenseMatrix dense(const BlockCsr &A)
{
  const auto starts = A.pattern->row_starts.to_host();
  const auto columns = A.pattern->columns.to_host();
  const Values values = A.values.to_host();
  DenseMatrix rows(A.n_rows(), Values(A.n_columns()));
  for (std::size_t row = 0, next = 0; row < A.n_rows(); ++row)
    for (Offset k = starts[row / A.height]; k < starts[row / A.height + 1]; ++k)
      for (int c = 0; c < A.width; ++c)
        rows[row][columns[k] * A.width + c] = values[next++];
  return rows;
}

BlockCsr half_product(const BlockCsr &A, const BlockCsr &P)
{
  const Buffer<Index> lengths = lower_lengths(A);
  require(!lengths.empty(), "the matrix was taken for unsymmetric");
  const EntryFilter lower{.lower_lengths = lengths.data()};
  const BlockCsr R = transpose(P, transpose_pattern_alone(*P.pattern));
  const BlockCsr AP = multiply_values(A, P, multiply_patterns(*A.pattern, *P.pattern, 8, lower), lower);
  const BlockCsr S = multiply_values(R, AP, multiply_patterns(*R.pattern, *AP.pattern, 8));
  return add_transpose(S, join_with_transpose(*S.pattern));
}

TEST(LowerTriangle, GivesTheWholeGalerkinProduct)
{
  const Box box{{5, 4, 3}};
  for (const auto &[size, width, per_row] : {std::tuple(1, 1, 2), {1, 1, 9}, {3, 6, 2}, {3, 2, 1}})
  {
    const HostMatrix host = size == 1 ? box.laplace() : box.elasticity();
    const auto plain = host.on_device();
    const HostMatrix nodes = random_matrix(60, std::vector<std::size_t>(box.n_nodes(), per_row));
    const BlockCsr P{nodes.on_device().csr().pattern, size, width,
                     Buffer<double>(random_values(nodes.columns.size() * size * width))};
    const DenseMatrix found = dense(half_product(
                          as_blocks(plain.csr(), node_pattern(plain.csr().pattern, size), size), P)),
                      columns = from_dense(dense(P)).transposed().dense();
    for (std::size_t j = 0; j < columns.size(); ++j)
    {
      const Values product = host * columns[j];
      for (std::size_t i = 0; i < columns.size(); ++i)
        ASSERT_NEAR(found[i][j], std::inner_product(product.begin(), product.end(), columns[i].begin(), 0.0),
                    1e-11);
    }
  }
}

TEST(LowerTriangle, IsNotTakenForAMatrixThatIsNearlySymmetric)
{
  const auto A = five_point(40, 1e-6).on_device();
  EXPECT_TRUE(lower_lengths(as_blocks(A.csr(), A.csr().pattern, 1)).empty());
}

TEST(FilteredCopy, HoldsTheFlaggedEntriesOfAllButLongRows)
{
  const HostMatrix host = with_dense_row(Box{{6, 5, 4}, {1, 1.2, 0.9}}.laplace());
  const auto plain = host.on_device();
  const BlockCsr A = as_blocks(plain.csr(), plain.csr().pattern, 1);
  const RowFacts facts = facts_of(A);
  const auto keeps = filter_couplings(A, facts).to_host();
  HostMatrix expected = host;
  for (std::size_t k = 0; k < keeps.size(); ++k)
    expected.values[k] *=
        keeps[k] != 0 && static_cast<Offset>(k) < host.row_starts[host.n_rows() - 1] ? 1 : 0;
  EXPECT_EQ(dense(filtered_copy(A, facts, 100)), expected.dense());
  EXPECT_GT(std::ranges::count(keeps, 0), 100);
}
} // namespace
} // namespace fela::test
