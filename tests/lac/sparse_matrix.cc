#include "support/checks.h"
#include "support/matrices.h"

#include <sstream>

namespace fela::test
{
namespace
{
using Matrix = CUDAWrappers::SparseMatrix<double>;
using Integers = std::vector<int>;

template <typename Number>
std::string printed(const CUDAWrappers::SparseMatrix<Number> &A)
{
  std::ostringstream text;
  A.print(text, true);
  return text.str();
}

TEST(SparseMatrix, SortsColumnsSumsRepeatsAndKeepsZeros)
{
  Matrix A(2, 3, Integers{0, 3, 5}, Integers{2, 0, 0, 1, 0}, Values{1, 2, 3, 4, 0});
  EXPECT_EQ(printed(A), "(0,0) 5 (0,2) 1 (1,0) 0 (1,1) 4 \n");
  A.update_values(Values{10, 20, 30, 40, 50});
  EXPECT_EQ(printed(A), "(0,0) 50 (0,2) 10 (1,0) 50 (1,1) 40 \n");
  FELA_EXPECT_REFUSAL(A.update_values(Values(4)), "4 values where 5 are needed");
}

TEST(SparseMatrix, TakesAnyWidthFromTheHostOrTheDevice)
{
  const std::vector<std::uint64_t> starts{0, 1, 2};
  const std::vector<unsigned> columns{1, 0};
  const std::vector<float> values{3, 4};
  const std::string expected = "(0,1) 3 (1,0) 4 \n";
  EXPECT_EQ(printed(Matrix(2, 2, starts.data(), columns.data(), values.data())), expected);
  EXPECT_EQ(
      printed(CUDAWrappers::SparseMatrix<float>(2, 2, Buffer<std::uint64_t>(starts),
                                                Buffer<unsigned>(columns), Buffer<double>(Values{3, 4}))),
      expected);
}

TEST(SparseMatrix, SumsTripletsInAnyOrder)
{
  const HostMatrix host = random_matrix(300, std::vector<std::size_t>(200, 11));
  Integers rows, columns;
  Values halves;
  for (const Index position : random_permutation(2 * host.values.size()))
  {
    rows.push_back(position / 2 / 11);
    columns.push_back(host.columns[position / 2]);
    halves.push_back(host.values[position / 2] / 2);
  }
  const Matrix A = Matrix::from_triplets(200, 300, rows, columns, halves);
  EXPECT_EQ(A.csr().pattern->row_starts.to_host(), host.row_starts);
  EXPECT_EQ(A.csr().pattern->columns.to_host(), host.columns);
  EXPECT_EQ(A.csr().values.to_host(), host.values);
  EXPECT_EQ(printed(A.transpose()), printed(host.transposed().on_device()));
  EXPECT_EQ(Matrix::from_triplets(3, 2, Integers{}, Integers{}, Values{}).linfty_norm(), 0);
}

TEST(SparseMatrix, NamesTheFaultInMalformedArrays)
{
  const Values two{1, 1};
  FELA_EXPECT_REFUSAL(Matrix(4, 4, Integers{0, 5}, Integers(5), Values(5)),
                      "2 row starts where 5 are needed");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{0, 1, 2}, Integers{0, 2}, two), "row 1 has column 2");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{0, 1, 2}, Integers{-1, 0}, two), "row 0 has column -1");
  FELA_EXPECT_REFUSAL(Matrix(1, 1, Integers{0, 1}, Integers{1}, Values{1}), "row 0 has column 1");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{1, 2, 3}, Integers{1, 2}, two), "indices count from 0");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{0, 3, 2}, Integers{0, 1}, two),
                      "row 1 starts at 3 but ends at 2");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{0, 1, 3}, Integers{0, 1}, two), "end at 3, but there are 2");
  FELA_EXPECT_REFUSAL(Matrix(2, 2, Integers{0, 1, 2}, Integers{0, 1}, Values{1}), "1 values where 2");
  FELA_EXPECT_REFUSAL(Matrix::from_triplets(2, 2, Integers{0, 2}, Integers{0, 1}, two), "entry 1 has row 2");
}

TEST(SparseMatrix, NeverTruncatesTo32Bits)
{
  const std::vector<std::int64_t> wraps_to_zero{std::int64_t{1} << 32};
  FELA_EXPECT_REFUSAL(Matrix(1, 1, Integers{0, 1}, wraps_to_zero, Values{1}), "or beyond");
  FELA_EXPECT_REFUSAL(Matrix(1, std::size_t{1} << 32, Integers{0, 0}, Integers{}, Values{}), "too large");

  const Matrix corners =
      Matrix::from_triplets(65537, 65537, Integers{65536, 0}, Integers{0, 65536}, Values{1, 2});
  EXPECT_EQ(printed(corners), "(0,65536) 2 (65536,0) 1 \n");
}

TEST(SparseMatrix, GivesItsDiagonalWithZerosWhereNoneIsStored)
{
  EXPECT_EQ(to_host(from_dense({{1, 2, 3}, {4, 0, 6}}).on_device<float>().diagonal()), Values({1, 0}));
}

TEST(SparseMatrix, JudgesSymmetryWhateverTheUnits)
{
  for (const double unit : {1e-30, 1.0, 1e30})
  {
    HostMatrix A = five_point(4).scaled(unit);
    A(1, 2) *= 1 + 1e-15;
    EXPECT_TRUE(A.on_device().is_symmetric());
    A(1, 2) *= 1 + 1e-9;
    EXPECT_FALSE(A.on_device().is_symmetric());
  }
  EXPECT_FALSE(from_dense({{1, 0}, {1, 1}}).on_device().is_symmetric());
  EXPECT_FALSE(from_dense({{1, 0}}).on_device().is_symmetric());
}

TEST(SparseMatrix, PrintsATableRowByRow)
{
  std::ostringstream text;
  from_dense({{1, 0, 0}, {0, 2, 3}}).on_device<float>().print_formatted(text, 1, false, 0, ".");
  EXPECT_EQ(text.str(), "1.0   .   . \n  . 2.0 3.0 \n");
}

TEST(SparseMatrix, HandsOnItsMemoryWithoutLeaks)
{
  const std::size_t before = pool_statistics().bytes_in_use;
  {
    Matrix A = tridiagonal(3).on_device();
    const Matrix handle = A.share();
    A *= 2;
    A.reinit(1, 1, Integers{0, 1}, Integers{0}, Values{7});
    EXPECT_EQ(to_host(handle.diagonal()), Values({4, 4, 4}));
    EXPECT_THROW(A.reinit(1, 1, Integers{0, 1}, Integers{5}, Values{8}), InvalidInput);

    const Matrix moved = std::move(A);
    EXPECT_EQ(printed(moved), "(0,0) 7 \n");
    EXPECT_EQ(A.m(), 0); // NOLINT(bugprone-use-after-move)
    FELA_EXPECT_REFUSAL(A.diagonal(), "moved from");
  }
  EXPECT_EQ(pool_statistics().bytes_in_use, before);
}
} // namespace
} // namespace fela::test
