#pragma once

#include <fela/base/parallel.h>
#include <fela/base/team.h>

#ifdef __CUDACC__
#include <fela/base/cuda/team_schedule.h>
#endif

#include <cstddef>
#include <memory>

namespace fela
{
/// Teams within a warp.
struct Lanes
{
  int size; ///< A power of two up to 32.
  std::size_t scratch_bytes = 0;

  /// The smallest team in which no member has more than `share` of `items` to do, if there is one.
  static Lanes for_items(double items, double share = 4)
  {
    int lanes = 1;
    while (lanes < 32 && lanes * share < items)
      lanes *= 2;
    return {lanes};
  }
};

/// Teams of a whole block, whose size is a multiple of 32 above 32.
template <int size>
struct Block
{
  std::size_t scratch_bytes = 0;
};

/// The scratch memory that a team can have on every supported GPU.
inline constexpr std::size_t max_scratch_bytes = 60 * std::size_t{1024};

namespace internal
{
template <typename Body, typename Operator, typename Finish>
void run_teams_on_host(const Executor &executor, std::size_t n, std::size_t grain, std::size_t scratch_bytes,
                       const Body &body, const Operator &op, const Finish &finish)
{
  require_kernel_compiler<Body>();
  const auto run = [=](std::size_t first, std::size_t end) {
    const Body local = body;
    const Team team{0, 1, thread_scratch(scratch_bytes)};
    auto total = op.identity();
    for (std::size_t i = first; i < end; ++i)
      accumulate(op, total, local, team, i);
    return total;
  };
  reduce_chunks(executor, n, grain, run, op, finish);
}
} // namespace internal

/// Queues `body(team, i)` for all i below n.
template <typename Body>
void parallel_teams(const Executor &executor, std::size_t n, const Lanes &teams, const Body &body)
{
  if (n == 0)
    return;
#ifdef __CUDACC__
  if (executor.is_cuda())
    return internal::launch_lanes(executor, n, teams.size, teams.scratch_bytes, body);
#endif
  internal::run_teams_on_host(executor, n, 1024 / teams.size, teams.scratch_bytes, body, NoReduction{},
                              internal::Discard{});
}

/// Also combines what every member returns, as parallel_reduce does.
template <int size, typename Body, typename Operator = NoReduction, typename Finish = internal::Discard>
void parallel_teams(const Executor &executor, std::size_t n, const Block<size> &teams, const Body &body,
                    const Operator &op = {}, const Finish &finish = {})
{
#ifdef __CUDACC__
  if (executor.is_cuda())
    return internal::launch_blocks<size>(executor, n, teams.scratch_bytes, body, op, finish);
#endif
  internal::run_teams_on_host(executor, n, 4, teams.scratch_bytes, body, op, finish);
}
} // namespace fela
