#include "io/helpers.h"

#include <sys/stat.h>

#include <algorithm>
#include <thread>

namespace fela::test
{
namespace
{
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";
const std::string array = "%%MatrixMarket matrix array real general\n";

class MatrixMarketRead : public testing::Test
{
protected:
  void expect_text(const std::string &text, const Rows &expected) const
  {
    SCOPED_TRACE(text);
    expect_matrix(folder.write("a.mtx", text), expected);
  }

  static void expect_file_refused(const std::filesystem::path &path, std::size_t line,
                                  const std::string &cause)
  {
    EXPECT_THAT(refusal([&] { MatrixMarket::read(path); }),
                AllOf(StartsWith(concatenate(path.string(), ':', line, ": ")), HasSubstr(cause)));
  }

  void expect_refused(const std::string &text, std::size_t line, const std::string &cause) const
  {
    expect_file_refused(folder.write("a.mtx", text), line, cause);
  }

  ScratchFolder folder;
};

TEST_F(MatrixMarketRead, KeepsOrderRepeatsAndZerosAndMirrorsAfterwards)
{
  const auto entries =
      MatrixMarket::read(folder.write("a.mtx", symmetric + "3 3 4\n3 1 5\n2 2 0\n2 1 7\n3 1 8"));
  EXPECT_THAT(entries.rows, ElementsAre(2, 1, 1, 2, 0, 0, 0));
  EXPECT_THAT(entries.columns, ElementsAre(0, 1, 0, 0, 2, 1, 2));
  EXPECT_THAT(entries.values, ElementsAre(5, 0, 7, 8, 5, 7, 8));
}

TEST_F(MatrixMarketRead, DropsTheZerosOfAnArray)
{
  EXPECT_THAT(MatrixMarket::read(folder.write("a.mtx", array + "2 2\n0\n3\n4\n0\n")).values,
              ElementsAre(3, 4));
}

TEST_F(MatrixMarketRead, UnderstandsEveryRealForm)
{
  expect_text(general + "2 3 2\n1 3 4\n2 1 5\n", {{0, 0, 4}, {5, 0, 0}});
  expect_text(symmetric + "2 2 2\n1 1 4\n1 2 5\n", {{4, 5}, {5, 0}});
  expect_text(array + "2 3\n1\n2\n3\n4\n5\n6\n", {{1, 3, 5}, {2, 4, 6}});
  expect_text(array + "0 7\n", {});
  expect_text("%%MatrixMarket matrix coordinate double hermitian\n2 2 1\n2 1 5\n", {{0, 5}, {5, 0}});
  expect_text("%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 2\n1 1 0\n2 1 5\n",
              {{0, -5}, {5, 0}});
  expect_text("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", {{1, 1}, {1, 0}});
  expect_text("%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n", {{1, 2}, {2, 3}});
  expect_text("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n3\n",
              {{0, -1, 0}, {1, 0, -3}, {0, 3, 0}});
  expect_text("%%MatrixMarket matrix array real skew-symmetric\n1 1\n", {{0}});
  expect_text("%%MatrixMarket vector array integer general\n2\n-1\n2\n", {{-1}, {2}});
  expect_text("%%MatrixMarket vector coordinate pattern general\n2 1\n2\n", {{0}, {1}});
}

TEST_F(MatrixMarketRead, ToleratesFreeLayout)
{
  expect_text("\xEF\xBB\xBF\r\n%%matrixmarket  MATRIX\tCoordinate Real General \r\n\r\n % note\r\n 1\t2 2\r\n"
              "\t+1 01  3 \r\n\r\n% between entries\r\n1 2 4\r\n\r\n",
              {{3, 4}});
}

TEST_F(MatrixMarketRead, UnderstandsNumbersAsFortranPrintsThem)
{
  expect_text(array + "1 8\n1.5D-02\n.45\n+2.\n-.1E+001\n1d3\n1e-400\n5e-324\n+1.7976931348623157D308\n",
              {{0.015, 0.45, 2, -1, 1000, 0, 5e-324, 1.7976931348623157e308}});
}

TEST_F(MatrixMarketRead, RefusesWhatIsNotWhollyAFiniteNumber)
{
  for (const std::string word :
       {"1,5", "1.5x", "1e", "1.5D", "0x10", "+-1", "++1", "+", ".", "1.5-300", "1.2.3"})
    expect_refused(array + "2 1\n1\n" + word + "\n", 4, "'" + word + "' is not a number");
  for (const std::string word : {"nan", "-inf", "+Infinity"})
    expect_refused(array + "1 1\n" + word, 3, "is not finite");
  for (const std::string word : {"1e309", "-1D400", "1e99999"})
    expect_refused(array + "1 1\n" + word, 3, "outside the range");
}

TEST_F(MatrixMarketRead, RefusesADamagedHeader)
{
  expect_refused("", 1, "empty");
  expect_refused("%%MatrixMarket matrix array real general\r1 1\r1\r", 1, "CR alone");
  expect_refused("\n\n", 2, "ends before its banner");
  expect_refused("\xFF\xFE%", 1, "UTF-16");
  expect_refused("1 1 1\n1 1 1\n", 1, "banner");
  expect_refused("%%MatrixMarket matrix coordinate real\n1 1 0\n", 1, "symmetry is missing");
  expect_refused("%%MatrixMarket matrix sparse real general\n", 1,
                 "'sparse' is not one of coordinate, array");
  expect_refused("%%MatrixMarket matrix array complex general\n", 1, "only real systems are supported");
  expect_refused("%%MatrixMarket matrix array pattern general\n", 1, "must be in coordinate format");
  expect_refused("%%MatrixMarket vector array real symmetric\n", 1, "a vector cannot be symmetric");
  expect_refused(general + "% nothing\n", 2, "ends before its size line");
  expect_refused(general + "%\n2 2\n", 3, "number of entries is missing");
  expect_refused(general + "-2 2 0\n", 2, "negative");
  expect_refused(array + "1 1 1\n1\n", 2, "one too many");
  expect_refused(symmetric + "2 3 0\n", 2, "square");
}

TEST_F(MatrixMarketRead, RefusesDamagedEntries)
{
  expect_refused(general + "2 3 1\n0 1 1\n", 3, "row 0 is not between 1 and 2");
  expect_refused(general + "2 3 1\n\n1 4 1\n", 4, "column 4 is not between 1 and 3");
  expect_refused(general + "2 3 1\n4294967297 1 1\n", 3, "row 4294967297");
  expect_refused(general + "2 3 1\n1.5 1 1\n", 3, "not a whole number");
  expect_refused(general + "2 3 1\n1 1\n1\n", 3, "value is missing");
  expect_refused(general + "2 3 1\n1 1 1 2\n", 3, "'2' is one too many");
  expect_refused(general + "2 3 1\n1 1 \x1b[2J\n", 3, "'?[2J'");
  expect_refused(general + "2 3 3\n1 1 1\n2 2 1\n", 4, "ends after 2 of the 3 entries");
  expect_refused(general + "2 3 1\n1 1 1\n2 2 1\n", 4, "more than the 1 entries");
  expect_refused(symmetric + "2 2 3\n2 1 1\n1 1 1\n1 2 1\n", 5, "line 3 lie on opposite sides");
  expect_refused("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 3\n", 3, "must be zero");

  const auto path = folder.write("sum.mtx", general + "1 1 2\n1 1 1e308\n1 1 1e308\n");
  EXPECT_THAT(refusal([&] { MatrixMarket::read_dense(path); }), HasSubstr("row 1, column 1 is too large"));
}

TEST_F(MatrixMarketRead, RefusesImpossibleSizes)
{
  expect_refused(general + "3 3 2147483648\n1 1 1\n", 2, "2147483648 entries, more than this file can hold");
  expect_refused(array + "65536 65536\n1\n", 2, "4294967296 entries, more than this file can hold");
  expect_refused(general + "3 3 18446744073709551616\n", 2, "too large");
  expect_refused(concatenate(general, max_rows + 1, " 1 0\n"), 2, "exceeds the limit");
  expect_refused(concatenate(general, "1 ", max_rows + 1, " 0\n"), 2, "exceeds the limit");

  append_gzipped(folder / "a.gz", general + "3 3 100000000\n1 1 1\n");
  expect_file_refused(folder / "a.gz", 2, "more than this file can hold");

  const auto vast = folder.write("vast.mtx", concatenate(general, max_rows, ' ', max_rows, " 0\n"));
  EXPECT_EQ(MatrixMarket::read(vast).n_rows, max_rows);
  EXPECT_THAT(refusal<OutOfMemory>([&] { MatrixMarket::read_dense(vast); }), HasSubstr("vast.mtx:2: "));
}

TEST_F(MatrixMarketRead, NamesAFileThatCannotBeOpened)
{
  EXPECT_THAT(refusal([&] { MatrixMarket::read(folder / "none.mtx"); }),
              HasSubstr("none.mtx: cannot read the file: No such file"));
  EXPECT_THAT(refusal([&] { MatrixMarket::read(folder / "."); }), HasSubstr("folder"));
}

TEST_F(MatrixMarketRead, RecognisesGzipByContentAndNoticesDamage)
{
  append_gzipped(folder / "a", general + "1 2 2\n1 1 ");
  append_gzipped(folder / "a", "3\n1 2 4\n");
  expect_matrix(folder / "a", {{3, 4}});

  std::string bytes = folder.read("a");
  expect_refused(bytes.substr(0, bytes.size() - 3), 1, "cut short");
  bytes[bytes.size() - 6] ^= 1;
  expect_refused(bytes, 1, "damaged");
}

TEST_F(MatrixMarketRead, StopsEarlyInAGzipBomb)
{
  const auto refusal_of_bomb = [&](const std::string &start, const std::string &filler) {
    return refusal([&] { MatrixMarket::read(folder.write("bomb", gzip_bomb(start, filler))); });
  };
  const std::string comment = std::string(999, '%') + '\n';
  EXPECT_THAT(refusal_of_bomb(general, "0"), HasSubstr(":2: a line is longer"));
  EXPECT_THAT(refusal_of_bomb(general, comment), HasSubstr("too much text"));
  EXPECT_THAT(refusal_of_bomb(general + "1 1 1\n1 1 1\n", comment), HasSubstr("too much text"));
  EXPECT_THAT(refusal_of_bomb(general + "1 1 1\n", "1 1 1\n"), HasSubstr(":4: there are more"));
}

TEST_F(MatrixMarketRead, ReadsAnHonestFileThatGzipShrinksAHundredfold)
{
  constexpr std::size_t n = 300'000;
  std::string text = concatenate(array, n, " 1\n");
  for (std::size_t k = 1; k < n; ++k)
    text += "0.00000000000000000000000000000000000000000000000000000000e+00\n";
  append_gzipped(folder / "a.gz", text + "5\n");
  ASSERT_LT(std::filesystem::file_size(folder / "a.gz"), text.size() / 100);
  EXPECT_THAT(MatrixMarket::read(folder / "a.gz").rows, ElementsAre(n - 1));
}

TEST_F(MatrixMarketRead, ReadsFromAPipe)
{
  const auto pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  {
    const std::jthread writer([&] { folder.write("pipe", array + "1 2\n3\n4\n"); });
    EXPECT_THAT(MatrixMarket::read(pipe).values, ElementsAre(3, 4));
  }
  const std::jthread writer([&] { append_gzipped(pipe, general + "3 3 1000000000000000000\n"); });
  EXPECT_THAT(refusal<OutOfMemory>([&] { MatrixMarket::read(pipe); }), HasSubstr("pipe:2: "));
}

class MatrixMarketReadLong : public MatrixMarketRead
{
protected:
  static constexpr int n = 400'000;

