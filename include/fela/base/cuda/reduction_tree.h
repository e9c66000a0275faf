#pragma once

#include <cstring>

/// The fixed order in which a GPU combines values: lanes, then warps, then blocks.
namespace fela::internal
{
inline constexpr int warp_size = 32;

template <typename T, typename Shuffle>
__device__ T shuffle_words(T value, const Shuffle &shuffle)
{
  unsigned words[(sizeof(T) + 3) / 4]{};
  std::memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned &word : words)
    word = shuffle(word);
  std::memcpy(&value, words, sizeof(T));
  return value;
}

/// Every one of `lanes` neighbouring lanes gets their total.
template <typename T, typename Operator>
__device__ T reduce_lanes(T value, const Operator &op, int lanes = warp_size, unsigned mask = ~0U)
{
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    if (distance < lanes)
      value = op(value,
                 shuffle_words(value, [&](unsigned word) { return __shfl_xor_sync(mask, word, distance); }));
  return value;
}

/// The first warp gets the block's total. Synchronise the block before calling it again.
template <typename T, typename Operator>
__device__ T reduce_into_first_warp(T value, const Operator &op, int block_size)
{
  alignas(16) __shared__ unsigned char storage[warp_size * sizeof(T)];
  T *of_warp = reinterpret_cast<T *>(storage);
  const int n_warps = block_size / warp_size;
  value = reduce_lanes(value, op);
  if (threadIdx.x % warp_size == 0)
    of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  if (threadIdx.x < warp_size)
    value = reduce_lanes(threadIdx.x < n_warps ? of_warp[threadIdx.x] : op.identity(), op);
  return value;
}

/// Every thread gets the block's total.
template <typename T, typename Operator>
__device__ T reduce_block(T value, const Operator &op, int block_size)
{
  alignas(16) __shared__ unsigned char storage[sizeof(T)];
  T &total = *reinterpret_cast<T *>(storage);
  value = reduce_into_first_warp(value, op, block_size);
  if (threadIdx.x == 0)
    total = value;
  __syncthreads();
  return total;
}

/// One thread of the grid calls `finish` with the total. The block that ends last sums the blocks' results by
/// their numbers, so the order does not depend on which block that is.
template <int block_size, typename T, typename Operator, typename Finish>
__device__ void reduce_grid(T value, const Operator &op, const Finish &finish, T *partials,
                            unsigned *finished_blocks)
{
  value = reduce_into_first_warp(value, op, block_size);
  if (gridDim.x > 1)
  {
    bool is_last = false;
    if (threadIdx.x == 0)
    {
      partials[blockIdx.x] = value;
      __threadfence();
      is_last = atomicInc(finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last))
      return;
    __threadfence();
    value = op.identity();
#pragma unroll 4
    for (unsigned block = threadIdx.x; block < gridDim.x; block += block_size)
      value = op(value, partials[block]);
    value = reduce_into_first_warp(value, op, block_size);
  }
  if (threadIdx.x == 0)
    finish(value);
}
} // namespace fela::internal
