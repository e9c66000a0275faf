#pragma once

#include <fela/base/cuda/launch.h>
#include <fela/base/cuda/reduction_tree.h>
#include <fela/base/entrywise.h>

#include <algorithm>
#include <type_traits>

namespace fela::internal
{
inline constexpr int range_block_size = 256;

/// The end of a kernel: its threads' values become one total, unless there is nothing to reduce.
template <typename Operator, typename Finish>
struct GridReduction
{
  using Value = typename Operator::value_type;
  static constexpr bool is_needed = !std::is_same_v<Operator, NoReduction>;
  static constexpr std::size_t most_blocks =
      is_needed ? LaunchResources::partial_bytes / sizeof(Value) : 0x7fffffff;

  Operator op;
  Finish finish;
  LaunchResources resources;

  template <int block_size>
  __device__ void complete(const Value &value) const
  {
    if constexpr (is_needed)
      reduce_grid<block_size>(value, op, finish, static_cast<Value *>(resources.partials),
                              resources.finished_blocks);
  }
};

template <typename Body, typename Reduction>
__global__ void __launch_bounds__(range_block_size)
    range_kernel(std::size_t n, const __grid_constant__ Body body,
                 const __grid_constant__ Reduction reduction)
{
  constexpr std::size_t per_block = range_block_size * batch_size<Body>;
  await_predecessor();
  reduction.template complete<range_block_size>(run_batches(
      reduction.op, body, blockIdx.x * per_block + threadIdx.x, n, range_block_size, gridDim.x * per_block));
}

template <typename Body, typename Operator, typename Finish>
void launch_range(const Executor &executor, std::size_t n, const Body &body, const Operator &op,
                  const Finish &finish)
{
  using Reduction = GridReduction<Operator, Finish>;
  static const Kernel kernel(reinterpret_cast<const void *>(&range_kernel<Body, Reduction>),
                             range_block_size);
  constexpr std::size_t per_block = range_block_size * batch_size<Body>;
  std::size_t blocks = std::clamp<std::size_t>((n + per_block - 1) / per_block, 1, Reduction::most_blocks);
  if (Reduction::is_needed)
    blocks = std::min(blocks, kernel.resident_blocks(executor));
  kernel.launch(executor, blocks, range_block_size, 0, n, body,
                Reduction{op, finish, executor.launch_resources()});
}
} // namespace fela::internal
