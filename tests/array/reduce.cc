#include "support/throws.h"

#include <fela/array/reduce.h>

#include <cmath>
#include <future>
#include <numeric>
#include <random>

namespace fela::test
{
namespace
{
using enum Reduction;
using testing::ElementsAre;
using Extents = std::array<std::size_t, 4>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Memory on both sides, with a view whose dimensions are shuffled, padded, thinned out and reversed.
template <typename T>
struct RandomArray
{
  RandomArray(const Extents &shape, std::mt19937 &random) : extents(shape)
  {
    std::array order{0, 1, 2, 3};
    const bool is_plain = random() % 3 == 0;
    if (!is_plain)
      std::ranges::shuffle(order, random);
    std::ptrdiff_t size = 1;
    for (int i = 3; i >= 0; --i)
    {
      const int d = order[i];
      const int kind = is_plain ? 0 : static_cast<int>(random() % 8);
      const auto length = static_cast<std::ptrdiff_t>(std::max<std::size_t>(extents[d], 1));
      strides[d] = size * (kind == 1 ? 2 : kind == 2 ? -1 : 1);
      origin += kind == 2 ? size * (length - 1) : 0;
      size = std::abs(strides[d]) * length + (kind == 3 ? 3 : 0);
    }
    host.resize(size);
  }

  View<T, 4> on_host() { return {host.data() + origin, extents, strides}; }

  View<T, 4> upload()
  {
    device = Buffer<T>(host);
    return {device.data() + origin, extents, strides};
  }

