#pragma once

#include "preconditioners/incomplete/handover.h"
#include "preconditioners/incomplete/work_order.h"

#include <fela/base/parallel_teams.h>

#ifdef __CUDACC__
#include "preconditioners/incomplete/cuda/in_order_schedule.h"
#endif

#include <algorithm>

namespace fela::internal
{
/// Queues `body(team, item)` for all items, as a single kernel however many stages they form.
template <typename Body>
void run_in_order(const Executor &executor, const WorkOrder &order, const Body &body)
{
  if (order.n_items == 0)
    return;
#ifdef __CUDACC__
  if (executor.is_cuda())
    return launch_in_order(executor, order, body);
#endif
  run_on_host(executor, [order, body, threads = executor.n_threads()] {
    const auto run = [&](Index first, Index end) {
      for (Index i = first; i < end; ++i)
        body(Team{}, order.backward ? first + (end - 1 - i) : i);
    };
    if (order.stage_starts == nullptr)
      return run(0, static_cast<Index>(order.n_items));

    constexpr Index grain = 512;
    for (Index s = 0; s < order.n_stages; ++s)
    {
      const Index *stage = order.stage_starts + (order.backward ? order.n_stages - 1 - s : s);
      for_each_chunk(threads, (stage[1] - stage[0] + grain - 1) / grain, [&](std::size_t chunk) {
        const Index first = stage[0] + static_cast<Index>(chunk) * grain;
        run(first, std::min(first + grain, stage[1]));
      });
    }
  });
}
} // namespace fela::internal
