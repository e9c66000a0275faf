#pragma once

#include <fela/base/buffer.h>
#include <fela/base/types.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

/// Hands values from one item of run_in_order() to later ones. A value is its own signal: its place holds all
/// one bits until it is written, once. So no flag has to be ordered with it, and no fence is needed.
namespace fela::internal::handover
{
template <typename T>
using Word = std::conditional_t<sizeof(T) == 8, long long, int>;

template <typename To, typename From>
FELA_HOST_DEVICE To same_bits(From from)
{
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

template <typename T>
Buffer<T> vacant_places(std::size_t n, const Executor &executor)
{
  return Buffer<T>::filled_with_bytes(0xff, n, executor);
}

/// Readies a place for a later kernel.
template <typename T>
FELA_HOST_DEVICE void vacate(T &place)
{
  place = same_bits<T>(Word<T>{-1});
}

template <typename T>
FELA_HOST_DEVICE bool is_vacant(T value)
{
  return same_bits<Word<T>>(value) == -1;
}

#ifdef __CUDA_ARCH__
/// Within a lone block, results need not leave the multiprocessor's own cache.
__device__ inline bool is_lone_block()
{
  return gridDim.x == 1;
}

template <int scope, typename T>
__device__ T load(const T *place)
{
  auto *word = reinterpret_cast<Word<T> *>(const_cast<T *>(place));
  return same_bits<T>(__nv_atomic_load_n(word, __NV_ATOMIC_RELAXED, scope));
}

/// Should a fault ever break the order, an error after a minute or so is better than a GPU that hangs.
__device__ inline void spend(unsigned &patience, unsigned cost)
{
  if (patience < cost)
    __trap();
  patience -= cost;
}
#endif

/// Integers must not be negative. The one NaN that looks vacant is replaced by another.
template <typename T>
FELA_HOST_DEVICE void publish(T &place, T value)
{
  const Word<T> bits = is_vacant(value) ? -2 : same_bits<Word<T>>(value);
#ifdef __CUDA_ARCH__
  auto *word = reinterpret_cast<Word<T> *>(&place);
  if (is_lone_block())
    __nv_atomic_store_n(word, bits, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
  else
    __nv_atomic_store_n(word, bits, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
#else
  place = same_bits<T>(bits);
#endif
}

/// Reads several places, waiting for each to be written. A negative position gives zero.
template <typename T, typename Position, int n>
FELA_HOST_DEVICE void await(T (&values)[n], const T *places, const Position (&positions)[n])
{
#ifdef __CUDA_ARCH__
  // The first look may come from the multiprocessor's cache, which can be late but never wrong.
  for (int k = 0; k < n; ++k)
    values[k] = positions[k] < 0 ? T{0} : __ldca(places + positions[k]);

  unsigned patience = 1U << 30;
  if (is_lone_block()) // looks are quick, and one at a time leaves the others room to work
  {
    for (int k = 0; k < n; ++k)
      for (; is_vacant(values[k]); spend(patience, 1))
        values[k] = load<__NV_THREAD_SCOPE_BLOCK>(places + positions[k]);
    return;
  }
  for (bool complete = false; !complete; spend(patience, 16))
  {
    complete = true;
    for (int k = 0; k < n; ++k)
      if (is_vacant(values[k]))
      {
        values[k] = load<__NV_THREAD_SCOPE_DEVICE>(places + positions[k]);
        complete = false;
      }
  }
#else
  for (int k = 0; k < n; ++k)
    values[k] = positions[k] < 0 ? T{0} : places[positions[k]];
#endif
}

template <typename T>
FELA_HOST_DEVICE T await(const T &place)
{
  T value[1];
  await(value, &place, {0});
  return value[0];
}
} // namespace fela::internal::handover
