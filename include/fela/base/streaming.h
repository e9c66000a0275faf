#pragma once

#include <fela/base/types.h>

#include <cstring>
#include <type_traits>

namespace fela
{
/// Neighbouring values that one instruction loads or stores.
template <typename T, int n>
struct alignas(n * sizeof(T)) Pack
{
  T entry[n];
};

/// Starts to bring an array into a GPU's L2 cache. Its address and size must be multiples of 16 bytes.
template <typename T>
FELA_HOST_DEVICE void prefetch([[maybe_unused]] const T *array, [[maybe_unused]] int n)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (n > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(array)),
                 "r"(static_cast<unsigned>(n * sizeof(T))));
#endif
}

/// Loads data that is used once, so that it does not push the vectors out of a GPU's caches.
template <typename T>
FELA_HOST_DEVICE T load_once(const T *address)
{
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<
      sizeof(T) == 16, int4,
      std::conditional_t<sizeof(T) == 8, int2, std::conditional_t<sizeof(T) == 4, int, short>>>;
  static_assert(sizeof(Word) == sizeof(T) && alignof(Word) == alignof(T));
  const Word word = __ldcs(reinterpret_cast<const Word *>(address));
  T value;
  std::memcpy(&value, &word, sizeof(T));
  return value;
#else
  return *address;
#endif
}
} // namespace fela
