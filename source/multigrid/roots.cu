#include "lac/host_stretches.h"
#include "multigrid/roots.h"

#include <fela/base/atomics.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

// A root takes all its strong neighbours, and no two roots may share one. In each round every candidate
// claims its neighbourhood with a hashed priority, and those who keep all their claims win. The first rounds
// admit only the highest priorities, so most nodes are ruled out before they ever claim. The nodes left
// between the neighbourhoods then join the aggregate to which they are coupled most. Claims on ghosts go to
// their owners between the steps.

namespace fela::multigrid
{
namespace
{
constexpr int n_staged_rounds = 3;
constexpr int n_claim_rounds = 8;
constexpr int n_join_rounds = 3;

struct Graph : PatternView
{
  const float *weights;
  const float *thresholds;

  FELA_HOST_DEVICE bool takes_part(Index node) const
  {
    return thresholds[node] < std::numeric_limits<float>::infinity();
  }

  FELA_HOST_DEVICE static int is_neighbour(float weight, float other_threshold)
  {
    return int{weight > 1e-12F} & int{other_threshold < std::numeric_limits<float>::infinity()};
  }

  FELA_HOST_DEVICE static bool is_strong(float weight, float own_threshold, float other_threshold)
  {
    return weight * weight >= own_threshold * other_threshold;
  }

  /// Whether a strong neighbour has a root. A host thread can stop at the first.
  template <typename Root>
  bool touches_aggregate(Index node, const Root *roots) const
  {
    for (Offset k = begin(node); k < end(node); ++k)
      if (const float threshold = thresholds[columns[k]];
          (int{roots[columns[k]] != no_root} & is_neighbour(weights[k], threshold) &
           int{is_strong(weights[k], thresholds[node], threshold)}) != 0)
        return true;
    return false;
  }

  /// Inlined, because g++ drops a call that has no effect but prefetches.
  [[gnu::always_inline]] void read_ahead(Index node) const
  {
    for (const Offset k : {begin(node), (begin(node) + end(node)) / 2, end(node)})
    {
      __builtin_prefetch(columns + k);
      __builtin_prefetch(weights + k);
    }
  }

  /// Calls `use(neighbour, weight, gather(neighbour))` for the member's share of the neighbours that take
  /// part, have a positive weight, and are `wanted(is_strong, gather(neighbour))`.
  template <typename Gather, typename Wanted, typename Use>
  FELA_HOST_DEVICE void for_each_neighbour(const Team &team, Index node, const Gather &gather,
                                           const Wanted &wanted, const Use &use) const
  {
    const Offset first = begin(node);
    const float own_threshold = thresholds[node];
    const auto counts = [&](float weight, float threshold, auto gathered) {
      return is_neighbour(weight, threshold) &
             int{wanted(is_strong(weight, own_threshold, threshold), gathered)};
    };
#ifdef __CUDA_ARCH__
    constexpr int batch = 4; // loads in flight
    for (Index j = team.rank, n = length(node); j < n; j += batch * team.size)
    {
      Index other[batch];
      float weight[batch], threshold[batch];
      decltype(gather(0)) gathered[batch];
      for (int b = 0; b < batch; ++b)
      {
        const bool exists = j + b * team.size < n;
        other[b] = exists ? columns[first + j + b * team.size] : node;
        weight[b] = exists ? weights[first + j + b * team.size] : 0;
      }
      for (int b = 0; b < batch; ++b)
      {
        threshold[b] = thresholds[other[b]];
        gathered[b] = gather(other[b]);
      }
      for (int b = 0; b < batch; ++b)
        if (counts(weight[b], threshold[b], gathered[b]) != 0)
          use(other[b], weight[b], gathered[b]);
    }
#else
    // A processor would mispredict which neighbours count, so they are marked first, without a branch.
    for (Offset k = first + team.rank, last = end(node); k < last; k += 64)
    {
      std::uint64_t marks = 0;
      for (Offset i = std::min(last, k + 64) - 1; i >= k; --i)
        marks = 2 * marks + counts(weights[i], thresholds[columns[i]], gather(columns[i]));
      for (; marks != 0; marks &= marks - 1)
      {
        const Offset i = k + std::countr_zero(marks);
        use(columns[i], weights[i], gather(columns[i]));
      }
    }
#endif
  }

