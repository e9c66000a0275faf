#include "support/checks.h"
#include "support/matrices.h"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace fela::test
{
namespace
{
/// Around the batches, blocks and chunks of the launchers.
constexpr std::size_t sizes[] = {1, 3, 255, 1025, 40'003};

template <typename Number>
using VectorTest = testing::Test;
TYPED_TEST_SUITE(VectorTest, Precisions);

TYPED_TEST(VectorTest, UpdatesMatchHostLoops)
{
  using Vector = DeviceVector<TypeParam>;
  for (const std::size_t n : sizes)
  {
    const Values hu = random_values(n, 1), hv = random_values(n, 2), hw = random_values(n, 3);
    const Vector v = to_device<TypeParam>(hv), w = to_device<TypeParam>(hw);
    const auto check = [&](const char *name, void (*update)(Vector &, const Vector &, const Vector &),
                           double (*entry)(double, double, double)) {
      Vector u = to_device<TypeParam>(hu);
      update(u, v, w);
      Values expected(n);
      for (std::size_t i = 0; i < n; ++i)
        expected[i] = entry(hu[i], hv[i], hw[i]);
      EXPECT_LE(distance(u, expected), 8 * epsilon<TypeParam>) << name << " of size " << n;
    };
#define CHECK_UPDATE(update, entry)                                                                          \
  check(                                                                                                     \
      #update,                                                                                               \
      [](Vector &U, [[maybe_unused]] const Vector &V, [[maybe_unused]] const Vector &W) { update; },         \
      []([[maybe_unused]] double x, [[maybe_unused]] double y, [[maybe_unused]] double z) { return entry; })
    CHECK_UPDATE(U = 3, 3.0);
    CHECK_UPDATE(U = V, y);
    CHECK_UPDATE(U *= 3, 3 * x);
    CHECK_UPDATE(U /= 3, x / 3);
    CHECK_UPDATE(U += V, x + y);
    CHECK_UPDATE(U -= V, x - y);
    CHECK_UPDATE(U.add(2), x + 2);
    CHECK_UPDATE(U.add(2, V), x + 2 * y);
    CHECK_UPDATE(U.add(2, V, -3, W), x + 2 * y - 3 * z);
    CHECK_UPDATE(U.add(2, U, -3, W), 3 * x - 3 * z);
    CHECK_UPDATE(U.sadd(2, -3, V), 2 * x - 3 * y);
    CHECK_UPDATE(U.sadd(2, V), 2 * x + y);
    CHECK_UPDATE(U.equ(2, V), 2 * y);
    CHECK_UPDATE(U.scale(V), x * y);
    CHECK_UPDATE(U.scale(U), x * x);
    CHECK_UPDATE(U.add_and_dot(2, V, W), x + 2 * y);
#undef CHECK_UPDATE
  }
}

TYPED_TEST(VectorTest, ReductionsMatchHostLoops)
{
  for (const std::size_t n : sizes)
  {
    const Values hu = random_values(n, 1), hv = random_values(n, 2);
    long double sum = 0, magnitudes = 0, uu = 0, uv = 0, vv = 0;
    double largest = 0;
    for (std::size_t i = 0; i < n; ++i)
    {
      sum += hu[i];
      magnitudes += std::abs(hu[i]);
      largest = std::max(largest, std::abs(hu[i]));
      uu += hu[i] * hu[i];
      uv += hu[i] * hv[i];
      vv += hv[i] * hv[i];
    }
    auto u = to_device<TypeParam>(hu);
    const auto v = to_device<TypeParam>(hv);
    const double rounding = std::max(4 * epsilon<TypeParam>, 1e-12),
                 tolerance = rounding * static_cast<double>(n);
    EXPECT_NEAR(u.mean_value(), sum / static_cast<double>(n), epsilon<TypeParam>);
    EXPECT_NEAR(u.l1_norm(), magnitudes, tolerance);
    EXPECT_NEAR(u.l2_norm(), std::sqrt(uu), std::sqrt(uu) * rounding);
    EXPECT_NEAR(u.norm_sqr(), uu, tolerance);
    EXPECT_EQ(u.linfty_norm(), largest);
    EXPECT_NEAR(u * v, uv, tolerance);
    EXPECT_FALSE(u.all_zero());
    EXPECT_NEAR(u.add_and_dot(2, v, v), uv + 2 * vv, tolerance);
    EXPECT_NEAR(u.add_and_dot(-1, v, u), uu + 2 * uv + vv, tolerance) << "the dot must see the new u";
  }
}

TYPED_TEST(VectorTest, OverwritesNaNWithoutReadingIt)
{
  const auto v = to_device<TypeParam>({1, 2});
  const auto spoilt = [] { return to_device<TypeParam>({not_a_number, not_a_number}); };
  auto u = spoilt();
  u = 0;
  EXPECT_TRUE(u.all_zero());
  (u = spoilt()).equ(2, v);
  EXPECT_EQ(to_host(u), Values({2, 4}));
  (u = spoilt()).sadd(0, 3, v);
  EXPECT_EQ(to_host(u), Values({3, 6}));
  (u = spoilt()).reinit(2);
  EXPECT_EQ(to_host(u), Values({0, 0}));
}

TYPED_TEST(VectorTest, NormsKeepANaNWhereverItLies)
{
  for (const std::size_t position : {0, 777, 39'999})
  {
    Values values(40'000);
    values[position] = not_a_number;
    const auto v = to_device<TypeParam>(values);
    EXPECT_TRUE(std::isnan(v.linfty_norm()));
    EXPECT_TRUE(std::isnan(v.l2_norm()));
    EXPECT_FALSE(v.all_zero());
  }
}

TYPED_TEST(VectorTest, EmptyVectorsWork)
{
  DeviceVector<TypeParam> u, v(0);
  u.add(2, v);
  EXPECT_EQ(u * v, 0);
  EXPECT_EQ(u.add_and_dot(1, v, v), 0);
  EXPECT_EQ(u.l2_norm(), 0);
  EXPECT_EQ(u.linfty_norm(), 0);
  EXPECT_TRUE(u.all_zero());
  FELA_EXPECT_REFUSAL(u.mean_value(), "empty");
}

TEST(Vector, NormNeitherOverflowsNorUnderflows)
{
  EXPECT_DOUBLE_EQ(to_device({3e200, 4e200}).l2_norm(), 5e200);
  EXPECT_DOUBLE_EQ(to_device({3e-200, 4e-200}).l2_norm(), 5e-200);
  EXPECT_DOUBLE_EQ(to_device({1e-200, 1, 1e200}).l2_norm(), 1e200);
  EXPECT_FLOAT_EQ(to_device<float>({3e30, 4e30}).l2_norm(), 5e30F);
  EXPECT_FLOAT_EQ(to_device<float>({3e-30, 4e-30}).l2_norm(), 5e-30F);
}

TEST(Vector, CopiesAreIndependentAndMovesLeaveNothing)
{
  auto u = to_device({1, 2, 3});
  DeviceVector<double> copy = u, moved = std::move(u);
  moved *= 2;
  EXPECT_EQ(to_host(copy), Values({1, 2, 3}));
  EXPECT_EQ(u.size(), 0); // NOLINT(bugprone-use-after-move)
  u.reinit(3);
  EXPECT_EQ(to_host(u), Values(3));
  swap(u, moved);
  EXPECT_EQ(to_host(u), Values({2, 4, 6}));

  DeviceVector<float> narrow;
  narrow = u;
  EXPECT_EQ(to_host(narrow), Values({2, 4, 6}));
}

TEST(Vector, WorksOnTheCallersMemory)
{
  auto owner = to_device({1, 2, 3, 4});
  auto middle = DeviceVector<double>::wrap(owner.data() + 1, 2);
  middle *= 10;
  std::ostringstream text;
  owner.print(text, 1, false);
  EXPECT_EQ(text.str(), "1.0 20.0 30.0 4.0 \n");
  FELA_EXPECT_REFUSAL(middle.reinit(3), "wraps the caller's memory");
}

TEST(Vector, ReductionsAndMatchingReinitTakeNoMemory)
{
  DeviceVector<double> u(100'000), v(100'000);
  const auto before = pool_statistics();
  u.reinit(v);
  EXPECT_EQ(u * v + u.l2_norm() + u.add_and_dot(1, v, v), 0);
  const auto after = pool_statistics();
  EXPECT_EQ(after.hits + after.misses, before.hits + before.misses);
}

TEST(Vector, SumsDoNotDependOnTheNumberOfThreads)
{
  Values values = random_values(200'000);
  std::ranges::transform(values, values.begin(), [](double x) { return x / 3; });
  EXPECT_EQ(to_device(values, Executor::host(1)).norm_sqr(), to_device(values, Executor::host(3)).norm_sqr());
}

TEST(Vector, RefusesMismatches)
{
  DeviceVector<double> u(3), longer(4), elsewhere(3, Executor::host());
  FELA_EXPECT_REFUSAL(u += longer, "has 4 entries where 3 are needed");
  FELA_EXPECT_REFUSAL(u.add_and_dot(1, u, longer), "has 4 entries where 3 are needed");
  FELA_EXPECT_REFUSAL(u += elsewhere, "executor");
  FELA_EXPECT_REFUSAL(u /= 0, "zero");
  EXPECT_THROW(DeviceVector<double>(std::size_t{1} << 61), Error) << "the byte count wraps to 0";
}
} // namespace
} // namespace fela::test
