// Files that other programs wrote.

#include "io/helpers.h"
#include "support/data.h"

#include <algorithm>

namespace fela::test
{
namespace
{
std::filesystem::path form(const std::string &name)
{
  return data_path("matrix-market-forms/" + name + ".mtx");
}

TEST(MatrixMarketSamples, SmallFormsGiveTheirListedMatrices)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  for (const char *name : {"nist_ex1", "nist_ex1_freeformat", "windows_lineendings_nist_ex1_more_freeformat"})
    expect_matrix(form(name), {{1, 0, 0, 6, 0},
                               {0, 10.5, 0, 0, 0},
                               {0, 0, 0.015, 0, 0},
                               {0, 250.5, 0, -280, 33.32},
                               {0, 0, 0, 0, 12}});
  expect_matrix(form("array_real_general"), {{1, 5, 9}, {2, 6, 10}, {3, 7, 11}, {4, 8, 12}});
  expect_matrix(form("array_symmetric"), {{1, 22, 33}, {22, 2, 44}, {33, 44, 3}});
  expect_matrix(form("array_skew-symmetric"), {{0, -22, -33}, {22, 0, -44}, {33, 44, 0}});
  expect_matrix(form("matrix_coordinate_integer_general"), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  expect_matrix(form("coordinate_symmetric_row"), {{0, 0, 10}, {0, 0, 20}, {10, 20, 30}});
  expect_matrix(form("coordinate_skew_symmetric_row"), {{0, 0, -10}, {0, 0, -20}, {10, 20, 0}});
  expect_matrix(form("coordinate_symmetric_row_general_dup"), {{0, 0, 10}, {0, 0, 20}, {10, 20, 60}});
  expect_matrix(form("000_nonzeros"), Rows(10, std::vector<double>(10)));
  expect_matrix(form("vector_array"), {{101}, {202}, {0}, {404}});
  expect_matrix(form("vector_coordinate"), {{101}, {202}, {0}, {404}});
  expect_matrix(form("fortran_exponents"), {{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}});
}

TEST(MatrixMarketSamples, ASymmetricPatternIsAllOnes)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const MatrixMarket::Dense dense = MatrixMarket::read_dense(form("can___24"));
  EXPECT_EQ(dense.values.size(), 24U * 24);
  EXPECT_EQ(std::ranges::count(dense.values, 1.), 160);
  EXPECT_EQ(std::ranges::count(dense.values, 0.), 24 * 24 - 160);
}

TEST(MatrixMarketSamples, RealMatricesHaveTheirListedSizes)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const std::vector<std::tuple<std::string, std::size_t, std::size_t>> listed = {
      {"s1rmq4m1", 5489, 281111},    {"bcsstk13", 2003, 83883}, {"nos3", 960, 15844},
      {"ani4", 3081, 20971},         {"1138_bus", 1138, 4054},  {"e20r0000", 4241, 131556},
      {"hangGlider_2", 1647, 14754}, {"sherman5", 3312, 20793}, {"orsirr_1", 1030, 6858},
      {"olm1000", 1000, 3996}};
  for (const auto &[name, n_rows, n_entries] : listed)
  {
    const MatrixMarket::Triplets entries = MatrixMarket::read(data_path("matrices/" + name + ".mtx"));
    EXPECT_EQ(entries.n_rows, n_rows) << name;
    EXPECT_EQ(entries.values.size(), n_entries) << name;
  }
  EXPECT_EQ(MatrixMarket::read_dense(data_path("matrices/e20r0000_rhs1.mtx")).values.size(), 4241U);
}

TEST(MatrixMarketSamples, ComplexFilesAreRefused)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  for (const auto &path : {form("coordinate_hermitian_row"), data_path("matrices/young1c.mtx")})
    EXPECT_THAT(refusal([&] { MatrixMarket::read(path); }),
                testing::HasSubstr("only real systems are supported"));
}
} // namespace
} // namespace fela::test
