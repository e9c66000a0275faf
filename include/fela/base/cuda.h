#pragma once

#include <fela/base/exceptions.h>
#include <fela/base/executor.h>

#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>

/// deal.II's memory functions. They work on every executor; counts are in elements, and the source comes
/// first.
namespace fela::Utilities::CUDA
{
/// Uninitialised memory from the executor's pool.
template <typename T>
T *allocate_device_data(std::size_t n, const Executor &executor = default_executor())
{
  static_assert(std::is_trivially_copyable_v<T>, "device memory is copied as bytes");
  if (n > std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T))
    throw OutOfMemory(
        concatenate("cannot allocate ", n, " elements of ", sizeof(T), " bytes: the size overflows"));
  return static_cast<T *>(executor.allocate(n * sizeof(T)));
}

/// Gives memory back to the pool. Work that is already queued may still use it.
template <typename T>
void delete_device_data(T *pointer, const Executor &executor = default_executor()) noexcept
{
  executor.deallocate(pointer);
}

/// As allocate_device_data(), with the result in `pointer`.
template <typename T>
void malloc(T *&pointer, std::size_t n, const Executor &executor = default_executor())
{
  pointer = allocate_device_data<T>(n, executor);
}

/// As delete_device_data(), but it sets the pointer to null, and throws InvalidInput for one that is not in
/// use.
template <typename T>
void free(T *&pointer, const Executor &executor = default_executor())
{
  require(executor.deallocate(pointer), "free: the pointer is not in use on this executor");
  pointer = nullptr;
}

/// Copies a whole std::vector, std::span or other contiguous range.
template <typename T>
void copy_to_dev(std::type_identity_t<std::span<const T>> host, T *device,
                 const Executor &executor = default_executor())
{
  executor.upload(device, host.data(), host.size_bytes());
}

/// Fills a whole contiguous range, and waits.
template <typename T>
void copy_to_host(const T *device, std::type_identity_t<std::span<T>> host,
                  const Executor &executor = default_executor())
{
  executor.download(host.data(), device, host.size_bytes());
}

/// Reads one value, and waits.
template <typename T>
T read_value(const T *device, const Executor &executor = default_executor())
{
  T value{};
  executor.download(&value, device, sizeof(T));
  return value;
}
} // namespace fela::Utilities::CUDA
