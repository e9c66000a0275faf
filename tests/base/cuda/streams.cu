#include "base/helpers.h"

#include <fela/base/buffer.h>
#include <fela/base/cuda/check.h>
#include <fela/base/device_loop.h>
#include <fela/base/parallel_teams.h>
#include <fela/base/scan_and_sort.h>

#include <future>

namespace fela::test
{
namespace
{
__global__ void scale_slowly(int *values, int factor)
{
  for (const long long start = clock64(); clock64() - start < 5'000'000;)
    ;
  values[threadIdx.x] *= factor;
}

struct CountDown
{
  int *turns_left;
  FELA_HOST_DEVICE void operator()(std::size_t) const { --*turns_left; }
};

class Streams : public testing::Test
{
protected:
  void SetUp() override
  {
    if (!default_executor().is_cuda())
      GTEST_SKIP() << "needs a GPU";
  }

  /// Alternates Fela's kernels with the user's own on the given stream, and never waits in between.
  static void expect_order(const Executor &executor, cudaStream_t stream)
  {
    Buffer<int> values(100, executor);
    for (int round = 0; round < 2; ++round) // loading a kernel waits, so the first round proves less
    {
      fill_slowly(executor, values.data(), 100, 2);
      scale_slowly<<<1, 100, 0, stream>>>(values.data(), 3);
      fill_slowly(executor, values.data(), 1, 5);
      scale_slowly<<<1, 100, 0, stream>>>(values.data(), 7);
      EXPECT_EQ(values.read(0), 35);
      EXPECT_EQ(values.to_host().back(), 42);
    }
  }
};

class RecordingAllocator : public Allocator
{
public:
  void *allocate(std::size_t bytes) override
  {
    check_cuda(cudaMalloc(&last, bytes), "allocate");
    return last;
  }

  void deallocate(void *pointer, std::size_t) noexcept override
  {
    cudaFree(pointer);
    last = nullptr;
  }

  void *last = nullptr;
};
} // namespace

TEST_F(Streams, KernelsOnTheDefaultStreamKeepTheirPlace)
{
  expect_order(default_executor(), cudaStreamLegacy);
}

TEST_F(Streams, CopiesOnTheDefaultStreamWait)
{
  auto value = Buffer<int>::zeros(1, default_executor());
  fill_slowly(value.executor(), value.data(), 1, 9);
  int copy = 0;
  check_cuda(cudaMemcpy(&copy, value.data(), sizeof(int), cudaMemcpyDeviceToHost), "copy");
  EXPECT_EQ(copy, 9);
}

TEST_F(Streams, TheCallersStreamIsUsed)
{
  cudaStream_t own = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), "create a stream");
  for (cudaStream_t stream : {own, cudaStream_t{}, cudaStreamPerThread})
  {
    const Executor executor = Executor::on_stream(stream);
    EXPECT_EQ(executor.stream(), stream);
    expect_order(executor, stream);
    const std::vector<int> large(1'000'003, 4);
    EXPECT_EQ(Buffer<int>(large, executor).to_host(), large);
  }
  check_cuda(cudaStreamDestroy(own), "destroy a stream");
}

TEST_F(Streams, TheCallersAllocatorIsUsed)
{
  const auto allocator = std::make_shared<RecordingAllocator>();
  {
    const Buffer<int> values(std::vector{8}, Executor::cuda(0, allocator));
    EXPECT_EQ(values.data(), allocator->last);
    EXPECT_EQ(values.read(), 8);
  }
  EXPECT_EQ(allocator->last, nullptr);
}

TEST_F(Streams, AFailedLaunchIsReportedAndWorkGoesOn)
{
  const Executor &executor = default_executor();
  auto value = Buffer<int>::zeros(1, executor);
  const internal::Kernel kernel(reinterpret_cast<const void *>(&scale_slowly), 1);
  EXPECT_THAT([&] { kernel.launch(executor, 1, 5000, 0, value.data(), 1); },
              throws<DeviceError>("cannot launch a kernel"));
  const auto launch = [&](std::size_t blocks, std::size_t scratch_bytes) {
    return [&, blocks, scratch_bytes] { kernel.launch(executor, blocks, 1, scratch_bytes, value.data(), 1); };
  };
  EXPECT_THAT(launch(1, 1 << 20), throws<DeviceError>("needs 1048576 bytes of shared memory"));
  EXPECT_THAT(launch((std::size_t{1} << 32) + 1, 0), throws<DeviceError>("4294967297 blocks"));
  launch(1, max_scratch_bytes)();
  EXPECT_EQ(value.read(), 0);
}

TEST_F(Streams, AnErrorThatTheCallerHasHandledIsNotOurs)
{
  Buffer<Index> counts(std::vector<Index>{2, 3, 0});
  void *too_much = nullptr;
  ASSERT_EQ(cudaMalloc(&too_much, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  counts_to_starts(counts);
  EXPECT_THAT(counts.to_host(), testing::ElementsAre(0, 2, 5));
}

TEST_F(Streams, ABlockFromAnotherThreadsDefaultStreamIsWaitedFor)
{
  constexpr std::size_t n = 7'777;
  default_executor().memory_pool().garbage_collect();
  const Executor here = Executor::on_stream(cudaStreamPerThread);
  const int *used = nullptr;
  {
    auto values = Buffer<int>::zeros(n, here);
    used = values.data();
    for (int round = 0; round < 20; ++round)
      scale_slowly<<<1, 1, 0, cudaStreamPerThread>>>(values.data(), 1);
  }
  const auto reuse = [] { return Buffer<int>(n, default_executor()).data(); };
  EXPECT_TRUE(std::async(std::launch::async, reuse).get() == used || memory_debugging());
  EXPECT_EQ(cudaStreamQuery(cudaStreamPerThread), cudaSuccess);
}

TEST_F(Streams, ALoopRunsThoughAnotherThreadWaitsForTheDeviceWhileItIsRecorded)
{
  const FreshProcess process{}; // the fault was a crash in the driver
  const auto count_down = [] {
    Buffer<int> turns_left(std::vector{10});
    DeviceLoop loop(turns_left.executor(), turns_left.data(), [&] {
      std::async(std::launch::async, cudaDeviceSynchronize).wait();
      parallel_for(turns_left.executor(), 1, CountDown{turns_left.data()});
    });
    loop.run();
    DeviceLoop undisturbed(turns_left.executor(), turns_left.data(),
                           [&] { parallel_for(turns_left.executor(), 1, CountDown{turns_left.data()}); });
    const int left = turns_left.read();
    Utilities::CUDA::copy_to_dev(std::vector{5}, turns_left.data());
    undisturbed.run();
    std::exit(left == 0 && turns_left.read() == 0 ? 0 : 1);
  };
  EXPECT_EXIT(count_down(), testing::ExitedWithCode(0), "");
}
} // namespace fela::test
