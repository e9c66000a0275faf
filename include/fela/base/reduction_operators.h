#pragma once

#include <fela/base/types.h>

#include <cmath>
#include <limits>

/// @file
/// A reduction operator has a trivially copyable `value_type`, an `identity()`, and a call that combines two
/// values. It must be associative and commutative up to round-off.

namespace fela
{
/// Stands in where a kernel has nothing to reduce.
struct NoReduction
{
  struct value_type
  {};
  FELA_HOST_DEVICE static value_type identity() { return {}; }
  FELA_HOST_DEVICE value_type operator()(value_type, value_type) const { return {}; }
};

/// The sum, of any type that has `+` and whose `T{}` is zero.
template <typename T>
struct Sum
{
  using value_type = T;
  FELA_HOST_DEVICE static T identity() { return T{}; }
  FELA_HOST_DEVICE T operator()(const T &a, const T &b) const { return a + b; }
};

/// The greatest value. A NaN among the values gives NaN.
template <typename T>
struct Max
{
  using value_type = T;
  FELA_HOST_DEVICE static T identity()
  {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
      return -Limits::infinity();
    else
      return Limits::lowest();
  }
  FELA_HOST_DEVICE T operator()(T a, T b) const { return a > b || a != a ? a : b; }
};

/// The least value. A NaN among the values gives NaN.
template <typename T>
struct Min
{
  using value_type = T;
  FELA_HOST_DEVICE static T identity()
  {
    using Limits = std::numeric_limits<T>;
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  FELA_HOST_DEVICE T operator()(T a, T b) const { return a < b || a != a ? a : b; }
};

/// Several sums in one pass: reduce with `Sum<Terms<n>>`.
template <int n>
struct Terms
{
  double term[n];

  FELA_HOST_DEVICE double operator[](int i) const { return term[i]; }
  FELA_HOST_DEVICE double &operator[](int i) { return term[i]; }

  FELA_HOST_DEVICE friend Terms operator+(Terms a, const Terms &b)
  {
    for (int i = 0; i < n; ++i)
      a[i] += b[i];
    return a;
  }
};

/// A sum of squares that neither overflows nor underflows, after Blue (1978): very large and very small
/// values are scaled into range and summed apart. Reduce with `Sum<Squares>`.
struct Squares
{
  double small;
  double medium;
  double large;

  /// The square of one value.
  /// @{
  FELA_HOST_DEVICE static Squares of(float x) { return {0, double{x} * x, 0}; }

  FELA_HOST_DEVICE static Squares of(double x)
  {
    const double size = std::abs(x);
    if (size > 0x1p480)
      return {0, 0, (x * down) * (x * down)};
    if (size < 0x1p-480)
      return {(x * up) * (x * up), 0, 0};
    return {0, x * x, 0};
  }
  /// @}

  FELA_HOST_DEVICE friend Squares operator+(const Squares &a, const Squares &b)
  {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }

  /// The square root of the sum.
  FELA_HOST_DEVICE double root() const
  {
    if (large > 0)
      return std::sqrt(large + medium * down * down) * up;
    if (medium == 0)
      return std::sqrt(small) * down;
    return std::sqrt(medium + small * down * down);
  }

private:
  static constexpr double up = 0x1p600;
  static constexpr double down = 0x1p-600;
};
} // namespace fela
