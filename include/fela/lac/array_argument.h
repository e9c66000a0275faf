#pragma once

#include <fela/base/buffer.h>

#include <optional>
#include <span>
#include <type_traits>

namespace fela
{
/// An array that a caller hands in, on the host or on the device: a std::vector or other contiguous range, a
/// Buffer, or a plain pointer, whose size is then taken on trust. Elements have 32 or 64 bits.
template <bool of_integers>
class ArrayArgument
{
  template <typename T>
  static constexpr bool accepts = (of_integers ? std::is_integral_v<T> : std::is_floating_point_v<T>) &&
                                  (sizeof(T) == 4 || sizeof(T) == 8);

public:
  template <typename T>
    requires accepts<T>
  ArrayArgument(const T *first, std::optional<std::size_t> n = std::nullopt)
      : data(first), size(n), is_wide(sizeof(T) == 8), is_signed(std::is_signed_v<T>)
  {}

  template <typename Range>
    requires accepts<typename decltype(std::span(std::declval<const Range &>()))::value_type>
  ArrayArgument(const Range &range) : ArrayArgument(std::span(range).data(), std::span(range).size())
  {}

  template <typename T>
    requires accepts<T>
  ArrayArgument(const Buffer<T> &buffer) : ArrayArgument(buffer.data(), buffer.size())
  {}

  /// Fills a buffer, converting the elements; integers that do not fit become the nearest that do.
  /// Throws InvalidInput, naming the array's role, if it is known to have another size.
  template <typename T>
  void copy_to_device(Buffer<T> &target, const char *role) const;

  /// As copy_to_device(), into a new buffer of `n` elements.
  template <typename T>
  Buffer<T> to_device(std::size_t n, const Executor &executor, const char *role) const
  {
    require_size(n, role);
    Buffer<T> target(n, executor);
    copy_to_device(target, role);
    return target;
  }

  /// Throws InvalidInput if the array is known to have another size, or is a null pointer.
  void require_size(std::size_t n, const char *role) const
  {
    require(size.value_or(n) == n, "there are ", size.value_or(n), ' ', role, " where ", n, " are needed");
    require(data != nullptr || n == 0, "the ", role, " are a null pointer");
  }

  const void *data;
  std::optional<std::size_t> size;
  bool is_wide;
  bool is_signed;
};

using IndexArray = ArrayArgument<true>;  ///< Integers, signed or not.
using ValueArray = ArrayArgument<false>; ///< Floats or doubles.
} // namespace fela
