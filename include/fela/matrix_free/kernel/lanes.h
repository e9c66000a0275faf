#pragma once

#include <fela/base/types.h>

#include <algorithm>
#include <utility>

/// Unroll the next loop, so that the arrays it indexes stay in registers. The host has too few for large
/// ones.
#if defined(__CUDA_ARCH__)
#define FELA_UNROLL _Pragma("unroll")
#define FELA_UNROLL_ON_GPU _Pragma("unroll")
#elif defined(__CUDACC__) // which hands g++'s pragmas on unread
#define FELA_UNROLL _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 16")
#define FELA_UNROLL_ON_GPU _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 1")
#else
#define FELA_UNROLL _Pragma("GCC unroll 16")
#define FELA_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#endif

/// Cell kernels compute with a type V: a plain number on a GPU, and on the host a number from each of several
/// cells.
namespace fela::matrix_free
{
template <typename Number>
struct VectorizedArray;

#ifndef __CUDA_ARCH__
template <typename Number>
struct VectorizedArray
{
  // NOLINTNEXTLINE(modernize-use-using): g++ drops these attributes from an alias in a template.
  typedef Number Register __attribute__((vector_size(32), aligned(sizeof(Number))));

  VectorizedArray() = default;
  FELA_HOST_DEVICE VectorizedArray(Number all) : lanes(all - Register{}) {}
  FELA_HOST_DEVICE explicit VectorizedArray(const Register &each) : lanes(each) {}

  // NOLINTBEGIN(modernize-use-equals-default): g++ makes a default copy in two halves, which is slow to load.
  FELA_HOST_DEVICE VectorizedArray(const VectorizedArray &other) : lanes(other.lanes) {}
  FELA_HOST_DEVICE VectorizedArray &operator=(const VectorizedArray &other)
  {
    lanes = other.lanes;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default)

  using V = VectorizedArray;
  FELA_HOST_DEVICE friend V operator+(const V &a, const V &b) { return V(a.lanes + b.lanes); }
  FELA_HOST_DEVICE friend V operator-(const V &a, const V &b) { return V(a.lanes - b.lanes); }
  FELA_HOST_DEVICE friend V operator*(const V &a, const V &b) { return V(a.lanes * b.lanes); }
  FELA_HOST_DEVICE friend V operator/(const V &a, const V &b) { return V(a.lanes / b.lanes); }
  FELA_HOST_DEVICE V operator-() const { return V(-lanes); }
  FELA_HOST_DEVICE V &operator+=(const V &other) { return *this = *this + other; }

  Register lanes;
};
#endif

template <typename V>
inline constexpr int n_lanes = 1;
template <typename Number>
inline constexpr int n_lanes<VectorizedArray<Number>> = 32 / sizeof(Number);

template <typename V>
FELA_HOST_DEVICE inline auto get_lane(const V &v, [[maybe_unused]] int lane)
{
  if constexpr (n_lanes<V> == 1)
    return v;
  else
    return v.lanes[lane];
}

/// The V whose lanes are `value(lane)`.
template <typename V, typename Value>
FELA_HOST_DEVICE inline V from_lanes(const Value &value)
{
  if constexpr (n_lanes<V> == 1)
    return value(0);
  else
    return [&]<int... lane>(std::integer_sequence<int, lane...>) {
      return V(typename V::Register{value(lane)...});
    }(std::make_integer_sequence<int, n_lanes<V>>{});
}

/// The cells in the lanes of a V. Past the end of the mesh the last cell repeats, which does no harm.
template <typename V>
struct CellLanes
{
  Index first;
  Index last_of_mesh;

  FELA_HOST_DEVICE Index operator[](int lane) const
  {
    return lane == 0 ? first : std::min(first + lane, last_of_mesh);
  }

  template <typename Value>
  FELA_HOST_DEVICE V gather(const Value &value_of_cell) const
  {
    return from_lanes<V>([&](int lane) { return value_of_cell((*this)[lane]); });
  }
};

/// 1 / x to the last digit or two, for x far from the ends of its range. A GPU's division takes three times
/// as long, because it rounds exactly.
template <typename V>
FELA_HOST_DEVICE inline V reciprocal(const V &x)
{
#ifdef __CUDA_ARCH__
  V r;
  if constexpr (sizeof(V) == sizeof(float))
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  else
  {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const V error = 1 - x * r; // about 2^-20, and its cube is left
    r += r * (error + error * error);
  }
  return r;
#else
  return V(1) / x;
#endif
}
} // namespace fela::matrix_free
