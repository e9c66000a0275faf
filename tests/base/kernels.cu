#include "base/helpers.h"

#include <fela/base/atomics.h>
#include <fela/base/buffer.h>
#include <fela/base/device_loop.h>
#include <fela/base/half.h>
#include <fela/base/hash.h>
#include <fela/base/parallel_teams.h>
#include <fela/base/view.h>

#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using testing::ElementsAre;

const std::vector<std::size_t> sizes{0, 1, 31, 255, 257, 1023, 2049, 16385, 1'300'021};

struct SlowFill
{
  int *values;
  std::size_t n;
  int value;

  FELA_HOST_DEVICE void operator()(std::size_t state) const
  {
    for (int i = 0; i < 300'000; ++i)
      state = hash(state);
    for (std::size_t i = 0; i < n; ++i)
      values[i] = state == 0 ? 0 : value;
  }
};

struct AddPosition
{
  std::int64_t *values;
  FELA_HOST_DEVICE void operator()(std::size_t i) const { values[i] += static_cast<std::int64_t>(i); }
};

struct Position
{
  FELA_HOST_DEVICE std::size_t operator()(std::size_t i) const { return i; }
};

struct Noise
{
  std::size_t nan_at = ~std::size_t{0};
  FELA_HOST_DEVICE double operator()(std::size_t i) const
  {
    return i == nan_at ? NAN : hash_to_unit_interval(i);
  }
};

struct Store
{
  std::size_t *target;
  FELA_HOST_DEVICE void operator()(std::size_t total) const { *target = total; }
};

struct AddTwice
{
  FELA_HOST_DEVICE std::int64_t operator()(std::int64_t &y, std::int64_t x) const { return y += 2 * x; }
};

struct Tally
{
  int *results;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    atomic_add(results[0], 2);
    atomic_max(results[1], static_cast<int>(i));
    atomic_min(results[2], -static_cast<int>(i));
  }
};

/// Sums k * (i + k) over k below the length, each term made by another member than the one who adds it.
struct SumThroughScratch
{
  int length;
  std::int64_t *sums;

  FELA_HOST_DEVICE std::int64_t operator()(const Team &team, std::size_t i) const
  {
    int *reversed = team.scratch<int>();
    for (int k = team.rank; k < length; k += team.size)
      reversed[length - 1 - k] = static_cast<int>(i) + k;
    team.sync();
    std::int64_t mine = 0;
    for (int k = team.rank; k < length; k += team.size)
      mine += std::int64_t{reversed[k]} * (length - 1 - k);
    const std::int64_t total = team.reduce(mine, Sum<std::int64_t>{});
    const Team part = team.split(4);
    if (team.rank == team.size - 1)
      sums[i] = total;
    return mine + part.broadcast(part.rank, 0);
  }

  std::vector<std::int64_t> expected(std::size_t n) const
  {
    std::vector<std::int64_t> values(n);
    for (std::size_t i = 0; i < n; ++i)
      for (std::int64_t k = 0; k < length; ++k)
        values[i] += k * (static_cast<std::int64_t>(i) + k);
    return values;
  }
};

struct CountDown
{
  int *state; ///< The turns left, and the turns taken.

  FELA_HOST_DEVICE void operator()(std::size_t) const
  {
    --state[0];
    ++state[1];
  }
};

struct CopyView
{
  View<int, 2> dst;
  View<const int, 2> src;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    dst(i / dst.extent(1), i % dst.extent(1)) = src(i / dst.extent(1), i % dst.extent(1));
  }
};

struct RoundToHalf
{
  FELA_HOST_DEVICE void operator()(float &x) const { x = Half(x); }
};

struct One
{
  FELA_HOST_DEVICE double operator()(std::size_t) const { return 1; }
};

TEST(WaitForResult, GetsItsOwnValueWhenTheLaunchWaitsForOthersFirst)
{
  const Executor &executor = default_executor();
  const double total = internal::wait_for_result<double>(executor, [&](const auto &post) {
    EXPECT_EQ(parallel_reduce(executor, 3, One{}, Sum<double>{}), 3);
    parallel_reduce(executor, 1'000'000, One{}, Sum<double>{}, post);
  });
  EXPECT_EQ(total, 1e6);
}
} // namespace