  /// Calls `use(neighbour, gather(neighbour))` for those that are strongly coupled.
  template <typename Gather, typename Use>
  FELA_HOST_DEVICE void for_each_strong(const Team &team, Index node, const Gather &gather,
                                        const Use &use) const
  {
    for_each_neighbour(
        team, node, gather, [](bool strong, auto) { return strong; },
        [&](Index other, float, auto gathered) { use(other, gathered); });
  }
};

/// Runs `step(team, node)` for the nodes where `step.is_active(node)`. Few are, so a team looks through
/// several.
template <typename Step>
struct ForActiveNodes
{
  Step step;
  Index n_nodes;
  int nodes_per_team;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t group) const
  {
    const auto begin = static_cast<Index>(group * nodes_per_team),
               end = std::min(n_nodes, begin + nodes_per_team);
    for (Index first = begin; first < end; first += team.size)
    {
      const bool is_active = first + team.rank < end && step.is_active(first + team.rank);
      team.for_each_where(is_active, [&](int member) { step(team, first + member); });
    }
  }
};

constexpr std::size_t nodes_for_host_thread = 4096;

/// The rows of the active nodes lie far apart, so a processor must be told which ones come next.
template <typename Step>
void run_active_on_host(const Step step, const Team &team, std::size_t first, std::size_t end)
{
  Index active[nodes_for_host_thread];
  int n = 0;
  for (auto node = static_cast<Index>(first); node < static_cast<Index>(end); ++node)
  {
    active[n] = node;
    n += step.is_active(node);
  }
  constexpr int ahead = 8;
  for (int i = -ahead; i < n; ++i)
  {
    if (i + ahead < n)
      step.graph.read_ahead(active[i + ahead]);
    if (i >= 0)
      step(team, active[i]);
  }
}

template <typename Step>
void for_active_nodes(const CsrPattern &nodes, const Step &step, std::size_t scratch_per_lane = 0)
{
  const int lanes = Lanes::for_items(nodes.mean_row_length()).size;
  if (const Executor &executor = nodes.executor(); internal::is_plain_host(executor))
    return internal::reduce_chunks(
        executor, nodes.n_rows, nodes_for_host_thread,
        [step, scratch_bytes = lanes * scratch_per_lane](std::size_t first, std::size_t end) {
          const Team team{0, 1, internal::thread_scratch(scratch_bytes)};
          for (; first < end; first += nodes_for_host_thread)
            run_active_on_host(step, team, first, std::min(end, first + nodes_for_host_thread));
          return NoReduction::identity();
        },
        NoReduction{}, internal::Discard{});
  const int per_team =
      static_cast<int>(std::clamp<std::size_t>(std::bit_floor(nodes.n_rows * lanes >> 18), 1, lanes));
  parallel_teams(nodes.executor(), (nodes.n_rows + per_team - 1) / per_team,
                 Lanes{lanes, lanes * scratch_per_lane},
                 ForActiveNodes<Step>{step, static_cast<Index>(nodes.n_rows), per_team});
}

template <typename Root>
struct ClaimRound
{
  Root first_node;
  int round;
  std::uint32_t least_priority;
  Root *roots;
  std::uint8_t *is_ruled_out;
  std::int64_t *claims;

  /// A bijection, so that no two nodes tie unless they are 2³² apart.
  FELA_HOST_DEVICE std::uint32_t priority(Index node) const
  {
    auto x = static_cast<std::uint32_t>(first_node + node) + 0x9e3779b9U;
    x = (x ^ x >> 16) * 0x85ebca6bU;
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
  }

  /// Later rounds outrank earlier ones, so claims need no clearing.
  FELA_HOST_DEVICE std::int64_t claim_of(Index node) const
  {
    return std::int64_t{round + 1} << 32 | priority(node);
  }

  FELA_HOST_DEVICE bool admits(Index node) const
  {
    return least_priority == 0 || priority(node) >= least_priority;
  }
};

template <typename Root>
struct Claim
{
  Graph graph;
  ClaimRound<Root> round;

  FELA_HOST_DEVICE bool is_active(Index node) const
  {
    return round.admits(node) && (round.is_ruled_out[node] | int{round.roots[node] != no_root}) == 0 &&
           graph.takes_part(node);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, Index node) const
  {
    enum : int
    {
      none_strong,
      all_free,
      some_taken
    };
    int neighbours = none_strong;
#ifndef __CUDA_ARCH__
    if (graph.touches_aggregate(node, round.roots))
      neighbours = some_taken;
    else
#endif
      graph.for_each_strong(
          team, node, [&](Index other) { return round.roots[other]; },
          [&](Index, Root root) {
            neighbours = std::max<int>(neighbours, root == no_root ? all_free : some_taken);
          });
    if (team.reduce(neighbours, Max<int>{}) != all_free)
    {
      if (team.is_leader())
        round.is_ruled_out[node] = 1;
      return;
    }
    graph.for_each_strong(
        team, node, [](Index) { return 0; },
        [&](Index other, int) { atomic_max(round.claims[other], round.claim_of(node)); });
    if (team.is_leader())
      atomic_max(round.claims[node], round.claim_of(node));
  }
};

template <typename Root>
struct Settle
{
  Graph graph;
  ClaimRound<Root> round;

