#include "reliability/heap.h"
#include "reliability/problems.h"

#include <malloc.h>

#include <latch>
#include <thread>

namespace fela::test
{
namespace
{
TEST(Endurance, EightThreadsWithTheirOwnExecutorsGetTheSerialBits)
{
  constexpr std::size_t n_threads = 8;
  const std::vector<Problem> all = problems(30);
  const auto solve_all = [&](std::size_t first) {
    const Executor executor = another_executor(2);
    std::vector<std::vector<Values>> solutions(all.size());
    for (std::size_t k = first; k < first + all.size(); ++k)
      solutions[k % all.size()] = solve_both(all[k % all.size()], executor);
    return solutions;
  };

  // The threads come first, so that in a fresh process they also meet in whatever is set up on first use.
  std::vector<std::vector<std::vector<Values>>> found(n_threads);
  {
    std::latch start(n_threads);
    std::vector<std::jthread> threads;
    threads.reserve(n_threads);
    for (std::size_t thread = 0; thread < n_threads; ++thread)
      threads.emplace_back([&, thread] {
        start.arrive_and_wait();
        EXPECT_NO_THROW(found[thread] = solve_all(thread / 2));
      });
  }
  const auto serial = solve_all(0);
  for (std::size_t thread = 0; thread < n_threads; ++thread)
    EXPECT_TRUE(found[thread] == serial) << "thread " << thread;
}

TEST(Endurance, TenThousandRoundsOfUpdateAndSolveHoldMemoryLevel)
{
  const Problem problem = problems(10).front();
  const Executor executor = another_executor(1);
  const std::array matrices = {problem.first.on_device(executor), problem.second.on_device(executor)};
  const Vector b = to_device(problem.b, executor);
  Vector x(b.size(), executor);
  LinearSolver solver(matrices[0], problem.settings);

  struct Level
  {
    MemoryPool::Statistics pool, pinned;
    std::ptrdiff_t heap_blocks;
    std::size_t heap_bytes; // also of C libraries and the CUDA driver
    Values x;
  };
  const auto level_after = [&](int rounds) {
    for (int round = 0; round < rounds; ++round)
    {
      solver.update(matrices[round % 2]);
      x = 0;
      solver.solve(x, b);
    }
    const Values solution = to_host(x);
    return Level{executor.memory_pool().statistics(), pinned_memory_pool().statistics(), n_heap_blocks(),
                 mallinfo2().uordblks, solution};
  };

  // Guarding the memory makes a round many times slower, and a pool then has no cache that could grow.
  const int rounds = memory_debugging() ? 200 : 10'000;
  const Level early = level_after(20), late = level_after(rounds);
  for (const auto pool : {&Level::pool, &Level::pinned})
  {
    EXPECT_EQ((late.*pool).bytes_in_use, (early.*pool).bytes_in_use);
    EXPECT_EQ((late.*pool).cached_bytes, (early.*pool).cached_bytes);
  }
  // The smallest leak in each round would be twice this.
  EXPECT_LT(late.heap_blocks, early.heap_blocks + rounds / 2);
  EXPECT_LT(late.heap_bytes, early.heap_bytes + 160'000);
  EXPECT_EQ(late.x, early.x);
}
} // namespace
} // namespace fela::test
