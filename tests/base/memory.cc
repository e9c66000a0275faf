#include "base/helpers.h"

#include <fela/base/buffer.h>
#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <numeric>
#include <random>

namespace fela::test
{
using testing::ElementsAre;
namespace CUDA = Utilities::CUDA;

TEST(UtilitiesCuda, AllocatesCopiesAndFrees)
{
  double *device = nullptr;
  CUDA::malloc(device, 3);
  CUDA::copy_to_dev(std::vector{1., 2., 3.}, device);
  std::vector<double> host(3);
  CUDA::copy_to_host(device, host);
  EXPECT_THAT(host, ElementsAre(1, 2, 3));
  EXPECT_EQ(CUDA::read_value(device + 2), 3);

  double *stale = device;
  CUDA::free(device);
  EXPECT_EQ(device, nullptr);
  EXPECT_THAT([&] { CUDA::free(stale); }, throws("not in use"));
  EXPECT_EQ(CUDA::allocate_device_data<int>(0), nullptr);
}

TEST(UtilitiesCuda, RefusesWhatCannotFitAndWorksOn)
{
  EXPECT_THAT([] { Buffer<double>(std::size_t{1} << 61); }, throws<OutOfMemory>("overflows"));
  const std::size_t bytes = 2 * default_executor().total_memory();
  EXPECT_THAT([&] { Buffer<char>{bytes}; }, throws<OutOfMemory>(std::to_string(bytes)));
  EXPECT_THAT([] { pinned_memory_pool().allocate(std::size_t{1} << 50); }, throws<OutOfMemory>("pinned"));
  EXPECT_EQ(Buffer<int>::zeros(5, default_executor()).read(4), 0);
}

TEST(Buffer, IsEmptyAfterAMove)
{
  Buffer<int> first(std::vector{4, 5});
  const Buffer<int> second = std::move(first);
  EXPECT_TRUE(first.empty()); // NOLINT(bugprone-use-after-move)
  EXPECT_THAT(second.clone().to_host(), ElementsAre(4, 5));
  EXPECT_THAT([&] { second.read(2); }, throws("outside"));
}

TEST(Transfers, OddSizesAndAddressesArriveWhole)
{
  const Executor &executor = default_executor();
  for (const std::size_t n : {1, 255, 256, 257, (8 << 20) - 1, 8 << 20, (8 << 20) + 1, (27 << 20) + 13})
  {
    std::vector<unsigned char> sent(n + 2), received(n + 2);
    for (std::size_t i = 1; i <= n; ++i)
      sent[i] = 1 + i % 251;
    auto device = Buffer<unsigned char>::zeros(n + 2, executor);
    executor.upload(device.data() + 1, &sent[1], n);
    executor.download(&received[1], device.data() + 1, n);
    EXPECT_TRUE(received == sent) << n;
    EXPECT_TRUE(device.to_host() == sent) << n;
  }
}

TEST(Transfers, WaitForASlowKernelAndReleaseTheirSource)
{
  const Executor &executor = default_executor();
  for (const std::size_t n : {10, 1000, 600'000})
  {
    auto device = Buffer<int>::zeros(n, executor);
    fill_slowly(executor, device.data() + n - 10, 10, 1);
    EXPECT_EQ(device.to_host().back(), 1);

    std::vector<int> ordinary(n);
    int *pinned = static_cast<int *>(pinned_memory_pool().allocate(device.bytes()));
    for (int *source : {ordinary.data(), pinned})
    {
      fill_slowly(executor, device.data() + n - 10, 10, 1);
      std::fill_n(source, n, 2);
      executor.upload(device.data(), source, device.bytes());
      std::fill_n(source, n, 3);
      EXPECT_EQ(device.to_host(), std::vector(n, 2));
    }
    pinned_memory_pool().deallocate(pinned);
  }
}

TEST(Transfers, RowsKeepTheirPitches)
{
  const Buffer<char> source(std::string_view("abc.def.ghi."));
  Buffer<char> copy(std::string_view("----------"));
  source.executor().copy_rows(copy.data() + 1, 3, source.data() + 1, 4, 2, 3);
  EXPECT_THAT(copy.to_host(), testing::ElementsAreArray(std::string_view("-bc-ef-hi-")));
  EXPECT_THAT([&] { source.executor().copy_rows(copy.data(), 3, source.data(), 4, 4, 1); },
              throws("pitches"));
}

TEST(Transfers, RowsMayLieMoreThanTwoGibibytesApart)
{
  const Executor &executor = default_executor();
  const std::size_t pitch = (std::size_t{1} << 31) + 256;
  if (!executor.is_cuda() || executor.available_memory() < 2 * pitch)
    GTEST_SKIP() << "needs a large GPU";
  Buffer<char> rows(pitch + 2);
  executor.copy_rows(rows.data(), pitch, Buffer<char>(std::string_view("abcd")).data(), 2, 2, 2);
  EXPECT_EQ(rows.read(pitch + 1), 'd');
}

TEST(MemoryDebugging, FillsFreshMemoryWithNaNAndCachesNothing)
{
  const FreshProcess process{{"FELA_MEM_DEBUG", "1"}};
  const auto check = [] {
    Buffer<double>::zeros(100, default_executor());
    const bool nothing_cached = default_executor().memory_pool().statistics().cached_buffers == 0;
    const auto *pinned = static_cast<float *>(pinned_memory_pool().allocate(8));
    std::exit(nothing_cached && std::isnan(Buffer<double>(100).read(99)) && std::isnan(pinned[1]) ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(MemoryDebugging, TheHostQueuesMemoryCannotBeTouchedDirectly)
{
  const FreshProcess process{{"FELA_MEM_DEBUG", "1"}, {"FELA_DEVICE", "host-async"}};
  const auto touch = [] {
    std::signal(SIGSEGV, SIG_DFL); // a sanitizer has a handler of its own
    const Buffer<int> values(std::vector{5});
    std::fprintf(stderr, "copied %d", values.read());
    std::exit(*values.data());
  };
  EXPECT_EXIT(touch(), testing::KilledBySignal(SIGSEGV), "copied 5");
}

TEST(Scan, TurnsCountsIntoStartsPastThirtyTwoBits)
{
  for (const std::size_t n : {0, 1, 100'003})
  {
    std::vector<Offset> counts(n + 1, -1), expected(n + 1);
    for (std::size_t i = 0; i < n; ++i)
      expected[i + 1] = expected[i] + (counts[i] = i % 7 * 65'536);
    Buffer<Offset> starts(counts);
    counts_to_starts(starts);
    EXPECT_EQ(starts.to_host(), expected);
  }
}

template <typename Key, typename Value>
void expect_stable_sort(std::size_t n, int bits)
{
  std::mt19937_64 random(n);
  std::vector<Key> keys(n);
  std::ranges::generate(keys, [&] { return random() >> (64 - bits); });
  Buffer<Key> sorted(keys);
  auto order = sequence<Value>(n, default_executor());
  sort_by_key(sorted, order, bits);

  std::vector<Value> expected(n);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::sort(expected, {}, [&](Value i) { return std::pair(keys[i], i); });
  std::ranges::sort(keys);
  EXPECT_EQ(order.to_host(), expected) << n << " keys of " << bits << " bits";
  EXPECT_EQ(sorted.to_host(), keys);
}

TEST(Sort, KeepsTheOrderOfEqualKeys)
{
  for (const std::size_t n : {0, 1, 50'001})
  {
    for (const int bits : {1, 12, 32})
      expect_stable_sort<std::uint32_t, Index>(n, bits);
    expect_stable_sort<std::uint64_t, Offset>(n, 64);
  }
}
} // namespace fela::test
