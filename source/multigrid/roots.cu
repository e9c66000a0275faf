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

  /// Calls `use(neighbour, weight, is_strong, gather(neighbour))` for the member's share of the neighbours
  /// that take part and have a positive weight.
  template <typename Gather, typename Use>
  FELA_HOST_DEVICE void for_each_neighbour(const Team &team, Index node, const Gather &gather,
                                           const Use &use) const
  {
    constexpr int batch = 4; // loads in flight
    const Offset first = begin(node);
    const float own_threshold = thresholds[node];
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
        if (weight[b] > 1e-12F && threshold[b] < std::numeric_limits<float>::infinity())
          use(other[b], weight[b], weight[b] * weight[b] >= own_threshold * threshold[b], gathered[b]);
    }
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

template <typename Step>
void for_active_nodes(const CsrPattern &nodes, const Step &step, std::size_t scratch_per_lane = 0)
{
  const int lanes = Lanes::for_items(nodes.mean_row_length()).size;
  const int per_team =
      static_cast<int>(std::clamp<std::size_t>(std::bit_floor(nodes.n_rows * lanes >> 18), 1, lanes));
  parallel_teams(nodes.executor(), (nodes.n_rows + per_team - 1) / per_team,
                 Lanes{lanes, lanes * scratch_per_lane},
                 ForActiveNodes<Step>{step, static_cast<Index>(nodes.n_rows), per_team});
}

template <typename Root>
struct ClaimRound
{
  Graph graph;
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

  FELA_HOST_DEVICE bool admits(Index node) const { return priority(node) >= least_priority; }
};

template <typename Root>
struct Claim
{
  ClaimRound<Root> round;

  FELA_HOST_DEVICE bool is_active(Index node) const
  {
    return round.admits(node) && round.is_ruled_out[node] == 0 && round.roots[node] == no_root &&
           round.graph.takes_part(node);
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
    round.graph.for_each_neighbour(
        team, node, [&](Index other) { return round.roots[other]; },
        [&](Index, float, bool is_strong, Root root) {
          if (is_strong)
            neighbours = std::max<int>(neighbours, root == no_root ? all_free : some_taken);
        });
    if (team.reduce(neighbours, Max<int>{}) != all_free)
    {
      if (team.is_leader())
        round.is_ruled_out[node] = 1;
      return;
    }
    round.graph.for_each_neighbour(
        team, node, [](Index) { return 0; },
        [&](Index other, float, bool is_strong, int) {
          if (is_strong)
            atomic_max(round.claims[other], round.claim_of(node));
        });
    if (team.is_leader())
      atomic_max(round.claims[node], round.claim_of(node));
  }
};

template <typename Root>
struct Settle
{
  ClaimRound<Root> round;

  FELA_HOST_DEVICE bool is_active(Index node) const
  {
    return round.admits(node) && round.claims[node] == round.claim_of(node);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, Index node) const
  {
    int n_lost = 0;
    round.graph.for_each_neighbour(
        team, node, [&](Index other) { return round.claims[other]; },
        [&](Index, float, bool is_strong, std::int64_t claim) {
          n_lost += is_strong && claim != round.claim_of(node);
        });
    if (team.reduce(n_lost, Sum<int>{}) > 0)
      return;
    round.graph.for_each_neighbour(
        team, node, [](Index) { return 0; },
        [&](Index other, float, bool is_strong, int) {
          if (is_strong)
            round.roots[other] = round.first_node + node;
        });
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
        [&](Index, float weight, bool is_strong, Root root) {
          if (root != no_root && (is_strong || !needs_strong_coupling) && n + team.size <= most_offers)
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
        if (offers[i].root == root)
          weight += offers[i].weight;
        else if (offers[i].root > root)
          next = std::min(next, offers[i].root);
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
    const ClaimRound<Root> state{graph,        static_cast<Root>(nodes.local_range().first),
                                 round,        static_cast<std::uint32_t>((1 - admitted) * 0xffffffffU),
                                 roots.data(), is_ruled_out.data(),
                                 claims.data()};
    for_active_nodes(pattern, Claim<Root>{state});
    agree_on_largest(claims, nodes);
    for_active_nodes(pattern, Settle<Root>{state});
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
