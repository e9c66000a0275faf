#include "performance/benchmark.h"
#include "performance/problems.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace fela::benchmark
{
double time_once(const Executor &executor, const std::function<void()> &work)
{
  executor.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  executor.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double time_best(const Executor &executor, const std::function<void()> &work)
{
  work();
  return std::min({time_once(executor, work), time_once(executor, work), time_once(executor, work)});
}

double time_repeated(const Executor &executor, const std::function<void()> &work)
{
  work();
  const int repeats = std::clamp(static_cast<int>(5e-3 / time_once(executor, work)), 2, 1000);
  std::array<double, 5> rounds{};
  for (double &seconds : rounds)
    seconds = time_once(executor, [&] {
      for (int i = 0; i < repeats; ++i)
        work();
    });
  std::ranges::sort(rounds);
  return rounds[2] / repeats;
}

double copy_bandwidth(const Executor &executor)
{
  static const double bandwidth = [&] {
    constexpr std::size_t n = 100'000'000;
    const auto from = random_vector<double>(n, executor);
    Buffer<double> to(n, executor);
    return 2.0 * to.bytes() /
           time_repeated(executor, [&] { executor.copy(to.data(), from.data(), to.bytes()); });
  }();
  return bandwidth;
}
} // namespace fela::benchmark