  Extents extents;
  std::array<std::ptrdiff_t, 4> strides{};
  std::ptrdiff_t origin = 0;
  std::vector<T> host;
  Buffer<T> device;
};

void for_each_index(const Extents &extents, const std::function<void(Extents)> &visit)
{
  for (std::size_t i = 0; i < extents[0]; ++i)
    for (std::size_t j = 0; j < extents[1]; ++j)
      for (std::size_t k = 0; k < extents[2]; ++k)
        for (std::size_t l = 0; l < extents[3]; ++l)
          visit({i, j, k, l});
}

template <typename T>
T &at(const View<T, 4> &view, const Extents &index)
{
  return view(index[0], index[1], index[2], index[3]);
}

template <typename T>
bool same(T a, T b)
{
  return a == b || (std::isnan(a) && std::isnan(b));
}

template <typename T>
void expect_same(const Buffer<T> &actual, const std::vector<T> &expected)
{
  EXPECT_TRUE(std::ranges::equal(actual.to_host(), expected, same<T>));
}

/// The plain loop. The test's values are small integers, so no order of operations rounds.
template <Reduction reduction, typename T>
std::pair<ReductionResult<reduction, T>, std::int64_t> loop_over(const std::vector<T> &values)
{
  using Result = ReductionResult<reduction, T>;
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto n_nonzeros = std::ssize(values) - std::ranges::count(values, T{0});
  if constexpr (reduction == sum)
    return {std::accumulate(values.begin(), values.end(), Wrapping{0}), 0};
  else if constexpr (reduction == product)
    return {std::accumulate(values.begin(), values.end(), Wrapping{1}, std::multiplies{}), 0};
  else if constexpr (reduction == min || reduction == max)
  {
    auto found = std::ranges::find_if(values, [](T x) { return std::isnan(x); });
    if (found == values.end())
      found = reduction == min ? std::ranges::min_element(values) : std::ranges::max_element(values);
    return {*found, found - values.begin()};
  }
  else
    return {static_cast<Result>(reduction == count ? n_nonzeros
                                : reduction == any ? n_nonzeros > 0
                                                   : n_nonzeros == std::ssize(values)),
            0};
}

template <Reduction reduction, typename T>
void compare_with_loops(const Extents &extents, std::mt19937 &random)
{
  SCOPED_TRACE(
      concatenate("reduction ", static_cast<int>(reduction), " of ", testing::PrintToString(extents)));
  constexpr bool has_index = reduction == min || reduction == max;
  const Executor &executor = default_executor();
  RandomArray<T> input(extents, random);
  const std::size_t rarity = 1 + random() % (input.host.size() / 2 + 1);
  for (T &x : input.host)
  {
    const int common = reduction == any ? 0 : random() % 2 == 0 ? 1 : -1;
    x = static_cast<T>(random() % rarity == 0 ? static_cast<int>(random() % 9) - 4 : common);
    if constexpr (std::is_floating_point_v<T>)
      x = random() % (4 * rarity) == 0 ? static_cast<T>(nan)
          : reduction == product       ? std::clamp<T>(x, -1, 1)
                                       : x;
  }
  const auto replacement = random() % 2 == 0 ? std::optional<T>(random() % 2) : std::nullopt;
  const View<const T, 4> src = input.upload();
  const auto element = [&](const Extents &index) {
    const T x = at(input.on_host(), index);
    return std::isnan(x) ? replacement.value_or(x) : x;
  };

  for (int d = 0; d < 4; ++d)
  {
    if (has_index && extents[d] == 0)
      continue;
    SCOPED_TRACE(d);
    Extents kept = extents;
    kept[d] = 1;
    RandomArray<ReductionResult<reduction, T>> values(kept, random);
    RandomArray<std::int64_t> indices(kept, random);
    if constexpr (has_index)
      ireduce<reduction>(executor, values.upload(), indices.upload(), src, d, replacement);
    else
      reduce<reduction>(executor, values.upload(), src, d, replacement);
    std::vector<T> line(extents[d]);
    for_each_index(kept, [&](const Extents &result) {
      for (Extents index = result; index[d] < extents[d]; ++index[d])
        line[index[d]] = element(index);
      std::tie(at(values.on_host(), result), at(indices.on_host(), result)) = loop_over<reduction>(line);
    });
    expect_same(values.device, values.host);
    if constexpr (has_index)
      expect_same(indices.device, indices.host);
  }

  std::vector<T> elements;
  for_each_index(extents, [&](const Extents &index) { elements.push_back(element(index)); });
  if (has_index && elements.empty())
    return;
  const auto [value, position] = loop_over<reduction>(elements);
  EXPECT_TRUE(
      (same<ReductionResult<reduction, T>>(reduce_all<reduction>(executor, src, replacement), value)));
  if constexpr (has_index)
  {
    const auto [extreme, index] = ireduce_all<reduction>(executor, src, replacement);
    EXPECT_TRUE(same(extreme, value));
    EXPECT_EQ(((index[0] * extents[1] + index[1]) * extents[2] + index[2]) * extents[3] + index[3], position);
  }
}

Extents random_shape(std::mt19937 &random)
{
  Extents extents{};
  std::size_t room = 20'000;
  for (std::size_t &extent : extents)
  {
    extent = 1 + random() % std::min(room, std::size_t{1} << random() % 16);
    room /= extent;
  }
  if (random() % 12 == 0)
    extents[0] = 0;
  std::ranges::shuffle(extents, random);
  return extents;
}

template <typename T, Reduction... reductions>
void compare_on_random_shapes(int rounds)
{
  std::mt19937 random(rounds + sizeof(T));
  for (int round = 0; round < rounds; ++round)
    (compare_with_loops<reductions, T>(random_shape(random), random), ...);
}
} // namespace

TEST(Reduce, AgreesWithLoopsOnRandomShapesAndStrides)
{
  compare_on_random_shapes<double, sum, product, min, max, any, all, count>(15);
  compare_on_random_shapes<float, sum, min>(15);
  compare_on_random_shapes<std::int32_t, sum, product, min>(6);
  compare_on_random_shapes<std::uint8_t, min, all>(6);
}

TEST(Reduce, AgreesWithLoopsOnLargeSkinnyShapes)
{
  std::mt19937 random(1);
  compare_with_loops<sum, float>({1, 1, 700'001, 3}, random);
  compare_with_loops<min, float>({2, 1, 215'003, 5}, random);
}

TEST(Reduce, WidensIntegersAndComparesThemExactly)
{
  const Executor &executor = default_executor();
  const Buffer<std::uint32_t> large(std::vector<std::uint32_t>{4'000'000'000, 4'000'000'000, 1});
  EXPECT_EQ(reduce_all<sum>(executor, View<const std::uint32_t>(large.data(), {3})), 8'000'000'001);

  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  Buffer<std::int64_t> close(std::vector{lowest + 1, lowest, lowest});
  EXPECT_THAT(ireduce_all<min>(executor, View<std::int64_t>(close.data(), {3})),
              testing::FieldsAre(lowest, ElementsAre(1)));
  const View<std::uint64_t> same_bits(reinterpret_cast<std::uint64_t *>(close.data()), {3});
  EXPECT_EQ(reduce_all<max>(executor, same_bits), (std::uint64_t{1} << 63) + 1);
}

TEST(Reduce, SumsFloatsInDoublePrecision)
{
  Buffer<float> values(std::vector{1e8F, 1.F, -1e8F});
  EXPECT_EQ(reduce_all<sum>(values.executor(), View<float>(values.data(), {3})), 1);
}

TEST(Reduce, FindsTheFirstOfEqualInfinitiesInABroadcastView)
{
  Buffer<double> value(std::vector{-infinity});
  const View<double, 2> repeated(value.data(), {700, 900}, {0, 0});
  EXPECT_THAT(ireduce_all<max>(value.executor(), repeated), testing::FieldsAre(-infinity, ElementsAre(0, 0)));
}

TEST(Reduce, CountsPastThirtyTwoBits)
{
  if (!default_executor().is_cuda())
    GTEST_SKIP() << "only a GPU does this quickly";
  const std::size_t n = (std::size_t{1} << 32) + 77;
  auto bytes = Buffer<std::uint8_t>::filled_with_bytes(1, n, default_executor());
  bytes.executor().fill_bytes(bytes.data() + n - 2, 9, 2);
  const View<std::uint8_t> view(bytes.data(), {n});
  EXPECT_EQ(reduce<count>(bytes.executor(), view, 0).read(), n);
  EXPECT_EQ(ireduce_all<max>(bytes.executor(), view).index[0], n - 2);
}

TEST(Reduce, ResultsMayLackTheDimensionOrBeNew)
{
  const Executor &executor = default_executor();
  const Buffer<double> values(std::vector<double>{1, 2, 3, 4, nan, 6});
  const View<const double, 2> table(values.data(), {2, 3});
  Buffer<double> sums(3);
  reduce<sum>(executor, View<double>(sums.data(), {3}), table, 0, 10);
  EXPECT_THAT(sums.to_host(), ElementsAre(5, 12, 9));
  EXPECT_THAT(reduce<max>(executor, table, 1).to_host(), ElementsAre(3, testing::IsNan()));
}

TEST(Reduce, ReturnsBeforeTheHostQueueHasRun)
{
  if (memory_debugging())
    GTEST_SKIP() << "FELA_MEM_DEBUG waits whenever memory is freed";
  const Executor executor = Executor::host_async();
  executor.memory_pool().garbage_collect();
  Buffer<double> ones(std::vector(100'000, 1.0), executor);
  std::promise<void> gate;
  executor.enqueue([opened = gate.get_future().share()] { opened.wait(); });
  const auto total = reduce<sum>(executor, View<double>(ones.data(), {ones.size()}), 0);
  gate.set_value();
  EXPECT_EQ(total.read(), 100'000);
}

TEST(Reduce, RefusesWhatMakesNoSense)
{
  const Executor &executor = default_executor();
  Buffer<double> memory(12);
  using Table = View<double, 2>;
  const Table table(memory.data(), {2, 3});
  const auto sum_into = [&](Table dst) { return [=] { reduce<sum>(executor, dst, table, 0); }; };
  EXPECT_THAT([&] { reduce<sum>(executor, table, 2); },
              throws("dimension 2: the view has dimensions 0 to 1"));
  EXPECT_THAT([&] { reduce<sum>(executor, table, -1); }, throws("dimension -1"));
  EXPECT_THAT(sum_into({memory.data() + 6, {2, 1}}), throws("gives 1 x 3 results, not 2 x 1"));
  EXPECT_THAT(sum_into({memory.data() + 6, {1, 3}, {0, 0}}), throws("stride of 0"));
  EXPECT_THAT(sum_into({nullptr, {1, 3}}), throws("null pointer"));
  EXPECT_THAT([&] { reduce<min>(executor, Table(memory.data(), {0, 3}), 0); }, throws("no minimum"));
  EXPECT_THAT([&] { ireduce_all<max>(executor, Table(memory.data(), {3, 0})); }, throws("no maximum"));
  const Table huge(memory.data(), {std::size_t{1} << 32, std::size_t{1} << 32}, {0, 0});
  EXPECT_THAT([&] { reduce_all<sum>(executor, huge); }, throws("overflows"));
}
} // namespace fela::test
