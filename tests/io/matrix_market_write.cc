#include "io/helpers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace fela::test
{
namespace
{
using testing::HasSubstr;
using Offsets = std::vector<Offset>;
using Indices = std::vector<Index>;
using Values = std::vector<double>;

/// Numbers of every magnitude and with all digits in use.
template <typename Number, typename Bits>
std::vector<Number> awkward_numbers(std::size_t n)
{
  using Limits = std::numeric_limits<Number>;
  // The shortest form of the last is the one float that is rounded wrongly by way of a double.
  std::vector<Number> numbers = {-0., Limits::max(), Limits::lowest(), Limits::denorm_min(), 7.038531e-26F};
  std::mt19937_64 random(1);
  while (numbers.size() < n)
    if (const auto number = std::bit_cast<Number>(static_cast<Bits>(random())); std::isfinite(number))
      numbers.push_back(number);
  return numbers;
}

template <typename Number>
bool same_bits(const MatrixMarket::Array<double> &read, const std::vector<Number> &written)
{
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  return std::ranges::equal(read, written, {}, bits, bits);
}

class MatrixMarketWrite : public testing::Test
{
protected:
  ScratchFolder folder;
  const std::filesystem::path path = folder / "a.mtx";
};

TEST_F(MatrixMarketWrite, GivesTheStandardTextWhateverTheLocale)
{
  struct German : std::numpunct<char>
  {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale previous = std::locale::global(std::locale(std::locale::classic(), new German));

  MatrixMarket::write(path, 3, 2000, Offsets{0, 0, 2, 2}, Indices{1999, 0}, Values{1234.5, 0});
  EXPECT_EQ(folder.read(path),
            "%%MatrixMarket matrix coordinate real general\n3 2000 2\n2 2000 1234.5\n2 1 0\n");
  EXPECT_THAT(MatrixMarket::read(path).values, testing::ElementsAre(1234.5, 0));
  MatrixMarket::write(path, 1, 2, Values{0.1, -3});
  EXPECT_EQ(folder.read(path), "%%MatrixMarket matrix array real general\n1 2\n0.1\n-3\n");

  std::locale::global(previous);
}

TEST_F(MatrixMarketWrite, ArraysReadBackExactly)
{
  const auto doubles = awkward_numbers<double, std::uint64_t>(30'000);
  MatrixMarket::write(path, 10'000, 3, doubles);
  EXPECT_TRUE(same_bits(MatrixMarket::read_dense(path).values, doubles));

  const auto floats = awkward_numbers<float, std::uint32_t>(1000);
  MatrixMarket::write(folder / "a.mtx.gz", 1000, 1, floats);
  EXPECT_THAT(folder.read("a.mtx.gz"), testing::StartsWith("\x1f\x8b"));
  EXPECT_TRUE(same_bits(MatrixMarket::read_dense(folder / "a.mtx.gz").values, floats));

  MatrixMarket::write(path, 0, 1, Values{});
  EXPECT_EQ(MatrixMarket::read_dense(path).n_columns, 1U);
}

TEST_F(MatrixMarketWrite, RaggedRowsReadBackExactly)
{
  constexpr Index n_rows = 100'000, n_columns = 77;
  std::mt19937 random(2);
  Offsets row_starts = {0};
  MatrixMarket::Array<Index> rows, columns;
  for (Index row = 0; row < n_rows; ++row)
  {
    for (int left = row == 500 ? 20'000 : random() % 12; left > 0; --left)
    {
      rows.push_back(row);
      columns.push_back(random() % n_columns);
    }
    row_starts.push_back(rows.size());
  }
  const auto values = awkward_numbers<float, std::uint32_t>(rows.size());

  MatrixMarket::write(path, n_rows, n_columns, row_starts, columns, values);
  const MatrixMarket::Triplets entries = MatrixMarket::read(path);
  EXPECT_TRUE(entries.rows == rows);
  EXPECT_TRUE(entries.columns == columns);
  EXPECT_TRUE(same_bits(entries.values, values));
}

TEST_F(MatrixMarketWrite, RefusesBadDataAndKeepsTheOldFile)
{
  folder.write(path, "old");
  const auto refusal_of_csr = [&](const Offsets &row_starts, const Indices &columns, const Values &values) {
    return refusal([&] { MatrixMarket::write(path, 2, 3, row_starts, columns, values); });
  };
  EXPECT_THAT(refusal_of_csr({0, 1}, {0}, {1}), HasSubstr("2 rows from 2 row starts"));
  EXPECT_THAT(refusal_of_csr({0, 1, 1}, {0, 1}, {1}), HasSubstr("2 columns and 1 values"));
  for (const Offsets &row_starts : {Offsets{1, 1, 1}, Offsets{0, 2, 1}, Offsets{0, 1, 2}})
    EXPECT_THAT(refusal_of_csr(row_starts, {0}, {1}), HasSubstr("must rise"));
  EXPECT_THAT(refusal_of_csr({0, 0, 1}, {3}, {1}), HasSubstr("row 1 has column 3"));
  EXPECT_THAT(refusal_of_csr({0, 0, 1}, {-1}, {1}), HasSubstr("row 1 has column -1"));
  EXPECT_THAT(refusal_of_csr({0, 0, 1}, {2}, {INFINITY}), HasSubstr("row 1, column 2"));
  EXPECT_THAT(refusal([&] { MatrixMarket::write(path, 2, 2, Values{1, 2, 3}); }),
              HasSubstr("3 values as a 2 x 2"));
  EXPECT_THAT(refusal([&] { MatrixMarket::write(path, 2, 1, Values{1, NAN}); }),
              HasSubstr("row 1, column 0"));
  EXPECT_EQ(folder.read(path), "old");
  EXPECT_EQ(folder.n_files(), 1U);
}
} // namespace
} // namespace fela::test
