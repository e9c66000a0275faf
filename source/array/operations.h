#pragma once

#include "array/lines.h"

#include <fela/base/reduction_operators.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

/// A reduction is a reader, which turns elements into values of its operator, and a writer, which stores a
/// total. Reductions that differ by a flag share their kernels.
namespace fela::internal
{
template <typename T>
struct Product
{
  using value_type = T;
  FELA_HOST_DEVICE static T identity() { return 1; }
  FELA_HOST_DEVICE T operator()(T a, T b) const { return a * b; }
};

template <typename T>
FELA_HOST_DEVICE bool is_nan(T x)
{
  return x != x; // NOLINT(*-redundant-expression)
}

template <typename T, typename Position>
struct alignas(2 * std::max(sizeof(T), sizeof(Position))) Candidate
{
  T value;
  Position position;
};

/// The maximum with its first position; NaN counts as greatest.
template <typename T, typename Position = std::int64_t>
struct FirstMax
{
  using value_type = Candidate<T, Position>;

  /// This wins only if every element is as low as can be, and then the first one is the answer.
  FELA_HOST_DEVICE static value_type identity() { return {Max<T>::identity(), 0}; }

  FELA_HOST_DEVICE static bool beats(T a, T b) { return !(a <= b) && !is_nan(b); }

  FELA_HOST_DEVICE value_type operator()(const value_type &a, const value_type &b) const
  {
    const bool take_b = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
    return {take_b ? b.value : a.value, take_b ? b.position : a.position};
  }
};

/// Turns a search for the minimum into one for the maximum, and back.
template <typename T>
FELA_HOST_DEVICE T mirror_if(bool mirrored, T x)
{
  if constexpr (std::is_floating_point_v<T>)
    return mirrored ? -x : x;
  else
    return x ^ static_cast<T>(mirrored ? -1 : 0);
}

/// Sums and products are taken in double precision, or modulo 2⁶⁴.
template <typename T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

template <typename T, typename Combine>
struct ReadNumbers
{
  using Element = T;
  using Operator = Combine;
  T nan;

  FELA_HOST_DEVICE void add(Wide<T> &total, T x, int) const
  {
    total = Operator{}(total, is_nan(x) ? nan : x);
  }
};

template <typename T>
struct ReadCounts
{
  using Element = T;
  using Operator = Sum<std::uint64_t>;
  T nan;
  bool of_zeros;

  FELA_HOST_DEVICE void add(std::uint64_t &total, T x, int) const
  {
    total += ((is_nan(x) ? nan : x) == 0) == of_zeros;
  }
};

template <typename T>
struct ReadExtremes
{
  using Element = T;
  using Operator = FirstMax<T, int>; // positions within a segment
  T nan;
  bool mirrored;

  /// A thread meets its elements in ascending order, so it need not compare their positions.
  FELA_HOST_DEVICE void add(typename Operator::value_type &best, T x, int position) const
  {
    x = mirror_if(mirrored, is_nan(x) ? nan : x);
    if (Operator::beats(x, best.value))
      best = {x, position};
  }
};

/// What a segment's total means outside the segment, and the operator that combines it there.
template <typename Total>
FELA_HOST_DEVICE Total located(const Total &total, const Offsets &, const Dimension &)
{
  return total;
}

template <typename T>
FELA_HOST_DEVICE Candidate<T, std::int64_t> located(const Candidate<T, int> &best, const Offsets &start,
                                                    const Dimension &line)
{
  return {best.value, start.position + best.position * line.step.position};
}

template <typename Reader>
using OuterOperator = std::conditional_t<std::is_same_v<Reader, ReadExtremes<typename Reader::Element>>,
                                         FirstMax<typename Reader::Element>, typename Reader::Operator>;

template <typename Combine>
struct ReadPartials
{
  using Element = typename Combine::value_type;
  using Operator = Combine;

  FELA_HOST_DEVICE void add(Element &total, const Element &x, int) const { total = Operator{}(total, x); }
  FELA_HOST_DEVICE Element operator()(const Element &x) const { return x; }
};

template <typename T>
struct WriteNumbers
{
  T *values;

  FELA_HOST_DEVICE void operator()(Wide<T> total, const Offsets &at) const
  {
    values[at.value] = static_cast<T>(total);
  }
};

struct WriteCounts
{
  void *values;
  Reduction reduction;

  FELA_HOST_DEVICE void operator()(std::uint64_t total, const Offsets &at) const
  {
    if (reduction == Reduction::count)
      static_cast<std::int64_t *>(values)[at.value] = static_cast<std::int64_t>(total);
    else
      static_cast<std::uint8_t *>(values)[at.value] = (total == 0) == (reduction == Reduction::all);
  }
};

template <typename T>
struct WriteExtremes
{
  T *values;
  std::int64_t *indices; ///< May be null.
  bool mirrored;

  FELA_HOST_DEVICE void operator()(const Candidate<T, std::int64_t> &best, const Offsets &at) const
  {
    values[at.value] = mirror_if(mirrored, best.value);
    if (indices != nullptr)
      indices[at.index] = best.position;
  }
};
} // namespace fela::internal
