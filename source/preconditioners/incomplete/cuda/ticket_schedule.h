#pragma once

#include "preconditioners/incomplete/work_order.h"

#include <fela/base/cuda/launch.h>
#include <fela/base/team.h>

#include <algorithm>

namespace fela::internal
{
inline constexpr int ticket_block_warps = 4;
inline constexpr int ticket_block_size = ticket_block_warps * warp_size;

// Why this cannot deadlock: a block draws a ticket only while it runs, and tickets go out in the order of the
// items. So the earliest unfinished item is held by a running block, or is the next to be drawn by one that
// has nothing else to do. All that this item awaits is finished. The other items of its warp await only
// earlier warps, and its block's barrier comes after all items of the ticket. So it finishes, whatever the
// number of resident blocks and whatever order they start in.
template <typename Body>
__global__ void __launch_bounds__(ticket_block_size)
    ticket_kernel(const __grid_constant__ WorkOrder order, unsigned n_tickets, unsigned *counter,
                  const __grid_constant__ Body body)
{
  await_predecessor();
  __shared__ unsigned drawn[2]; // in turns, so that one barrier is enough
  const Team warp{static_cast<int>(threadIdx.x % warp_size), warp_size};
  const int place_in_warp = warp.rank / order.lanes;
  for (int turn = 0;; turn ^= 1)
  {
    // Each block draws one ticket too many, and the last of these returns the counter to zero.
    if (threadIdx.x == 0)
      drawn[turn] = atomicInc(counter, n_tickets + gridDim.x - 1);
    __syncthreads();
    const unsigned ticket = drawn[turn];
    if (ticket >= n_tickets)
      return;
    const unsigned i =
        (ticket * ticket_block_warps + threadIdx.x / warp_size) * order.items_per_warp + place_in_warp;
    if (place_in_warp < order.items_per_warp && i < order.n_items)
      body(warp.split(order.lanes), static_cast<Index>(order.backward ? order.n_items - 1 - i : i));
  }
}

template <typename Body>
void launch_with_tickets(const Executor &executor, const WorkOrder &order, const Body &body)
{
  static const Kernel kernel(reinterpret_cast<const void *>(&ticket_kernel<Body>), ticket_block_size,
                             executor);
  const std::size_t per_ticket = ticket_block_warps * order.items_per_warp;
  const std::size_t n_tickets = (order.n_items + per_ticket - 1) / per_ticket;
  const std::size_t blocks =
      std::min({n_tickets, kernel.resident_blocks(executor), order.lookahead / per_ticket + 16});
  kernel.launch(executor, blocks, ticket_block_size, 0, order, static_cast<unsigned>(n_tickets),
                executor.launch_resources().finished_blocks, body);
}
} // namespace fela::internal
