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

/// Integers must not be negative. The one NaN that looks vacant is replaced by another.
template <typename T>
FELA_HOST_DEVICE void publish(T &place, T value)
{
  *static_cast<volatile T *>(&place) = is_vacant(value) ? same_bits<T>(Word<T>{-2}) : value;
}

/// Reads several places, waiting for each to be written. A negative position gives zero.
template <typename T, typename Position, int n>
FELA_HOST_DEVICE void await(T (&values)[n], const T *places, const Position (&positions)[n])
{
#ifdef __CUDA_ARCH__
  // The first look may come from the multiprocessor's own cache, which can be late but never wrong.
  for (int k = 0; k < n; ++k)
    values[k] = positions[k] < 0 ? T{0} : __ldca(places + positions[k]);

  // Should a fault ever break the order, an error after about a minute is better than a GPU that hangs.
  for (int patience = 1 << 27; patience > 0; --patience)
  {
    bool complete = true;
    for (int k = 0; k < n; ++k)
      if (is_vacant(values[k]))
      {
        values[k] = *static_cast<const volatile T *>(places + positions[k]);
        complete = false;
      }
    if (complete)
      return;
  }
  __trap();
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
