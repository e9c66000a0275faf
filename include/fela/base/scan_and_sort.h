#pragma once

#include <fela/base/buffer.h>
#include <fela/base/types.h>

#include <bit>
#include <cstdint>

namespace fela
{
/// Turns n counts and one spare entry into n + 1 starts, the last being the total. Queued; for Index and
/// Offset.
template <typename T>
void counts_to_starts(Buffer<T> &counts);

/// Sorts values by their keys, all below 2^`key_bits`, and keeps the order of equal keys. Queued.
/// Keys of std::uint32_t go with Index or Offset values, and keys of std::uint64_t with Offset values.
template <typename Key, typename Value>
void sort_by_key(Buffer<Key> &keys, Buffer<Value> &values, int key_bits);

/// 0, 1, ..., n - 1, as Index or Offset.
template <typename T>
Buffer<T> sequence(std::size_t n, const Executor &executor);

/// The bits needed for keys below `bound`.
inline int bits_below(std::uint64_t bound)
{
  return bound > 1 ? static_cast<int>(std::bit_width(bound - 1)) : 1;
}

/// The first of `n` ascending values that is not below `value`, or n.
template <typename T, typename Count>
FELA_HOST_DEVICE Count lower_bound(const T *values, Count n, T value)
{
  Count first = 0;
  while (first < n)
  {
    const Count middle = first + ((n - first) >> 1);
    if (values[middle] < value)
      first = middle + 1;
    else
      n = middle;
  }
  return first;
}
} // namespace fela