  /// Entry k is (k, k / 2) with value k, on line 3 + 2 k. Comments stretch the text over two blocks.
  MatrixMarketReadLong() : text(concatenate(symmetric, n, ' ', n, ' ', n, '\n'))
  {
    for (int k = 0; k < n; ++k)
      text += std::to_string(k + 1) + ' ' + std::to_string(k / 2 + 1) + ' ' + std::to_string(k) + '\n' +
              std::string(k % 53, '%') + '\n';
  }

  std::string text;
};

TEST_F(MatrixMarketReadLong, PutsEveryEntryInItsPlace)
{
  append_gzipped(folder / "a.gz", text);
  for (const auto &path : {folder.write("a.mtx", text), folder / "a.gz"})
  {
    std::vector<double> fractions;
    const auto entries = MatrixMarket::read(path, [&](double fraction) { fractions.push_back(fraction); });
    EXPECT_THAT(fractions, ElementsAre(AllOf(testing::Gt(0.5), testing::Lt(1)), 1));

    ASSERT_EQ(entries.values.size(), 2U * n - 1);
    const auto holds = [&](int place, Index row, Index column, double value) {
      return entries.rows[place] == row && entries.columns[place] == column && entries.values[place] == value;
    };
    for (int k = 1; k < n; ++k)
      ASSERT_TRUE(holds(k, k, k / 2, k) && holds(n + k - 1, k / 2, k, k)) << "entry " << k;
  }
}

TEST_F(MatrixMarketReadLong, NamesTheFirstOfSeveralBadLines)
{
  for (const char *start : {"\n399001 ", "\n380001 "})
    text[text.find(start) + 1] = 'x';
  expect_refused(text, 3 + 2 * 380'000, "'x80001'");
}
} // namespace
} // namespace fela::test
