#pragma once

#include <fela/base/buffer.h>
#include <fela/base/view.h>

#include <array>
#include <span>
#include <utility>
#include <vector>

namespace fela
{
/// `rows` x `columns` elements, from a corner on.
struct Rectangle
{
  std::size_t first_row;
  std::size_t first_column;
  std::size_t rows;
  std::size_t columns;
};

namespace internal
{
/// The part of DeviceMemory2D that needs only the size of an element.
struct PitchedBytes
{
  PitchedBytes() = default;
  PitchedBytes(std::size_t n_rows, std::size_t n_columns, std::size_t element_size, const Executor &executor);

  void upload(std::span<const std::byte> host, const Rectangle &part);
  void download(std::span<std::byte> host, const Rectangle &part) const;

  Buffer<std::byte> memory;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t element_bytes = 1;
  std::size_t pitch = 0;
};
} // namespace internal

/// Row-major memory from an executor's pool, with each row padded so that it starts at a multiple of 128
/// bytes. It is move-only, and empty after a move.
template <typename T>
class DeviceMemory2D
{
  static_assert(std::is_trivially_copyable_v<T>, "device memory is copied as bytes");

public:
  DeviceMemory2D() = default;

  /// `rows` x `columns` uninitialised elements.
  DeviceMemory2D(std::size_t rows, std::size_t columns, const Executor &executor = default_executor())
      : bytes(rows, columns, sizeof(T), executor)
  {}

  DeviceMemory2D(DeviceMemory2D &&other) noexcept : bytes(std::exchange(other.bytes, {})) {}

  DeviceMemory2D &operator=(DeviceMemory2D &&other) noexcept
  {
    bytes = std::exchange(other.bytes, {});
    return *this;
  }

  T *data() { return reinterpret_cast<T *>(bytes.memory.data()); }
  const T *data() const { return reinterpret_cast<const T *>(bytes.memory.data()); }

  std::size_t pitch() const { return bytes.pitch; }               ///< Bytes from one row to the next.
  std::size_t width() const { return bytes.columns * sizeof(T); } ///< Bytes of a row's elements.

  std::size_t height() const { return bytes.rows; } ///< Rows.

  /// Rows and columns.
  std::array<std::size_t, 2> dims() const { return {bytes.rows, bytes.columns}; }

  bool empty() const { return bytes.memory.empty(); }
  const Executor &executor() const { return bytes.memory.executor(); }

  /// The elements by row and column, for a kernel.
  /// @{
  View<T, 2> view() { return {data(), dims(), strides()}; }
  View<const T, 2> view() const { return {data(), dims(), strides()}; }
  /// @}

  /// Copies all elements or a part. On the host, rows follow each other without padding. Its memory may be
  /// reused when the call returns.
  /// @{
  void copy_from_host(std::span<const T> host) { copy_from_host(host, whole()); }
  void copy_from_host(std::span<const T> host, const Rectangle &part)
  {
    bytes.upload(std::as_bytes(host), part);
  }
  /// @}

  /// The other way. These wait.
  /// @{
  void copy_to_host(std::span<T> host) const { copy_to_host(host, whole()); }
  void copy_to_host(std::span<T> host, const Rectangle &part) const
  {
    bytes.download(std::as_writable_bytes(host), part);
  }

  std::vector<T> to_host() const
  {
    std::vector<T> values(bytes.rows * bytes.columns);
    copy_to_host(values);
    return values;
  }
  /// @}

private:
  Rectangle whole() const { return {0, 0, bytes.rows, bytes.columns}; }
  std::array<std::ptrdiff_t, 2> strides() const
  {
    return {static_cast<std::ptrdiff_t>(pitch() / sizeof(T)), 1};
  }

  internal::PitchedBytes bytes;
};
} // namespace fela
