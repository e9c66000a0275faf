#include "base/helpers.h"

#include <fela/base/buffer.h>
#include <fela/base/scan_and_sort.h>

#include <future>

namespace fela::test
{
using testing::Each;
using testing::ExitedWithCode;

namespace
{
void print_device_error(FunctionRef<void()> work)
{
  try
  {
    work();
  }
  catch (const DeviceError &error)
  {
    std::fputs(error.what(), stderr);
  }
}
} // namespace

TEST(Executor, IsFoundByName)
{
  EXPECT_EQ(Executor::from_name("host").kind(), Executor::Kind::host);
  EXPECT_EQ(Executor::from_name("host-async").kind(), Executor::Kind::host_async);
  EXPECT_EQ(Executor::from_name("auto").is_cuda(), n_cuda_devices() > 0);
  EXPECT_EQ(Executor::host(3).name(), "host (3 threads)");
  EXPECT_EQ(Executor::host_async(1).name(), "host-async (1 thread)");
  for (const std::string name : {"", "gpu", "cuda:", "cuda:1x", "cuda:99999999999", "Host"})
    EXPECT_THAT([&] { Executor::from_name(name); }, throws("unknown device '" + name + "'"));
  for (const char *name : {"cuda:4096", "cuda:-1"})
    EXPECT_THAT([&] { Executor::from_name(name); }, throws<DeviceError>("cannot use"));
  EXPECT_THAT([] { Executor::host(-1); }, throws("-1 threads"));
}

TEST(Executor, CopiesAreTheSameExecutorAndOthersAreNot)
{
  const Executor executor = Executor::host(1);
  EXPECT_EQ(Buffer<int>(1, executor).executor(), executor);
  EXPECT_THAT([&] { require_same_executor(executor, Executor::host(2)); }, throws("host (2 threads)"));
}

TEST(Executor, WithoutAVisibleGpuTheDefaultIsTheHostAndAskingForOneIsAnError)
{
  const FreshProcess process{{"CUDA_VISIBLE_DEVICES", ""}, {"FELA_DEVICE", ""}};
  const auto start = [] {
    print_device_error([] { Executor::cuda(); });
    std::exit(default_executor().kind() == Executor::Kind::host ? 0 : 1);
  };
  EXPECT_EXIT(start(), ExitedWithCode(0),
              "cannot use a GPU: .*(no device is visible|without the CUDA toolkit)");
}

TEST(Executor, ABuildForAnotherGpuIsRefusedAtTheStartAndNotPassedToTheHost)
{
  if (n_cuda_devices() == 0)
    GTEST_SKIP() << "needs a GPU";
  // The driver may neither use the machine code nor compile any, so none fits the GPU.
  const FreshProcess process{{"CUDA_FORCE_PTX_JIT", "1"},
                             {"CUDA_DISABLE_PTX_JIT", "1"},
                             {"CUDA_CACHE_DISABLE", "1"},
                             {"FELA_DEVICE", ""}};
  const auto start = [] {
    print_device_error([] { default_executor(); });
    std::exit(0);
  };
  EXPECT_EXIT(start(), ExitedWithCode(0),
              "cannot run this build of Fela on the .* CMAKE_CUDA_ARCHITECTURES=[0-9]+");
}

TEST(Executor, StaticObjectsEndQuietly)
{
  const FreshProcess process{};
  const auto end_with_work_queued = [] {
    // Made before CUDA starts working, and so destroyed after it has shut down.
    static std::vector<Buffer<int>> buffers;
    buffers.emplace_back(1000);
    buffers.emplace_back(1000, default_executor().is_cuda() ? Executor::cuda() : Executor::host_async());
    for (Buffer<int> &buffer : buffers)
      fill_slowly(buffer.executor(), buffer.data(), buffer.size(), 1);
    std::exit(0);
  };
  EXPECT_EXIT(end_with_work_queued(), ExitedWithCode(0), testing::IsEmpty());
}

TEST(Executor, TakesMemoryFromTheCallersAllocatorAndGivesAllBack)
{
  const auto allocator = std::make_shared<LimitedAllocator>();
  {
    Buffer<int> values(1024, Executor::host_async(1, allocator));
    EXPECT_EQ(allocator->bytes_out, 4096);
    fill_slowly(values.executor(), values.data(), values.size(), 7);
    EXPECT_THAT(values.to_host(), Each(7));
  }
  EXPECT_EQ(allocator->bytes_out, 0);
}

TEST(HostQueue, ReturnsAtOnceAndRunsInOrder)
{
  const Executor executor = Executor::host_async();
  std::promise<void> gate;
  std::vector<int> order;
  executor.enqueue([&] { gate.get_future().wait(); });
  for (int i = 0; i < 3; ++i)
    executor.enqueue([&order, i] { order.push_back(i); });
  EXPECT_TRUE(order.empty());
  gate.set_value();
  executor.synchronize();
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2));
}

TEST(HostQueue, ThrowsItsFirstErrorAtTheNextWaitOnly)
{
  const Executor executor = Executor::host_async();
  const auto value = Buffer<int>::zeros(1, executor);
  executor.enqueue([] { throw Error("first"); });
  executor.enqueue([] { throw Error("second"); });
  executor.deallocate(executor.allocate(10));
  executor.memory_pool().garbage_collect(); // waits, but must leave the error
  EXPECT_THAT([&] { value.read(); }, throws<Error>("first"));
  EXPECT_EQ(value.read(), 0);
}

TEST(HostQueue, FinishesItsWorkWhenItEnds)
{
  int count = 0;
  {
    const Executor executor = Executor::host_async();
    for (int i = 0; i < 10'000; ++i)
      executor.enqueue([&] { ++count; });
  }
  EXPECT_EQ(count, 10'000);
}

TEST(HostThreads, ThrowTheErrorOfTheEarliestChunk)
{
  const auto work = [](std::size_t chunk) { require(chunk < 17, "chunk ", chunk); };
  EXPECT_THAT([&] { internal::for_each_chunk(4, 100, work); }, throws("chunk 17"));
}

TEST(FunctionRef, TakesFunctionsAndObjects)
{
  const auto bits_for_100 = [](FunctionRef<int(std::uint64_t)> count) { return count(100); };
  EXPECT_EQ(bits_for_100(bits_below), 7);
  EXPECT_EQ(bits_for_100(&bits_below), 7);
  EXPECT_EQ(bits_for_100([spare = 2](std::uint64_t n) { return bits_below(n) + spare; }), 9);
}
} // namespace fela::test
