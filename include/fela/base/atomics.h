#pragma once

#include <fela/base/types.h>

#include <atomic>
#include <concepts>

/// @file
/// Relaxed atomic updates inside kernels. They take integers only, whose results do not depend on the order.

namespace fela
{
/// Adds to `target`, and returns its earlier value.
template <std::integral T>
FELA_HOST_DEVICE T atomic_add(T &target, T value)
{
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8)
    return static_cast<T>(atomicAdd(reinterpret_cast<unsigned long long *>(&target), value));
  else
    return atomicAdd(&target, value);
#else
  return std::atomic_ref(target).fetch_add(value, std::memory_order_relaxed);
#endif
}

/// Reads a value that other threads may be updating.
template <std::integral T>
FELA_HOST_DEVICE T atomic_load(const T &source)
{
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T *>(&source);
#else
  return std::atomic_ref(const_cast<T &>(source)).load(std::memory_order_relaxed);
#endif
}

/// Raises `target` to at least `value`.
template <std::signed_integral T>
FELA_HOST_DEVICE void atomic_max(T &target, std::type_identity_t<T> value)
{
  // Most calls change nothing, and a load is far cheaper than an atomic on one address.
  T seen = atomic_load(target);
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(T) == 8, long long, int>;
  if (seen < value)
    atomicMax(reinterpret_cast<Native *>(&target), Native{value});
#else
  while (seen < value &&
         !std::atomic_ref(target).compare_exchange_weak(seen, value, std::memory_order_relaxed))
    ;
#endif
}

/// Lowers `target` to at most `value`.
FELA_HOST_DEVICE inline void atomic_min(int &target, int value)
{
  int seen = atomic_load(target);
#ifdef __CUDA_ARCH__
  if (seen > value)
    atomicMin(&target, value);
#else
  while (seen > value &&
         !std::atomic_ref(target).compare_exchange_weak(seen, value, std::memory_order_relaxed))
    ;
#endif
}
} // namespace fela