  FELA_HOST_DEVICE bool is_active(Index node) const
  {
    return round.admits(node) && round.claims[node] == round.claim_of(node);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, Index node) const
  {
    int n_lost = 0;
    graph.for_each_strong(
        team, node, [&](Index other) { return round.claims[other]; },
        [&](Index, std::int64_t claim) { n_lost += claim != round.claim_of(node); });
    if (team.reduce(n_lost, Sum<int>{}) > 0)
      return;
    graph.for_each_strong(
        team, node, [](Index) { return 0; },
        [&](Index other, int) { round.roots[other] = round.first_node + node; });
    if (team.is_leader())
      round.roots[node] = round.first_node + node;
  }
};

template <typename Root>
struct Join
{
  struct Offer
  {
    Root root;
    float weight;
  };
  static constexpr int offers_per_lane = 8;

  Graph graph;
  bool needs_strong_coupling;
  int most_offers;
  const Root *roots;
  Root *new_roots;

  FELA_HOST_DEVICE bool is_active(Index node) const
  {
    return roots[node] == no_root && graph.takes_part(node);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, Index node) const
  {
    // Each member keeps the offers that it found; in a very long row, the first few will do.
    Offer *offers = team.scratch<Offer>() + team.rank;
    int n = 0;
    graph.for_each_neighbour(
        team, node, [&](Index other) { return roots[other]; },
        [&](bool strong, Root root) { return int{root != no_root} & int{strong >= needs_strong_coupling}; },
        [&](Index, float weight, Root root) {
          if (n + team.size <= most_offers)
          {
            offers[n] = {root, weight};
            n += team.size;
          }
        });

    Offer best{no_root, 0};
    for (Root root = no_root;;)
    {
      Root next = Min<Root>::identity();
      float weight = 0;
      for (int i = 0; i < n; i += team.size)
      {
        // By bits, because a processor could not predict a branch.
        weight += std::bit_cast<float>(std::bit_cast<int>(offers[i].weight) & -int{offers[i].root == root});
        next = std::min(next, offers[i].root > root ? offers[i].root : Min<Root>::identity());
      }
      if (weight = team.reduce(weight, Sum<float>{}); weight > best.weight)
        best = {root, weight};
      if (root = team.reduce(next, Min<Root>{}); root == Min<Root>::identity())
        break;
    }
    if (team.is_leader())
      new_roots[node] = best.root;
  }
};

/// Gives the owner and all ghosts of a node the largest of their values.
template <typename T>
void agree_on_largest(Buffer<T> &values, const Partitioner &nodes)
{
  nodes.compress(VectorOperation::max, values.data());
  nodes.update_ghosts(values.data());
}
} // namespace

template <typename Root>
Buffer<Root> find_roots(const CsrPattern &pattern, const Partitioner &nodes, const Couplings &couplings)
{
  const Executor &executor = pattern.executor();
  const Graph graph{pattern.view(), couplings.weights.data(), couplings.thresholds.data()};
  auto roots = Buffer<Root>::filled_with_bytes(0xff, pattern.n_columns, executor);
  auto is_ruled_out = Buffer<std::uint8_t>::zeros(pattern.n_rows, executor);
  auto claims = Buffer<std::int64_t>::zeros(pattern.n_columns, executor);
  // A small level is bound by launches, not by claims.
  const double row_length = mean_row_length(pattern, nodes);
  const int first_round = row_length * static_cast<double>(nodes.size()) < 500'000 ? n_staged_rounds : 0;
  for (int round = first_round; round < n_claim_rounds; ++round)
  {
    const double admitted =
        round < n_staged_rounds ? std::min(1.0, std::pow(4.0, round) / (2 * row_length)) : 1;
    const ClaimRound<Root> state{static_cast<Root>(nodes.local_range().first),
                                 round,
                                 static_cast<std::uint32_t>((1 - admitted) * 0xffffffffU),
                                 roots.data(),
                                 is_ruled_out.data(),
                                 claims.data()};
    for_active_nodes(pattern, Claim<Root>{graph, state});
    agree_on_largest(claims, nodes);
    for_active_nodes(pattern, Settle<Root>{graph, state});
    agree_on_largest(roots, nodes);
  }

  const int most_offers = Lanes::for_items(pattern.mean_row_length()).size * Join<Root>::offers_per_lane;
  for (int round = 0; round < n_join_rounds; ++round)
  {
    const Buffer<Root> earlier = roots.clone();
    for_active_nodes(pattern, Join<Root>{graph, round == 0, most_offers, earlier.data(), roots.data()},
                     Join<Root>::offers_per_lane * sizeof(typename Join<Root>::Offer));
    nodes.update_ghosts(roots.data());
  }
  return roots;
}

template Buffer<Index> find_roots(const CsrPattern &, const Partitioner &, const Couplings &);
template Buffer<Offset> find_roots(const CsrPattern &, const Partitioner &, const Couplings &);
} // namespace fela::multigrid
