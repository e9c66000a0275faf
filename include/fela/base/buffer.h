#pragma once

#include <fela/base/cuda.h>

#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fela
{
/// An array in an executor's memory. It is move-only, and empty after a move.
template <typename T>
class Buffer
{
public:
  Buffer() = default;
  explicit Buffer(const Executor &executor) : home(executor) {} ///< Empty.

  /// `n` uninitialised elements.
  explicit Buffer(std::size_t n, const Executor &executor = default_executor())
      : home(executor), pointer(Utilities::CUDA::allocate_device_data<T>(n, executor)), length(n), owned(true)
  {}

  /// A copy of values on the host or on the device.
  explicit Buffer(std::span<const T> values, const Executor &executor = default_executor())
      : Buffer(values.size(), executor)
  {
    Utilities::CUDA::copy_to_dev(values, pointer, executor);
  }

  /// Every byte set to the same value: 0 gives zeros, and 0xff gives -1 in signed integers.
  static Buffer filled_with_bytes(unsigned char value, std::size_t n, const Executor &executor)
  {
    Buffer buffer(n, executor);
    executor.fill_bytes(buffer.data(), value, buffer.bytes());
    return buffer;
  }

  /// `n` elements whose bytes are all 0.
  static Buffer zeros(std::size_t n, const Executor &executor) { return filled_with_bytes(0, n, executor); }

  /// Refers to the caller's device memory, which must outlive the buffer and the work queued on it.
  static Buffer wrap(T *device_data, std::size_t n, const Executor &executor = default_executor())
  {
    require(device_data != nullptr || n == 0, "cannot wrap a null pointer as ", n, " elements");
    Buffer buffer(executor);
    buffer.pointer = device_data;
    buffer.length = n;
    return buffer;
  }

  // NOLINTNEXTLINE(performance-move-constructor-init): `other` keeps its executor.
  Buffer(Buffer &&other) noexcept : home(other.home) { swap(other); }

  Buffer &operator=(Buffer &&other) noexcept
  {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~Buffer()
  {
    if (owned)
      Utilities::CUDA::delete_device_data(pointer, *home);
  }

  void swap(Buffer &other) noexcept
  {
    std::swap(home, other.home);
    std::swap(pointer, other.pointer);
    std::swap(length, other.length);
    std::swap(owned, other.owned);
  }

  T *data() { return pointer; } ///< In device memory.
  const T *data() const { return pointer; }
  const T *const_data() const { return pointer; } ///< For arrays that entrywise() should only read.
  std::size_t size() const { return length; }     ///< In elements.
  std::size_t bytes() const { return length * sizeof(T); }
  bool empty() const { return length == 0; }
  bool is_wrapped() const { return !owned && pointer != nullptr; } ///< Whether it came from wrap().
  const Executor &executor() const { return home ? *home : default_executor(); }

  /// A new buffer with the first `n` values.
  Buffer copy_of_first(std::size_t n) const
  {
    require(n <= length, "cannot copy ", n, " values from a buffer of ", length);
    if (!home)
      return {};
    Buffer copy(n, executor());
    executor().copy(copy.data(), pointer, copy.bytes());
    return copy;
  }

  /// A new buffer with all values.
  Buffer clone() const { return copy_of_first(length); }

  /// A copy on the host. Waits.
  std::vector<T> to_host() const
  {
    std::vector<T> values(length);
    Utilities::CUDA::copy_to_host(pointer, values, executor());
    return values;
  }

  /// One value. Waits.
  T read(std::size_t i = 0) const
  {
    require(i < length, "index ", i, " is outside a buffer of ", length);
    return Utilities::CUDA::read_value(pointer + i, executor());
  }

private:
  std::optional<Executor> home; // none stands for the default, which is not started until it is needed
  T *pointer = nullptr;
  std::size_t length = 0;
  bool owned = false;
};
} // namespace fela
