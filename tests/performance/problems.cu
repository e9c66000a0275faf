#include "performance/model_problem.h"
#include "performance/problems.h"

#include <fela/base/hash.h>
#include <fela/base/parallel.h>

#include <algorithm>
#include <cmath>

namespace fela::benchmark
{
namespace
{
template <typename Number>
struct Randomise
{
  Number *values;
  std::uint64_t first;
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    values[i] = static_cast<Number>(hash_to_unit_interval(first + i));
  }
};

/// Two million rows whose columns lie near the diagonal, or everywhere if the row is very long.
template <typename Length>
Problem irregular_problem(const std::string &name, const Executor &executor, const Length &length_of_row)
{
  constexpr Index n = 2'000'000;
  std::vector<Offset> starts{0};
  std::vector<Index> columns;
  for (Index row = 0; row < n; ++row)
  {
    const Index length = length_of_row(row, n), spacing = length == n ? 1 : 3;
    const Index first = std::clamp(row - length * spacing / 2, 0, n - length * spacing);
    for (Index k = 0; k < length; ++k)
      columns.push_back(first + k * spacing + static_cast<Index>(hash(columns.size()) % spacing));
    starts.push_back(std::ssize(columns));
  }
  const auto values = random_vector<double>(columns.size(), executor);
  const auto pattern = std::make_shared<CsrPattern>(
      CsrPattern{n, n, Buffer<Offset>(starts, executor), Buffer<Index>(columns, executor)});
  return {name,
          {pattern, Buffer<double>({values.data(), values.size()}, executor)},
          random_vector<double>(n, executor),
          1,
          {}};
}
} // namespace

template <typename Number>
DeviceVector<Number> random_vector(std::size_t n, const Executor &executor, unsigned seed)
{
  Buffer<Number> values(n, executor);
  parallel_for(executor, n, Randomise<Number>{values.data(), std::uint64_t{seed} << 40});
  return DeviceVector<Number>(std::move(values));
}

template DeviceVector<float> random_vector(std::size_t, const Executor &, unsigned);
template DeviceVector<double> random_vector(std::size_t, const Executor &, unsigned);

Problem load_problem(const Run &run, const std::string &name)
{
  if (name == "ragged") // a power law: half the rows have under 8 entries, and one in a thousand has 4,000
    return irregular_problem(name, run.executor, [](Index row, Index) {
      return static_cast<Index>(4 / std::max(1e-3, std::abs(hash_to_unit_interval(row))));
    });
  if (name == "dense-row")
    return irregular_problem(name, run.executor, [](Index row, Index n) { return row == n / 3 ? n : 15; });
  return ModelProblem(name, run.seed, run.executor).system();
}
} // namespace fela::benchmark
