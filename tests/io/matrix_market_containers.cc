#include "io/helpers.h"

namespace fela::test
{
namespace
{
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Number>
class MatrixMarketContainers : public testing::Test
{
protected:
  std::filesystem::path file(const std::string &rest) const
  {
    return folder.write("in.mtx", "%%MatrixMarket matrix " + rest);
  }

  template <typename Container>
  std::string text_of(const Container &container) const
  {
    MatrixMarket::write(folder / "out.mtx", container);
    return folder.read("out.mtx");
  }

  ScratchFolder folder;
};
using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(MatrixMarketContainers, Precisions, );

TYPED_TEST(MatrixMarketContainers, AMatrixIsMirroredSortedAndSummed)
{
  const auto matrix = MatrixMarket::read_matrix<TypeParam>(
      this->file("coordinate real symmetric\n3 3 3\n3 1 0.5\n1 1 0\n3 1 2\n"));
  EXPECT_EQ(this->text_of(matrix),
            "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 0\n1 3 2.5\n3 1 2.5\n");
}

TYPED_TEST(MatrixMarketContainers, AMatrixMayHaveNoEntries)
{
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  EXPECT_EQ(
      this->text_of(MatrixMarket::read_matrix<TypeParam>(this->file("array real general\n1 2\n0\n0\n"))),
      banner + "1 2 0\n");
  EXPECT_THROW(this->text_of(CUDAWrappers::SparseMatrix<TypeParam>()), InvalidInput);
}

TYPED_TEST(MatrixMarketContainers, AVectorIsARowOrAColumn)
{
  const auto row =
      MatrixMarket::read_vector<TypeParam>(this->file("coordinate real general\n1 3 1\n1 2 1.5\n"));
  EXPECT_THAT(row.to_host(), ElementsAre(0, 1.5, 0));
  EXPECT_EQ(this->text_of(row), "%%MatrixMarket matrix array real general\n3 1\n0\n1.5\n0\n");
  EXPECT_EQ(MatrixMarket::read_vector<TypeParam>(this->folder / "out.mtx").to_host(), row.to_host());

  const auto square = this->file("coordinate real general\n2 2 0\n");
  EXPECT_THAT(refusal([&] { MatrixMarket::read_vector<TypeParam>(square); }), HasSubstr("is a 2 x 2 matrix"));
}

TYPED_TEST(MatrixMarketContainers, LiveOnTheExecutorAskedFor)
{
  const Executor executor = Executor::host(1);
  const auto path = this->file("array real general\n1 1\n2\n");
  EXPECT_TRUE(MatrixMarket::read_matrix<TypeParam>(path, executor).executor() == executor);
  EXPECT_TRUE(MatrixMarket::read_vector<TypeParam>(path, executor).executor() == executor);
}

TEST(MatrixMarketInFloat, RefusesValuesThatWouldOverflow)
{
  const ScratchFolder folder;
  const auto path = folder.write("a.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n-1e39\n");
  EXPECT_THAT(refusal([&] { MatrixMarket::read_matrix<float>(path); }),
              HasSubstr("a.mtx:4: the value -1e+39"));
  EXPECT_THAT(refusal([&] { MatrixMarket::read_vector<float>(path); }),
              HasSubstr("a.mtx:4: the value -1e+39"));
  EXPECT_THAT(MatrixMarket::read_vector(path).to_host(), ElementsAre(1, -1e39));
}
} // namespace
} // namespace fela::test
