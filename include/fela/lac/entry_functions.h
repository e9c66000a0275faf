#pragma once

#include <fela/base/reduction_operators.h>

#include <cmath>
#include <cstddef>

/// The arithmetic of the vector operations, on one entry of each vector; entrywise() makes kernels of them.
namespace fela::entry
{
/// u = value.
template <typename T>
struct Set
{
  T value;
  FELA_HOST_DEVICE void operator()(T &u) const { u = value; }
};

/// u = v, in another type.
struct Convert
{
  template <typename To, typename From>
  FELA_HOST_DEVICE void operator()(To &u, From v) const
  {
    u = static_cast<To>(v);
  }
};

/// u += a.
template <typename Number>
struct Shift
{
  Number a;
  FELA_HOST_DEVICE void operator()(Number &u) const { u += a; }
};

/// u /= a.
template <typename Number>
struct Divide
{
  Number a;
  double inverse = 1.0 / a;

  /// For float, a product in double is as exact as the quotient, and much faster.
  FELA_HOST_DEVICE void operator()(Number &u) const
  {
    u = sizeof(Number) == 4 ? static_cast<Number>(u * inverse) : u / a;
  }
};

/// u = a u, or u = a v.
template <typename Number>
struct Scale
{
  Number a;
  FELA_HOST_DEVICE void operator()(Number &u) const { u *= a; }
  FELA_HOST_DEVICE void operator()(Number &u, Number v) const { u = a * v; }
};

/// u = s u + a v, or u = s u + a v + b w.
template <typename Number>
struct Combine
{
  Number s;
  Number a;
  Number b = 0;
  FELA_HOST_DEVICE void operator()(Number &u, Number v) const { u = s * u + a * v; }
  FELA_HOST_DEVICE void operator()(Number &u, Number v, Number w) const { u = s * u + a * v + b * w; }
};

/// u = u v, or u = v w.
struct Multiply
{
  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &u, Number v) const
  {
    u *= v;
  }
  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &u, Number v, Number w) const
  {
    u = v * w;
  }
};

/// u, as a term of a reduction.
struct Value
{
  FELA_HOST_DEVICE double operator()(double u) const { return u; }
};

/// |u|.
struct Magnitude
{
  FELA_HOST_DEVICE double operator()(double u) const { return std::abs(u); }
};

/// u², in a form whose sum cannot overflow.
struct Square
{
  template <typename Number>
  FELA_HOST_DEVICE Squares operator()(Number u) const
  {
    return Squares::of(u);
  }
};

/// u u, or u v.
struct Dot
{
  FELA_HOST_DEVICE double operator()(double u) const { return u * u; }
  FELA_HOST_DEVICE double operator()(double u, double v) const { return u * v; }
};

/// u += a v, then u u or u w.
template <typename Number>
struct AddAndDot
{
  Number a;
  FELA_HOST_DEVICE double operator()(Number &u, Number v) const { return Dot{}(u += a * v); }
  FELA_HOST_DEVICE double operator()(Number &u, Number v, Number w) const { return Dot{}(u += a * v, w); }
};
} // namespace fela::entry
