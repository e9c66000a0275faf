// Each allocation of a set-up, a solve, an update and another solve fails in turn.

#include "reliability/heap.h"
#include "reliability/problems.h"

#include <atomic>
#include <limits>

namespace fela::test
{
namespace
{
constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();

/// The default executor's memory, of whichever kind it is.
struct ScarceAllocator : Allocator
{
  void *allocate(std::size_t bytes) override
  {
    if (shortage.refuses())
      return nullptr;
    void *block = default_executor().memory_pool().allocate(bytes);
    ++n_blocks;
    return block;
  }

  void deallocate(void *block, std::size_t) noexcept override
  {
    default_executor().memory_pool().deallocate(block);
    --n_blocks;
  }

  Shortage shortage;
  std::atomic<int> n_blocks = 0;
};

class Shortages : public testing::TestWithParam<Problem>
{
protected:
  Shortages()
  {
    const Executor executor = another_executor(1);
    expected = solve_both(problem, executor);
    Problem reversed = problem;
    std::swap(reversed.first, reversed.second);
    expected_without_reuse = solve_both(reversed, executor)[0];
  }

  /// Takes the four steps, and repeats one that fails after ending the shortage. Returns whether that began.
  bool run(const Executor &executor, Shortage &source, Shortage planned) const
  {
    bool has_begun = false;
    const auto insist = [&](const auto &step) {
      try
      {
        source = planned;
        step();
        planned = std::exchange(source, {});
        has_begun |= planned.has_begun();
      }
      catch (const std::exception &error)
      {
        has_begun = std::exchange(source, {}).has_begun();
        EXPECT_TRUE(has_begun) << error.what();
        EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("cannot allocate"), HasSubstr("bad_alloc")));
        planned = {};
        step();
      }
    };

    const auto first = problem.first.on_device(executor), second = problem.second.on_device(executor);
    const Vector b = to_device(problem.b, executor);
    Vector x(b.size(), executor);
    std::optional<LinearSolver<>> solver;
    SolveReport report;
    const auto solve_from_zero = [&] {
      x = 0;
      report = solver->solve(x, b);
    };

    // A solver that moves on to another method says so, and stays with it.
    insist([&] { solver.emplace(first, problem.settings); });
    insist(solve_from_zero);
    bool has_moved_on = report.attempts.size() > 1;
    EXPECT_LE(problem.first.relative_residual(to_host(x), problem.b), 1e-8);
    EXPECT_TRUE(has_moved_on || to_host(x) == expected[0]);

    insist([&] { solver->update(second); });
    insist(solve_from_zero);
    has_moved_on |= report.attempts.size() > 1;
    EXPECT_LE(problem.second.relative_residual(to_host(x), problem.b), 1e-8);
    EXPECT_TRUE(has_moved_on || to_host(x) == expected[1] || to_host(x) == expected_without_reuse);
    return has_begun;
  }

  /// Calls `trial(0)`, `trial(1)` and so on until no allocation is left to fail.
  static void for_each_allocation(FunctionRef<bool(std::size_t)> trial)
  {
    const auto blocks_held = [] {
      default_executor().memory_pool().garbage_collect();
      pinned_memory_pool().garbage_collect();
      return std::pair(default_executor().memory_pool().statistics().buffers_in_use +
                           pinned_memory_pool().statistics().buffers_in_use,
                       default_executor().is_cuda() ? 0 : n_heap_blocks()); // CUDA's libraries keep some
    };
    std::size_t allocation = 0;
    for (bool has_failed = true; has_failed && !HasFailure(); ++allocation)
    {
      SCOPED_TRACE(allocation);
      const auto before = blocks_held();
      has_failed = trial(allocation);
      // A thread's scratch memory is kept from its first use on. A leak, unlike that, happens again.
      if (const auto after = blocks_held(); after != before)
      {
        trial(allocation);
        EXPECT_EQ(blocks_held(), after);
      }
    }
    EXPECT_GT(allocation, 10U);
  }

  void starve_the_executor(std::size_t n_refused) const
  {
    for_each_allocation([&](std::size_t allocation) {
      const auto allocator = std::make_shared<ScarceAllocator>();
      const Executor executor = another_executor(1, allocator);
      executor.memory_pool().set_limits({0, 0}); // so that each request reaches the allocator
      const int blocks_before = allocator->n_blocks;
      const bool has_failed = run(executor, allocator->shortage, {allocation, n_refused});
      EXPECT_EQ(allocator->n_blocks, blocks_before);
      return has_failed;
    });
  }

  const Problem &problem = GetParam();
  std::vector<Values> expected;
  Values expected_without_reuse;
};

TEST_P(Shortages, OfOneBlockOfTheExecutor)
{
  starve_the_executor(2); // a pool asks twice
}

TEST_P(Shortages, OfAllFurtherBlocksOfTheExecutor)
{
  starve_the_executor(forever);
}

TEST_P(Shortages, OfOneBlockOfTheHeap)
{
  if (default_executor().is_cuda())
    GTEST_SKIP() << "NVIDIA's libraries call operator new too, and promise nothing if it fails";
  if (!is_heap_watched())
    GTEST_SKIP() << "this sanitizer has its own operator new";
  for_each_allocation(
      [&](std::size_t allocation) { return run(another_executor(1), heap_shortage(), {allocation, 1}); });
}

INSTANTIATE_TEST_SUITE_P(, Shortages, testing::ValuesIn(problems(10)), testing::PrintToStringParamName());
} // namespace
} // namespace fela::test