void fill_slowly(const Executor &executor, int *values, std::size_t n, int value)
{
  parallel_for(executor, 1, SlowFill{values, n, value});
}

TEST(ParallelFor, VisitsEachPositionOnceAndNoOther)
{
  for (const std::size_t n : sizes)
  {
    auto values = Buffer<std::int64_t>::zeros(n + 1, default_executor());
    parallel_for(values.executor(), n, AddPosition{values.data()});
    std::vector<std::int64_t> expected(n + 1);
    std::iota(expected.begin(), expected.end() - 1, 0);
    EXPECT_EQ(values.to_host(), expected) << n;
  }
}

TEST(ParallelFor, AtomicsLoseNoUpdate)
{
  auto results = Buffer<int>::zeros(3, default_executor());
  parallel_for(results.executor(), 100'000, Tally{results.data()});
  EXPECT_THAT(results.to_host(), ElementsAre(200'000, 99'999, -99'999));
}

TEST(ParallelReduce, ReturnsTheTotalOrLeavesItOnTheDevice)
{
  Buffer<std::size_t> total(1);
  for (const std::size_t n : sizes)
  {
    EXPECT_EQ(parallel_reduce(total.executor(), n, Position{}, Sum<std::size_t>{}), n * (n - 1) / 2);
    parallel_reduce(total.executor(), n, Position{}, Sum<std::size_t>{}, Store{total.data()});
    EXPECT_EQ(total.read(), n * (n - 1) / 2);
  }
}

TEST(ParallelReduce, CountsPastThirtyTwoBits)
{
  if (!default_executor().is_cuda())
    GTEST_SKIP() << "only a GPU does this quickly";
  const std::size_t n = (std::size_t{1} << 32) + 5;
  EXPECT_EQ(parallel_reduce(default_executor(), n, Position{}, Sum<std::size_t>{}), (n - 1) / 2 * n);
}

TEST(ParallelReduce, RepeatsBitForBitWithAnyNumberOfThreads)
{
  const auto sum = [](const Executor &executor) {
    return parallel_reduce(executor, 300'007, Noise{}, Sum<double>{});
  };
  const double first = sum(default_executor());
  for (int round = 0; round < 5; ++round)
    EXPECT_EQ(sum(default_executor()), first);
  EXPECT_EQ(sum(Executor::host(1)), sum(Executor::host_async(3)));
  EXPECT_NEAR(sum(Executor::host(1)), first, 1e-9);
}

TEST(ParallelReduce, MinimumAndMaximumKeepNaN)
{
  for (const std::size_t position : {0, 777, 4999})
  {
    EXPECT_TRUE(std::isnan(parallel_reduce(default_executor(), 5000, Noise{position}, Max<double>{})));
    EXPECT_TRUE(std::isnan(parallel_reduce(default_executor(), 5000, Noise{position}, Min<double>{})));
  }
}

TEST(Entrywise, UpdatesAndReducesInOnePassWithAliasing)
{
  const Executor &executor = default_executor();
  for (const std::size_t n : sizes)
  {
    auto y = Buffer<std::int64_t>::zeros(n + 1, executor);
    parallel_for(executor, n + 1, AddPosition{y.data()});
    const auto body = entrywise(AddTwice{}, y.data(), y.const_data());
    EXPECT_EQ(parallel_reduce(executor, n, body, Sum<std::int64_t>{}), 3 * (n * (n - 1) / 2));
    std::vector<std::int64_t> expected(n + 1);
    for (std::size_t i = 0; i <= n; ++i)
      expected[i] = (i < n ? 3 : 1) * i;
    EXPECT_EQ(y.to_host(), expected) << n;
  }
}

TEST(ParallelTeams, LanesShareScratchAndReduce)
{
  for (const int lanes : {1, 2, 8, 32})
    for (const int length : {1, 45, 3000})
    {
      Buffer<std::int64_t> sums(131);
      const SumThroughScratch body{length, sums.data()};
      parallel_teams(sums.executor(), sums.size(), Lanes{lanes, length * sizeof(int)}, body);
      EXPECT_EQ(sums.to_host(), body.expected(sums.size())) << lanes << " lanes, length " << length;
    }
}

TEST(ParallelTeams, BlocksShareScratchAndReduce)
{
  constexpr int longest = max_scratch_bytes / sizeof(int);
  for (const auto &[n, length] : {std::pair{0, 5}, {3, longest}, {20'001, 100}})
  {
    Buffer<std::int64_t> sums(n);
    const SumThroughScratch body{length, sums.data()};
    const auto total = internal::wait_for_result<std::int64_t>(sums.executor(), [&](const auto &post) {
      parallel_teams(sums.executor(), sums.size(), Block<96>{body.length * sizeof(int)}, body,
                     Sum<std::int64_t>{}, post);
    });
    const auto expected = body.expected(n);
    EXPECT_EQ(sums.to_host(), expected);
    EXPECT_EQ(total, std::reduce(expected.begin(), expected.end()));
  }
}

TEST(DeviceLoop, RunsUntilTheFlagIsClearedAndRecordsOnce)
{
  Buffer<int> state(2);
  int calls = 0;
  DeviceLoop loop(state.executor(), state.data(), [&] {
    ++calls;
    parallel_for(state.executor(), 1, CountDown{state.data()});
  });
  for (const int turns : {1, 2, 100})
  {
    Utilities::CUDA::copy_to_dev(std::vector{turns, 0}, state.data());
    loop.run();
    EXPECT_THAT(state.to_host(), ElementsAre(0, turns));
  }
  EXPECT_EQ(calls, state.executor().kind() == Executor::Kind::host ? 103 : 4);
}

TEST(DeviceLoop, RefusesABodyThatWaitsOrAllocatesAndRecovers)
{
  if (default_executor().kind() == Executor::Kind::host)
    GTEST_SKIP() << "nothing is recorded on the host";
  const auto flag = Buffer<int>::zeros(1, default_executor());
  const auto run = [&](const std::function<void()> &body) {
    return [&, body] { DeviceLoop(flag.executor(), flag.data(), body).run(); };
  };
  EXPECT_THAT(run([&] { flag.read(); }), throws<Error>("cannot wait"));
  EXPECT_THAT(run([&] { flag.clone(); }), throws<Error>("cannot allocate"));
  EXPECT_EQ(flag.read(), 0);
}

TEST(View, IsSlicedAndTransposedInsideAKernel)
{
  const Buffer<int> source(std::vector{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23});
  Buffer<int> copy(6);
  const auto part = View<const int, 2>(source.data(), {3, 4}).slice(1, 3, 2, -2).transposed();
  parallel_for(copy.executor(), part.size(), CopyView{{copy.data(), {2, 3}}, part});
  EXPECT_THAT(copy.to_host(), ElementsAre(3, 13, 23, 1, 11, 21));

  std::array<int, 120> block{};
  EXPECT_EQ((&View<int, 4>(block.data(), {2, 3, 4, 5})(1, 2, 0, 3)), &block[60 + 40 + 3]);
}

TEST(Half, KeepsEveryHalfAndRoundsTiesToEven)
{
  const auto decode = [](int bits) {
    const int exponent = bits >> 10, fraction = bits & 1023;
    return std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                      std::max(exponent, 1) - 25);
  };
  std::vector<float> values, expected;
  for (int bits = 0; bits < 0x7bff; ++bits)
  {
    const float low = decode(bits), high = decode(bits + 1), gap = high - low;
    values.insert(values.end(), {-high, low + 0.49F * gap, low + 0.5F * gap, low + 0.51F * gap});
    expected.insert(expected.end(), {-high, low, bits % 2 == 0 ? low : high, high});
  }
  Buffer<float> rounded(values);
  parallel_for(rounded.executor(), rounded.size(), entrywise(RoundToHalf{}, rounded.data()));
  EXPECT_EQ(rounded.to_host(), expected);
}
} // namespace fela::test
