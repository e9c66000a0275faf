#include "base/selection.h"

#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>

#ifdef FELA_WITH_CUDA
#include "base/cuda/cub_algorithms.h"
#endif

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace fela
{
namespace
{
template <typename T>
struct WritePosition
{
  T *values;
  FELA_HOST_DEVICE void operator()(std::size_t i) const { values[i] = static_cast<T>(i); }
};

struct WriteMarkedPosition
{
  const Index *n_before;
  Index *positions;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    if (n_before[i + 1] > n_before[i])
      positions[n_before[i]] = static_cast<Index>(i);
  }
};

/// One stable counting pass of a radix sort, each thread on its own stretch of the input.
template <typename Key, typename Value>
struct RadixPass
{
  static constexpr int digit_bits = 11;
  static constexpr std::size_t n_digits = 1 << digit_bits;

  const Key *keys;
  const Value *values;
  Key *sorted_keys;
  Value *sorted_values;
  std::size_t n;
  int shift;
  int threads;

  void operator()() const
  {
    const std::size_t stretches = std::clamp<std::size_t>(n / (8 * n_digits), 1, threads);
    std::vector<std::array<std::size_t, n_digits>> next(stretches);
    const auto for_each_key = [&](const auto &work) {
      internal::for_each_chunk(threads, stretches, [&](std::size_t s) {
        for (std::size_t i = n * s / stretches, end = n * (s + 1) / stretches; i < end; ++i)
          work(i, next[s][keys[i] >> shift & (n_digits - 1)]);
      });
    };

    for_each_key([](std::size_t, std::size_t &count) { ++count; });
    std::size_t position = 0;
    for (std::size_t digit = 0; digit < n_digits; ++digit)
      for (auto &of_stretch : next)
        position += std::exchange(of_stretch[digit], position);
    for_each_key([&](std::size_t i, std::size_t &target) {
      sorted_keys[target] = keys[i];
      sorted_values[target++] = values[i];
    });
  }
};
} // namespace

template <typename T>
void counts_to_starts(Buffer<T> &counts)
{
  require(!counts.empty(), "a list of starts has at least one entry");
  const Executor &executor = counts.executor();
  executor.fill_bytes(counts.data() + counts.size() - 1, 0, sizeof(T));
#ifdef FELA_WITH_CUDA
  if (executor.is_cuda())
    return internal::scan_with_cub(counts);
#endif
  internal::run_on_host(executor, [first = counts.data(), n = counts.size()] {
    std::exclusive_scan(first, first + n, first, T{0});
  });
}

template <typename Key, typename Value>
void sort_by_key(Buffer<Key> &keys, Buffer<Value> &values, int key_bits)
{
  require(keys.size() == values.size(), "cannot sort ", values.size(), " values by ", keys.size(), " keys");
  const Executor executor = keys.executor();
  Buffer<Key> other_keys(keys.size(), executor);
  Buffer<Value> other_values(keys.size(), executor);
#ifdef FELA_WITH_CUDA
  if (executor.is_cuda())
    return internal::sort_with_cub(keys, other_keys, values, other_values, key_bits);
#endif
  using Pass = RadixPass<Key, Value>;
  for (int shift = 0; shift < key_bits; shift += Pass::digit_bits)
  {
    internal::run_on_host(executor, Pass{keys.data(), values.data(), other_keys.data(), other_values.data(),
                                         keys.size(), shift, executor.n_threads()});
    keys.swap(other_keys);
    values.swap(other_values);
  }
}

template <typename T>
Buffer<T> sequence(std::size_t n, const Executor &executor)
{
  Buffer<T> values(n, executor);
  parallel_for(executor, n, WritePosition<T>{values.data()});
  return values;
}

Buffer<Index> internal::marked_positions(Buffer<Index> marks_and_spare)
{
  const std::size_t n = marks_and_spare.size() - 1;
  counts_to_starts(marks_and_spare);
  Buffer<Index> positions(marks_and_spare.read(n), marks_and_spare.executor());
  parallel_for(positions.executor(), n, WriteMarkedPosition{marks_and_spare.data(), positions.data()});
  return positions;
}

template void counts_to_starts(Buffer<Index> &);
template void counts_to_starts(Buffer<Offset> &);
template void sort_by_key(Buffer<std::uint32_t> &, Buffer<Index> &, int);
template void sort_by_key(Buffer<std::uint64_t> &, Buffer<Offset> &, int);
template void sort_by_key(Buffer<std::uint32_t> &, Buffer<Offset> &, int);
template Buffer<Index> sequence(std::size_t, const Executor &);
template Buffer<Offset> sequence(std::size_t, const Executor &);
} // namespace fela
