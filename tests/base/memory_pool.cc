#include "base/helpers.h"

#include <fela/base/buffer.h>

#include <optional>

namespace fela::test
{
class Pool : public testing::Test
{
protected:
  void SetUp() override
  {
    if (memory_debugging())
      GTEST_SKIP() << "FELA_MEM_DEBUG turns the cache off";
  }

  void *cache(std::size_t bytes, const std::shared_ptr<WorkQueue> &last_user = nullptr)
  {
    void *block = pool.allocate(bytes, last_user.get());
    pool.deallocate(block, last_user);
    return block;
  }

  std::shared_ptr<LimitedAllocator> allocator = std::make_shared<LimitedAllocator>(100'000);
  MemoryPool pool{allocator, {1 << 20, 100}, "test memory"};
};

struct CountingQueue : WorkQueue
{
  int drains = 0;
  void drain() noexcept override { ++drains; }
};

TEST_F(Pool, GrowsOnDemandReusesSimilarSizesAndCounts)
{
  EXPECT_EQ(allocator->bytes_out, 0);
  void *block = cache(1000);
  EXPECT_EQ(pool.allocate(1020), block);
  cache(2048);
  const MemoryPool::Statistics counts = pool.statistics();
  EXPECT_THAT(counts, testing::FieldsAre(1024, 1, 3072, 2048, 1, 1, 2));
  pool.reset_peak();
  EXPECT_EQ(pool.statistics().peak_bytes_in_use, 1024);
  pool.garbage_collect();
  EXPECT_EQ(allocator->bytes_out, 1024);
  EXPECT_TRUE(pool.deallocate(block));
  EXPECT_FALSE(pool.deallocate(block));
}

TEST_F(Pool, FreesTheOldestBlocksPastEitherLimit)
{
  pool.set_limits({8192, 2});
  for (const std::size_t bytes : {512, 1024, 2048})
    cache(bytes);
  EXPECT_EQ(allocator->bytes_out, 1024 + 2048);
  cache(16384); // too large to keep, and no reason to drop the others
  EXPECT_EQ(allocator->bytes_out, 1024 + 2048);
  pool.set_limits({2048, 2});
  EXPECT_EQ(allocator->bytes_out, 2048);
}

TEST_F(Pool, ReleasesItsCacheAndRetriesBeforeItGivesUp)
{
  cache(60'000);
  cache(100'000); // fits only without the rounding
  EXPECT_THAT([&] { pool.allocate(100'001); }, throws<OutOfMemory>("100001 bytes of test memory"));
  EXPECT_THAT([&] { pool.allocate(~std::size_t{0}); }, throws<OutOfMemory>("test memory"));
  EXPECT_EQ(allocator->bytes_out, 0);
  EXPECT_NE(cache(10), nullptr);
}

TEST_F(Pool, WaitsOnlyWhenABlockLeavesItsQueue)
{
  const auto queue = std::make_shared<CountingQueue>();
  cache(512, queue);
  cache(512, queue);
  EXPECT_EQ(queue->drains, 0);
  cache(512);
  EXPECT_EQ(queue->drains, 1);
  cache(512, queue);
  pool.garbage_collect();
  EXPECT_EQ(queue->drains, 2);
}

TEST_F(Pool, ABlockReusedByAnotherExecutorIsNotOverwrittenLate)
{
  const auto make = [] { return default_executor().is_cuda() ? Executor::cuda() : Executor::host_async(); };
  const Executor first = make(), second = make();
  first.memory_pool().garbage_collect();
  std::optional<Buffer<int>> early(std::in_place, 777, first);
  const int *block = early->data();
  fill_slowly(first, early->data(), early->size(), 1);
  early.reset();

  const auto late = Buffer<int>::zeros(777, second);
  ASSERT_EQ(late.data(), block);
  first.synchronize();
  EXPECT_THAT(late.to_host(), testing::Each(0));
}

TEST_F(Pool, PinnedMemoryIsCachedToo)
{
  MemoryPool &pinned = pinned_memory_pool();
  void *block = pinned.allocate(12'345);
  pinned.deallocate(block);
  EXPECT_EQ(pinned.allocate(12'345), block);
  pinned.deallocate(block);
}
} // namespace fela::test
