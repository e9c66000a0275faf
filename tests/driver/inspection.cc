#include "support/checks.h"
#include "support/matrices.h"

#include <fela/driver/inspection.h>

namespace fela::test
{
namespace
{
template <typename Number = double>
MatrixFacts facts_of(const HostMatrix &A)
{
  return inspect(A.on_device<Number>()).facts;
}

/// D A D, with the entries of D spread over twenty decades.
HostMatrix in_mixed_units(HostMatrix A)
{
  const Values exponents = random_values(A.n_rows());
  for (std::size_t row = 0; row < A.n_rows(); ++row)
    for (Offset k = A.row_starts[row]; k < A.row_starts[row + 1]; ++k)
      A.values[k] *= std::pow(1e10, exponents[row] + exponents[A.columns[k]]);
  return A;
}

TEST(Inspection, FindsOneAsymmetricEntryWhateverTheUnits)
{
  for (HostMatrix A : {poisson_3d(12), poisson_3d(12).scaled(1e-250), in_mixed_units(poisson_3d(12))})
    for (const std::size_t row : {0, 500, 1726})
    {
      const double value = A(row, row + 1);
      A(row, row + 1) = value * (1 + 1e-14);
      EXPECT_TRUE(facts_of(A).symmetric);
      A(row, row + 1) = value * (1 + 1e-8);
      EXPECT_FALSE(facts_of(A).symmetric);
      A(row, row + 1) = value;
    }
  EXPECT_TRUE(facts_of<float>(poisson_3d(12).scaled(0.1)).symmetric);
  EXPECT_FALSE(facts_of<float>(five_point(40, 0.001)).symmetric);
}

TEST(Inspection, IsNotBlindedByAHugeOrTinyDiagonal)
{
  for (const double diagonal : {1e30, 1e-30, 0.0})
  {
    HostMatrix A = five_point(10);
    A(7, 7) = A(8, 8) = diagonal;
    EXPECT_TRUE(facts_of(A).symmetric) << diagonal;
    A(50, 51) = -1.000001;
    EXPECT_FALSE(facts_of(A).symmetric) << diagonal;
    EXPECT_EQ(inspect(A.on_device()).row_scales.to_host()[7], std::max(diagonal, 1.0));
  }
}

TEST(Inspection, CountsTheKindsOfRows)
{
  const MatrixFacts facts = facts_of(from_dense({{1, 0, 0, 0}, {0, -8, 2, 0}, {0, 2, 0, 0}, {0, 0, 0, 0}}));
  EXPECT_EQ(facts.zero_diagonals, 2);
  EXPECT_EQ(facts.negative_diagonals, 1);
  EXPECT_EQ(facts.decoupled_rows, 1);
  EXPECT_EQ(facts.scale_ratio, 8);
  EXPECT_FALSE(facts.looks_definite());
  EXPECT_EQ(describe(facts), "symmetric, 2 zeros on the diagonal, 1 identity or penalty row");
}

TEST(Inspection, FindsNodeBlocksInAnyOrderOfNodes)
{
  for (unsigned size = 1; size <= 6; ++size)
  {
    const HostMatrix A = poisson_3d(6, size);
    EXPECT_EQ(facts_of(A).block_size, size);
    EXPECT_EQ(facts_of(A.renumbered(random_permutation(A.n_rows(), size))).block_size, size);
    EXPECT_EQ(facts_of(A.renumbered(random_permutation(A.n_rows()))).block_size, 1);
  }
  EXPECT_EQ(facts_of(poisson_3d(18, 3)).block_size, 3) << "from a sample of the rows";
  EXPECT_EQ(facts_of(poisson_3d(2)).block_size, 1) << "dense rows all look alike";
  EXPECT_EQ(inspect(poisson_3d(4, 3).on_device(), 1).facts.block_size, 1);
}

TEST(Inspection, NamesARowThatIsNotFinite)
{
  for (const double bad : {not_a_number, std::numeric_limits<double>::infinity()})
    for (const std::size_t column : {41, 42})
    {
      HostMatrix A = five_point(10);
      A(42, column) = bad;
      FELA_EXPECT_REFUSAL(facts_of(A), "row 42");
    }
}
} // namespace
} // namespace fela::test
