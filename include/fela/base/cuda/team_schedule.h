#pragma once

#include <fela/base/cuda/schedule.h>
#include <fela/base/team.h>

#include <algorithm>

namespace fela::internal
{
inline constexpr int lanes_block_size = 128;

__device__ inline std::byte *block_scratch()
{
  extern __shared__ __align__(16) std::byte dynamic_shared_memory[];
  return dynamic_shared_memory;
}

template <typename Body>
__global__ void __launch_bounds__(lanes_block_size)
    lanes_kernel(std::size_t n, int lanes, unsigned scratch_bytes, const __grid_constant__ Body body)
{
  await_predecessor();
  const int shift = __ffs(lanes) - 1;
  const unsigned number_in_block = threadIdx.x >> shift;
  const std::size_t i = std::size_t{blockIdx.x} * (blockDim.x >> shift) + number_in_block;
  const Team warp{static_cast<int>(threadIdx.x % warp_size), warp_size,
                  block_scratch() + number_in_block * scratch_bytes};
  if (i < n)
    body(warp.split(lanes), i);
}

template <typename Body>
void launch_lanes(const Executor &executor, std::size_t n, int lanes, std::size_t scratch_bytes,
                  const Body &body)
{
  static const Kernel kernel(reinterpret_cast<const void *>(&lanes_kernel<Body>), lanes_block_size);
  constexpr std::size_t scratch_per_block = 32 * 1024;
  const auto padded_bytes = static_cast<unsigned>((scratch_bytes + 15) / 16 * 16);
  std::size_t teams = lanes_block_size / lanes;
  while (teams > 1 && teams * padded_bytes > scratch_per_block)
    teams /= 2;
  kernel.launch(executor, (n + teams - 1) / teams, teams * lanes, teams * padded_bytes, n, lanes,
                padded_bytes, body);
}

/// A body may declare `resident_threads`, to limit its registers so that this many fit on a multiprocessor.
template <typename Body, int size>
inline constexpr int resident_blocks = 0;

// Only these multiprocessors hold 2,048 threads.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
template <typename Body, int size>
  requires(Body::resident_threads > 0)
inline constexpr int resident_blocks<Body, size> = Body::resident_threads / size;
#endif

template <int size, typename Body, typename Reduction>
__global__ void __launch_bounds__(size, resident_blocks<Body, size>)
    blocks_kernel(std::size_t n, const __grid_constant__ Body body,
                  const __grid_constant__ Reduction reduction)
{
  await_predecessor();
  const Team team{static_cast<int>(threadIdx.x), size, block_scratch()};
  auto total = reduction.op.identity();
  for (std::size_t i = blockIdx.x; i < n; i += gridDim.x)
  {
    if (i != blockIdx.x)
      team.sync(); // the scratch memory is about to be reused
    accumulate(reduction.op, total, body, team, i);
  }
  reduction.template complete<size>(total);
}

template <int size, typename Body, typename Operator, typename Finish>
void launch_blocks(const Executor &executor, std::size_t n, std::size_t scratch_bytes, const Body &body,
                   const Operator &op, const Finish &finish)
{
  static_assert(size > warp_size && size % warp_size == 0);
  using Reduction = GridReduction<Operator, Finish>;
  static const Kernel kernel(reinterpret_cast<const void *>(&blocks_kernel<size, Body, Reduction>), size);
  // A block loads nothing while it hands in its result, so with many items a reduction gives each block
  // several.
  const std::size_t items_per_block = Reduction::is_needed ? std::clamp<std::size_t>(n / 2500, 1, 4) : 1;
  kernel.launch(
      executor,
      std::clamp<std::size_t>((n + items_per_block - 1) / items_per_block, 1, Reduction::most_blocks), size,
      scratch_bytes, n, body, Reduction{op, finish, executor.launch_resources()});
}
} // namespace fela::internal
