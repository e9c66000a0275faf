#pragma once

#include <fela/base/buffer.h>
#include <fela/base/view.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

/// @file
/// Reductions of views in an executor's memory; see doc/arrays.md. The elements are float, double,
/// std::uint8_t, or integers of 32 or 64 bits. Where `nan` is given, it stands in for every NaN.

namespace fela
{
/// What reduce() makes of the elements.
enum class Reduction : std::uint8_t
{
  sum,
  product,
  min,
  max,
  any,
  all,
  count ///< Of the elements that are not zero.
};

namespace internal
{
template <Reduction reduction>
concept finds_extreme = reduction == Reduction::min || reduction == Reduction::max;

template <Reduction reduction>
concept gives_flag = reduction == Reduction::any || reduction == Reduction::all;

template <Reduction reduction, typename T>
auto zero_result()
{
  if constexpr (reduction == Reduction::count)
    return std::int64_t{};
  else if constexpr (gives_flag<reduction>)
    return std::uint8_t{};
  else if constexpr (finds_extreme<reduction> || std::is_floating_point_v<T>)
    return T{};
  else
    return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{};
}

/// A view whose type and rank are known only at run time, so that the library can hold all kernels.
struct AnyView
{
  AnyView() = default;

  template <typename T, int view_rank>
  AnyView(const View<T, view_rank> &view)
      : data(const_cast<std::remove_const_t<T> *>(view.data())), rank(view_rank)
  {
    std::ranges::copy(view.extents(), extents.begin());
    std::ranges::copy(view.strides(), strides.begin());
  }

  void *data = nullptr;
  int rank = 0; ///< 0 for no view at all.
  std::array<std::size_t, 4> extents{};
  std::array<std::ptrdiff_t, 4> strides{};
};

template <typename T, typename... Types>
concept one_of = (std::is_same_v<T, Types> || ...);

template <typename T>
concept Reducible =
    one_of<T, float, double, std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;

template <Reducible T>
struct Reducer
{
  const Executor &executor;
  Reduction reduction;
  AnyView input;
  std::optional<T> nan;

  void along(int dimension, const AnyView &values, const AnyView &indices = {}) const;

  /// The targets are on the host; `index` may be null.
  void whole(void *value, std::int64_t *index = nullptr) const;
};

/// The number of results along a dimension. Throws if there is no such dimension.
std::size_t count_lines(const AnyView &input, int dimension);
} // namespace internal

/// Sums and products of integers have 64 bits and wrap around. `any` and `all` give a byte that is 0 or 1.
template <Reduction reduction, typename T>
using ReductionResult = decltype(internal::zero_result<reduction, std::remove_const_t<T>>());

/// A value that stands in for every NaN, or none to leave them.
template <typename T>
using NanReplacement = std::optional<std::remove_const_t<T>>;

/// Queues a reduction along one dimension. `dst` has the shape of `src` without that dimension, or with an
/// extent of 1 in its place, and must not overlap `src`.
template <Reduction reduction, typename T, int rank, int dst_rank>
void reduce(const Executor &executor, const View<ReductionResult<reduction, T>, dst_rank> &dst,
            const View<T, rank> &src, int dimension, NanReplacement<T> nan = {})
{
  internal::Reducer<std::remove_const_t<T>>{executor, reduction, src, nan}.along(dimension, dst);
}

/// The same into a new buffer, with the last index running fastest.
template <Reduction reduction, typename T, int rank>
Buffer<ReductionResult<reduction, T>> reduce(const Executor &executor, const View<T, rank> &src,
                                             int dimension, NanReplacement<T> nan = {})
{
  Buffer<ReductionResult<reduction, T>> results(internal::count_lines(src, dimension), executor);
  auto extents = src.extents();
  extents[dimension] = 1;
  reduce<reduction>(executor, View<ReductionResult<reduction, T>, rank>(results.data(), extents), src,
                    dimension, nan);
  return results;
}

/// Queues the search for each line's minimum or maximum, and for its first position along the dimension.
template <Reduction reduction, typename T, int rank, int dst_rank>
  requires internal::finds_extreme<reduction>
void ireduce(const Executor &executor, const View<std::remove_const_t<T>, dst_rank> &values,
             const View<std::int64_t, dst_rank> &indices, const View<T, rank> &src, int dimension,
             NanReplacement<T> nan = {})
{
  internal::Reducer<std::remove_const_t<T>>{executor, reduction, src, nan}.along(dimension, values, indices);
}

/// Reduces all elements, and waits. `any` and `all` give a bool.
template <Reduction reduction, typename T, int rank>
auto reduce_all(const Executor &executor, const View<T, rank> &src, NanReplacement<T> nan = {})
{
  ReductionResult<reduction, T> result{};
  internal::Reducer<std::remove_const_t<T>>{executor, reduction, src, nan}.whole(&result);
  return static_cast<std::conditional_t<internal::gives_flag<reduction>, bool, decltype(result)>>(result);
}

/// A minimum or maximum, and its place.
template <typename T, int rank>
struct Extreme
{
  T value;
  std::array<std::size_t, rank> index;
};

/// The minimum or maximum of all elements, and its first place with the last index running fastest. Waits.
template <Reduction reduction, typename T, int rank>
  requires internal::finds_extreme<reduction>
Extreme<std::remove_const_t<T>, rank> ireduce_all(const Executor &executor, const View<T, rank> &src,
                                                  NanReplacement<T> nan = {})
{
  Extreme<std::remove_const_t<T>, rank> extreme{};
  std::int64_t position = 0;
  internal::Reducer<std::remove_const_t<T>>{executor, reduction, src, nan}.whole(&extreme.value, &position);
  for (int d = rank - 1; d >= 0; --d)
  {
    extreme.index[d] = position % src.extent(d);
    position /= src.extent(d);
  }
  return extreme;
}
} // namespace fela
