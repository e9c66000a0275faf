#pragma once

#include <fela/base/reduction_operators.h>

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>

namespace fela
{
/// A kernel body that works on the same position of several arrays; see entrywise().
template <typename Function, typename... T>
struct Entrywise
{
  Function function;
  std::tuple<T *...> arrays;
};

/// Makes a body for parallel_for or parallel_reduce that calls `function(array[i]...)`. Arrays of const are
/// read; the others are passed by reference and written back. Unlike a body that indexes for itself, it lets
/// the launcher load several entries before it stores any, which a GPU needs to reach its bandwidth. So the
/// function sees the old value of an array that is also passed for writing.
template <typename Function, typename... T>
Entrywise<Function, T...> entrywise(const Function &function, T *...arrays)
{
  return {function, {arrays...}};
}

namespace internal
{
/// Calls a body and folds what it returns, if anything, into the total.
template <typename Operator, typename Body, typename... Arguments>
FELA_HOST_DEVICE void accumulate(const Operator &op, typename Operator::value_type &total, const Body &body,
                                 Arguments &&...arguments)
{
  if constexpr (std::is_same_v<Operator, NoReduction>)
    body(arguments...);
  else
    total = op(total, body(arguments...));
}

/// How many positions one thread takes at a time.
template <typename Body>
inline constexpr int batch_size = 1;

template <typename Function, typename... T>
inline constexpr int batch_size<Entrywise<Function, T...>> =
    sizeof...(T) == 1 || std::max({sizeof(T)...}) <= 4 ? 8 : 4;

/// Positions `first`, `first + stride`, ... of which `count` exist.
struct Batch
{
  std::size_t first;
  int stride;
  int count;

  FELA_HOST_DEVICE std::size_t operator[](int k) const
  {
    return first + static_cast<std::size_t>(k * stride);
  }
};

/// A batch of one array, held in registers. The compiler drops the loads of entries that are only written.
template <typename T, int size>
struct Registers
{
  T *array;
  std::remove_const_t<T> entry[size]{};

  FELA_HOST_DEVICE Registers(T *source, const Batch &batch) : array(source)
  {
    for (int k = 0; k < size; ++k)
      if (k < batch.count)
        entry[k] = array[batch[k]];
  }

  FELA_HOST_DEVICE void store(const Batch &batch, int first, int end) const
  {
    if constexpr (!std::is_const_v<T>)
      for (int k = first; k < end; ++k)
        array[batch[k]] = entry[k];
  }
};

template <bool is_full, typename Operator, typename Body>
FELA_HOST_DEVICE inline auto run_batch(const Operator &op, const Body &body, const Batch &batch)
{
  auto total = op.identity();
  accumulate(op, total, body, batch.first);
  return total;
}

/// A partial batch stores each entry under the test that computed it. Under a test of its own, the compiler
/// would not see that the old value is dead, and would load uninitialised memory.
template <bool is_full, typename Operator, typename Function, int size, typename... T>
FELA_HOST_DEVICE inline auto run_loaded(const Operator &op, const Function &function, const Batch &batch,
                                        Registers<T, size>... registers)
{
  auto total = op.identity();
  for (int k = 0; k < size; ++k)
    if (k < batch.count)
    {
      accumulate(op, total, function, static_cast<T &>(registers.entry[k])...);
      if constexpr (!is_full)
        (registers.store(batch, k, k + 1), ...);
    }
  if constexpr (is_full)
    (registers.store(batch, 0, size), ...);
  return total;
}

template <bool is_full, typename Operator, typename Function, typename... T>
FELA_HOST_DEVICE inline auto run_batch(const Operator &op, const Entrywise<Function, T...> &body,
                                       const Batch &batch)
{
  constexpr int size = batch_size<Entrywise<Function, T...>>;
  return [&]<std::size_t... a>(std::index_sequence<a...>) {
    return run_loaded<is_full>(op, body.function, batch,
                               Registers<T, size>(std::get<a>(body.arrays), batch)...);
  }(std::index_sequence_for<T...>{});
}

/// Runs the batches that start at `first`, `first + step`, ... below `end`, and returns their total.
template <typename Operator, typename Body>
FELA_HOST_DEVICE inline auto run_batches(const Operator &op, const Body &body, std::size_t first,
                                         std::size_t end, int stride, std::size_t step)
{
  constexpr int size = batch_size<Body>;
  auto total = op.identity();
  for (; first + static_cast<std::size_t>((size - 1) * stride) < end; first += step)
    total = op(total, run_batch<true>(op, body, Batch{first, stride, size}));
  if constexpr (size > 1)
    if (first < end)
      total = op(total, run_batch<false>(
                            op, body, Batch{first, stride, static_cast<int>(end - first - 1) / stride + 1}));
  return total;
}
} // namespace internal
} // namespace fela
