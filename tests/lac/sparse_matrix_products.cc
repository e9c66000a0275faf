#include "support/checks.h"
#include "support/matrices.h"

#include <fela/lac/product_matrix.h>

#include <algorithm>
#include <numeric>

namespace fela::test
{
namespace
{
enum class Layout : std::uint8_t
{
  tiles,
  strips,
  either
};

struct Shape
{
  const char *name;
  HostMatrix (*make)();
  Layout layout;
};

std::vector<std::size_t> lengths(std::size_t n_rows, std::size_t (*length_of)(std::size_t))
{
  std::vector<std::size_t> all(n_rows);
  for (std::size_t row = 0; row < n_rows; ++row)
    all[row] = length_of(row);
  return all;
}

HostMatrix with_random_values(HostMatrix A)
{
  A.values = random_values(A.values.size());
  return A;
}

/// Rows of 0 to 10 neighbouring entries, whose last segment of columns is incomplete.
HostMatrix ragged_band()
{
  HostMatrix A{7003};
  for (std::size_t row = 0; row < 6001; ++row, A.end_row())
    for (std::size_t k = 0; k < row * 7 % 11; ++k)
      A.add(row + 993 + k, 0);
  return with_random_values(A);
}

const Shape shapes[] = {
    {"cube", [] { return with_random_values(poisson_3d(25)); }, Layout::tiles},
    {"ragged_band", ragged_band, Layout::tiles},
    {"one_entry", [] { return from_dense({{3}}); }, Layout::either},
    {"wide", [] { return random_matrix(900, std::vector<std::size_t>(37, 50)); }, Layout::either},
    {"tall", [] { return random_matrix(5, lengths(3000, [](std::size_t row) { return row % 5; })); },
     Layout::either},
    {"scattered", [] { return random_matrix(200'000, std::vector<std::size_t>(5000, 9)); }, Layout::strips},
    {"one_dense_row",
     [] {
       return random_matrix(
           9000, lengths(9000, [](std::size_t row) -> std::size_t { return row == 4321 ? 9000 : 3; }));
     },
     Layout::strips},
    {"long_rows",
     [] {
       return random_matrix(
           7000, lengths(40, [](std::size_t row) { return (row + 1) * 1237 % 5000 * (row % 4 != 1); }));
     },
     Layout::strips},
    {"mostly_empty",
     [] {
       return random_matrix(
           6000, lengths(6000, [](std::size_t row) -> std::size_t { return row % 2500 == 2499 ? 70 : 0; }));
     },
     Layout::either},
    {"no_entries", [] { return random_matrix(7, std::vector<std::size_t>(10)); }, Layout::either},
    {"no_rows", [] { return HostMatrix{4}; }, Layout::either},
    {"no_columns", [] { return random_matrix(0, {0, 0, 0}); }, Layout::either},
    {"empty", [] { return HostMatrix{}; }, Layout::either}};

double largest_row_sum(HostMatrix A)
{
  std::ranges::transform(A.values, A.values.begin(), [](double a) { return std::abs(a); });
  return distance(A * Values(A.n_columns, 1), Values(A.n_rows()));
}

Values combine(Values u, double a, const Values &v)
{
  std::ranges::transform(u, v, u.begin(), [a](double x, double y) { return x + a * y; });
  return u;
}

template <typename Number>
void expect_operations_of(const HostMatrix &host, const CUDAWrappers::SparseMatrix<Number> &A)
{
  const HostMatrix transposed = host.transposed();
  const Values hx = random_values(A.n(), 2), hy = random_values(A.m(), 3), Ax = host * hx,
               Aty = transposed * hy;
  const auto x = to_device<Number>(hx), y = to_device<Number>(hy);
  const double row_sum = largest_row_sum(host), column_sum = largest_row_sum(transposed);
  const double tolerance = 4 * epsilon<Number> * (1 + std::max(row_sum, column_sum));

  auto rows = to_device<Number>(Values(A.m(), not_a_number));
  A.vmult(rows, x);
  EXPECT_LE(distance(rows, Ax), tolerance);
  A.vmult_add(rows = y, x);
  EXPECT_LE(distance(rows, combine(hy, 1, Ax)), tolerance);
  const Values residual = combine(hy, -1, Ax);
  EXPECT_NEAR(A.residual(rows = not_a_number, x, y), norm(residual), tolerance * (1 + norm(residual)));
  EXPECT_LE(distance(rows, residual), tolerance);
  EXPECT_NEAR(A.matrix_scalar_product(y, x), std::inner_product(hy.begin(), hy.end(), Ax.begin(), 0.0),
              tolerance * (1 + norm(hy)));

  auto columns = to_device<Number>(Values(A.n(), not_a_number));
  A.Tvmult(columns, y);
  EXPECT_LE(distance(columns, Aty), tolerance);
  A.Tvmult_add(columns = x, y);
  EXPECT_LE(distance(columns, combine(hx, 1, Aty)), tolerance);

  EXPECT_NEAR(A.linfty_norm(), row_sum, tolerance);
  EXPECT_NEAR(A.l1_norm(), column_sum, tolerance);
  EXPECT_NEAR(A.frobenius_norm(), norm(host.values), 100 * epsilon<Number> * norm(host.values));
}

template <typename Number>
void check_shape(const Shape &shape)
{
  HostMatrix host = shape.make();
  auto A = host.on_device<Number>();
  ASSERT_EQ(A.m(), host.n_rows());
  ASSERT_EQ(A.n(), host.n_columns);
  ASSERT_EQ(A.n_nonzero_elements(), host.values.size());
  if (shape.layout != Layout::either)
  {
    EXPECT_EQ(A.product_form().layout->tiles.has_value(), shape.layout == Layout::tiles);
  }
  expect_operations_of(host, A);

  SCOPED_TRACE("with new values, which the layout and the kept transpose must follow");
  host.values = random_values(host.values.size(), 4);
  A.update_values(host.values);
  (A *= 8) /= 4;
  expect_operations_of(host.scaled(2), A);
}

using Products = testing::TestWithParam<std::size_t>;
INSTANTIATE_TEST_SUITE_P(Shapes, Products, testing::Range<std::size_t>(0, std::size(shapes)),
                         [](const auto &test) { return shapes[test.param].name; });

TEST_P(Products, MatchHostLoopsInFloat)
{
  check_shape<float>(shapes[GetParam()]);
}

TEST_P(Products, MatchHostLoopsInDouble)
{
  check_shape<double>(shapes[GetParam()]);
}

TEST(Product, SpreadsANaNOnlyToTheRowsThatUseIt)
{
  const HostMatrix host = ragged_band();
  Values x(host.n_columns, 1);
  x[0] = x[1500] = not_a_number;
  DeviceVector<double> y(host.n_rows());
  host.on_device().vmult(y, to_device(x));
  EXPECT_TRUE(std::ranges::equal(to_host(y), host * x,
                                 [](double a, double b) { return std::isnan(a) == std::isnan(b); }));
}

TEST(Product, TakesNoMemory)
{
  const auto A = five_point(60).on_device();
  DeviceVector<double> x(A.n()), y(A.m());
  const auto before = pool_statistics();
  A.vmult(y, x);
  EXPECT_EQ(A.matrix_norm_square(x), 0);
  const auto after = pool_statistics();
  EXPECT_EQ(after.hits + after.misses, before.hits + before.misses);
}

TEST(Product, RefusesWrongSizesAndOverlap)
{
  const auto A = from_dense({{1, 2, 3}, {4, 5, 6}}).on_device();
  DeviceVector<double> two(2), three(3), part = DeviceVector<double>::wrap(three.data() + 1, 2);
  FELA_EXPECT_REFUSAL(A.vmult(three, two), "2 x 3 matrix cannot map");
  FELA_EXPECT_REFUSAL(A.Tvmult(two, three), "cannot map");
  FELA_EXPECT_REFUSAL(A.matrix_norm_square(three), "has 3 entries where 2 are needed");
  FELA_EXPECT_REFUSAL(A.vmult(part, three), "cannot overwrite");
}
} // namespace
} // namespace fela::test
