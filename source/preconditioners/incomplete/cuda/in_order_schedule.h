#pragma once

#include "preconditioners/incomplete/work_order.h"

#include <fela/base/cuda/launch.h>
#include <fela/base/team.h>

#include <algorithm>

// Why neither kernel can deadlock: a warp takes a group of items that await only earlier groups, and takes
// its groups in ascending order. So the earliest unfinished group awaits nothing, and finishes if a running
// warp holds it or is free to take it. Each kernel says why one is.
namespace fela::internal
{
inline constexpr int ticket_block_warps = 4;
inline constexpr int lone_block_warps = 24;

template <typename Body>
__device__ void run_group(const WorkOrder &order, unsigned group, const Body &body)
{
  const Team warp{static_cast<int>(threadIdx.x % warp_size), warp_size};
  const int place = warp.rank >> (__ffs(order.lanes) - 1);
  const unsigned i = group * order.items_per_warp + place;
  if (place < order.items_per_warp && i < order.n_items)
    body(warp.split(order.lanes), static_cast<Index>(order.backward ? order.n_items - 1 - i : i));
}

/// Only running blocks draw tickets, which go out in the order of the groups, and a block's barrier comes
/// after all groups of its ticket. So it does not matter how many blocks are resident, or which.
template <typename Body>
__global__ void __launch_bounds__(ticket_block_warps *warp_size)
    ticket_kernel(const __grid_constant__ WorkOrder order, unsigned n_tickets, unsigned *counter,
                  const __grid_constant__ Body body)
{
  await_predecessor();
  __shared__ unsigned drawn[2]; // in turns, so that one barrier is enough
  for (int turn = 0;; turn ^= 1)
  {
    // Each block draws one ticket too many, and the last of these returns the counter to zero.
    if (threadIdx.x == 0)
      drawn[turn] = atomicInc(counter, n_tickets + gridDim.x - 1);
    __syncthreads();
    if (drawn[turn] >= n_tickets)
      return;
    run_group(order, drawn[turn] * ticket_block_warps + threadIdx.x / warp_size, body);
  }
}

/// All warps of a block run together, so they can simply take turns.
template <typename Body>
__global__ void __launch_bounds__(lone_block_warps *warp_size, 1)
    lone_block_kernel(const __grid_constant__ WorkOrder order, unsigned n_groups,
                      const __grid_constant__ Body body)
{
  await_predecessor();
  for (unsigned group = threadIdx.x / warp_size; group < n_groups; group += lone_block_warps)
  {
    run_group(order, group, body);
    __syncwarp();
  }
}

template <typename Body>
void launch_in_order(const Executor &executor, const WorkOrder &order, const Body &body)
{
  const auto n_groups = static_cast<unsigned>(order.n_items / order.items_per_warp);
  const std::size_t warps = order.lookahead / order.items_per_warp;

  // Narrow stages cannot keep many warps busy, and results pass much sooner within one multiprocessor.
  if (warps <= 3 * lone_block_warps)
  {
    constexpr int threads = lone_block_warps * warp_size;
    static const Kernel kernel(reinterpret_cast<const void *>(&lone_block_kernel<Body>), threads);
    return kernel.launch(executor, 1, threads, 0, order, n_groups, body);
  }
  constexpr int threads = ticket_block_warps * warp_size;
  static const Kernel kernel(reinterpret_cast<const void *>(&ticket_kernel<Body>), threads);
  const unsigned n_tickets = (n_groups + ticket_block_warps - 1) / ticket_block_warps;
  const std::size_t blocks =
      std::min({std::size_t{n_tickets}, kernel.resident_blocks(executor), warps / ticket_block_warps});
  kernel.launch(executor, blocks, threads, 0, order, n_tickets, executor.launch_resources().finished_blocks,
                body);
}
} // namespace fela::internal
