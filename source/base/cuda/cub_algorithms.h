#pragma once

#include <fela/base/buffer.h>
#include <fela/base/cuda/check.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>

namespace fela::internal
{
/// CUB's algorithms are called twice: with no workspace to learn its size, and then with it.
template <typename Algorithm>
void call_cub(const Executor &executor, const char *action, const Algorithm &algorithm)
{
  const DeviceScope scope(executor.device());
  cudaGetLastError(); // CUB would return the error of an earlier call, which its caller has seen, as its own
  std::size_t bytes = 0;
  check_cuda(algorithm(nullptr, bytes), action);
  Buffer<std::byte> workspace(std::max<std::size_t>(bytes, 1), executor);
  check_cuda(algorithm(workspace.data(), bytes), action);
}

template <typename T>
void scan_with_cub(Buffer<T> &values)
{
  call_cub(values.executor(), "scan", [&](void *workspace, std::size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, values.data(), values.size(),
                                         values.executor().stream());
  });
}

template <typename Key, typename Value>
void sort_with_cub(Buffer<Key> &keys, Buffer<Key> &other_keys, Buffer<Value> &values,
                   Buffer<Value> &other_values, int key_bits)
{
  cub::DoubleBuffer<Key> key_pair(keys.data(), other_keys.data());
  cub::DoubleBuffer<Value> value_pair(values.data(), other_values.data());
  call_cub(keys.executor(), "sort", [&](void *workspace, std::size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, key_pair, value_pair, keys.size(), 0, key_bits,
                                           keys.executor().stream());
  });
  if (key_pair.Current() != keys.data())
    keys.swap(other_keys);
  if (value_pair.Current() != values.data())
    values.swap(other_values);
}
} // namespace fela::internal
