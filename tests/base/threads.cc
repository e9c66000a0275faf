#include <fela/base/buffer.h>

#include <gtest/gtest.h>

#include <thread>

namespace fela::test
{
namespace
{
void on_four_threads(const std::function<void(int)> &work)
{
  std::vector<std::jthread> threads(4);
  for (int number = 0; std::jthread & thread : threads)
    thread = std::jthread(work, ++number);
}

/// Sends a byte through device and pinned blocks, and gives them back with work still queued on them.
void expect_round_trip(const Executor &executor, unsigned char mark, std::size_t bytes)
{
  auto device = Buffer<unsigned char>::filled_with_bytes(mark, bytes, executor);
  auto *pinned = static_cast<unsigned char *>(pinned_memory_pool().allocate(bytes));
  executor.copy(pinned, device.data(), bytes);
  EXPECT_EQ(device.clone().read(bytes - 1), mark);
  EXPECT_EQ(pinned[bytes - 1], mark);
  executor.fill_bytes(device.data(), 0, bytes);
  executor.copy(pinned, device.data(), bytes);
  pinned_memory_pool().deallocate(pinned, executor.queue());
}
} // namespace

TEST(Threads, ShareOneExecutorAndItsPools)
{
  const Executor &executor = default_executor();
  const std::size_t in_use = executor.memory_pool().statistics().bytes_in_use;
  on_four_threads([&](int number) {
    for (int round = 1; round <= 100; ++round)
    {
      expect_round_trip(executor, number, round % 25 == 0 ? 300'000 : 1 + round % 3 * 600);
      if (round % 40 == number)
        executor.memory_pool().garbage_collect();
    }
  });
  EXPECT_EQ(executor.memory_pool().statistics().bytes_in_use, in_use);
}

TEST(Threads, HandBlocksBetweenExecutorsThatComeAndGo)
{
  const bool on_gpu = default_executor().is_cuda();
  on_four_threads([&](int number) {
    for (int round = 0; round < 50; ++round)
      expect_round_trip(on_gpu ? Executor::cuda() : Executor::host_async(2), number, 1000);
  });
}
} // namespace fela::test
