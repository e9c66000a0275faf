#include "support/checks.h"
#include "support/matrices.h"

#include <fela/lac/permutation.h>
#include <fela/lac/product_matrix.h>

namespace fela::test
{
namespace
{
std::vector<Index> inverse(const std::vector<Index> &permutation)
{
  std::vector<Index> result(permutation.size());
  for (std::size_t i = 0; i < result.size(); ++i)
    result[permutation[i]] = static_cast<Index>(i);
  return result;
}

TEST(Permutation, MovesVectorsThereAndBack)
{
  const Permutation order = Permutation(Buffer<Index>(std::vector<Index>{2, 0, 1})).with_blocks(2);
  const auto moved = order.apply(to_device<float>({1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(to_host(moved), Values({5, 6, 1, 2, 3, 4}));
  DeviceVector<float> back(6);
  order.undo(back, moved);
  EXPECT_EQ(to_host(back), Values({1, 2, 3, 4, 5, 6}));
  FELA_EXPECT_REFUSAL(Permutation(Buffer<Index>(std::vector<Index>{0, 0, 3})),
                      "2 of the numbers below 3 are missing");
}

TEST(Permutation, RenumbersMatricesWithEmptyAndDenseRows)
{
  for (const std::size_t longest : {20, 2000})
  {
    std::vector<std::size_t> lengths(2000);
    for (std::size_t row = 0; row < lengths.size(); ++row)
      lengths[row] = row == 77 ? longest : row % 41;
    const HostMatrix host = random_matrix(2000, lengths);
    const std::vector<Index> old_indices = random_permutation(2000);
    const CUDAWrappers::SparseMatrix A(Permutation(Buffer<Index>(old_indices)).apply(host.on_device().csr()));
    const HostMatrix expected = host.renumbered(inverse(old_indices));
    EXPECT_EQ(A.csr().pattern->row_starts.to_host(), expected.row_starts);
    EXPECT_EQ(A.csr().pattern->columns.to_host(), expected.columns);
    EXPECT_EQ(A.csr().values.to_host(), expected.values);
  }
}

TEST(LocalityOrder, GivesARandomNumberingTilesAndTheSameOrderEverywhere)
{
  const HostMatrix host = poisson_3d(32).renumbered(random_permutation(32 * 32 * 32));
  const auto A = host.on_device();
  ASSERT_FALSE(A.product_form().layout->tiles);
  const Permutation order = order_for_locality(*A.csr().pattern);
  const CUDAWrappers::SparseMatrix renumbered(order.apply(A.csr()));
  const auto &tiles = renumbered.product_form().layout->tiles;
  ASSERT_TRUE(tiles);
  EXPECT_LE(tiles->segments.size(), 500 * tiles->n_tiles());
  EXPECT_EQ(order_for_locality(*host.on_device(Executor::host(1)).csr().pattern).old_indices().to_host(),
            order.old_indices().to_host());
}

TEST(LocalityOrder, CopesWithBlocksChainsAndIsolatedRows)
{
  const auto size_of_order = [](const HostMatrix &A, unsigned block_size) {
    return order_for_locality(*A.on_device().csr().pattern, block_size).size();
  };
  EXPECT_EQ(size_of_order(poisson_3d(7, 3), 3), 343);
  EXPECT_EQ(size_of_order(tridiagonal(9000), 1), 9000);
  EXPECT_EQ(size_of_order(random_matrix(500, std::vector<std::size_t>(500)), 1), 500);
  EXPECT_EQ(size_of_order(HostMatrix{}, 1), 0);
  FELA_EXPECT_REFUSAL(size_of_order(tridiagonal(4), 3), "no nodes of 3 unknowns");
}
} // namespace
} // namespace fela::test
