#include <fela/base/atomics.h>
#include <fela/base/hash.h>
#include <fela/lac/permutation.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <cstdint>

// Clusters grow breadth first from seeds, once for each of a few cluster sizes. The nodes are then sorted by
// their small cluster within that one's larger cluster, and so on, which resembles a space-filling curve.

namespace fela
{
namespace
{
/// One seed lies at a random place in each stretch of `spacing` nodes, and gives its cluster the stretch's
/// number.
struct Seeds
{
  Index n_nodes;
  Index spacing;

  FELA_HOST_DEVICE Index count() const { return (n_nodes - 1) / spacing + 1; }

  FELA_HOST_DEVICE Index node(Index cluster) const
  {
    const Index first = cluster * spacing;
    const auto choices = static_cast<unsigned>(std::min(spacing, n_nodes - first));
    return first + static_cast<Index>(static_cast<unsigned>(hash(first + spacing / 2)) % choices);
  }
};

/// A node's claim is `distance * seeds.count() + cluster`. The lowest wins, in whatever order they come.
constexpr int unclaimed = 0x7f7f7f7f;

struct Plant
{
  Seeds seeds;
  int *claims;
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const auto cluster = static_cast<Index>(i);
    claims[seeds.node(cluster)] = cluster;
  }
};

/// Lets the nodes at one distance claim their neighbours, and counts those nodes.
struct Grow
{
  PatternView pattern;
  unsigned block_size;
  int n_seeds;
  int distance;
  int *claims;

  FELA_HOST_DEVICE Index operator()(std::size_t node) const
  {
    const int claim = atomic_load(claims[node]);
    if (static_cast<unsigned>(claim - distance * n_seeds) >= static_cast<unsigned>(n_seeds))
      return 0;
    constexpr int batch = 8; // loads in flight
    const Offset end = pattern.end(node * block_size);
    for (Offset first = pattern.begin(node * block_size); first < end; first += batch * block_size)
    {
      unsigned neighbour[batch];
      int earlier[batch];
      for (int k = 0; k < batch; ++k)
        neighbour[k] = pattern.columns[std::min<Offset>(first + k * block_size, end - 1)] / block_size;
      for (int k = 0; k < batch; ++k)
        earlier[k] = atomic_load(claims[neighbour[k]]);
      for (int k = 0; k < batch; ++k)
        if (earlier[k] > claim + n_seeds)
          atomic_min(claims[neighbour[k]], claim + n_seeds);
    }
    return 1;
  }
};

Buffer<int> grow_clusters(const CsrPattern &pattern, unsigned block_size, const Seeds &seeds)
{
  const Executor &executor = pattern.executor();
  auto claims = Buffer<int>::filled_with_bytes(unclaimed & 0xff, seeds.n_nodes, executor);
  parallel_for(executor, seeds.count(), Plant{seeds, claims.data()});

  constexpr int rounds_between_waits = 4;
  const int farthest = std::min(unclaimed / seeds.count() - 2, 256);
  for (int distance = 0; distance <= farthest; ++distance)
  {
    const Grow grow{pattern.view(), block_size, seeds.count(), distance, claims.data()};
    if ((distance + 1) % rounds_between_waits != 0)
      parallel_for(executor, seeds.n_nodes, grow);
    else if (parallel_reduce(executor, seeds.n_nodes, grow, Sum<Index>{}) == 0)
      break;
  }
  return claims;
}

/// Replaces a node's cluster by the larger one that holds its seed. A seed out of reach keeps its place.
struct JoinLargerCluster
{
  Seeds smaller;
  Seeds larger;
  const int *claims;

  FELA_HOST_DEVICE void operator()(std::uint32_t &cluster) const
  {
    const Index seed = smaller.node(static_cast<Index>(cluster));
    cluster = claims[seed] == unclaimed ? seed / larger.spacing : claims[seed] % larger.count();
  }
};
} // namespace

Permutation order_for_locality(const CsrPattern &pattern, unsigned block_size)
{
  require(pattern.n_rows == pattern.n_columns && block_size > 0 && pattern.n_rows % block_size == 0, "a ",
          pattern.n_rows, " x ", pattern.n_columns, " matrix has no nodes of ", block_size,
          " unknowns to order");
  const Executor &executor = pattern.executor();
  const auto n_nodes = static_cast<Index>(pattern.n_rows / block_size);
  auto order = sequence<Index>(n_nodes, executor);
  auto clusters = Buffer<std::uint32_t>(n_nodes, executor);
  executor.copy(clusters.data(), order.data(), clusters.bytes());

  // The sizes suit a segment of columns, a tile of rows, and a GPU's cache.
  Seeds smaller{n_nodes, 1};
  for (const Index spacing : {16, 256, 8192})
    if (spacing < n_nodes)
    {
      const Seeds larger{n_nodes, spacing};
      const Buffer<int> claims = grow_clusters(pattern, block_size, larger);
      parallel_for(executor, n_nodes,
                   entrywise(JoinLargerCluster{smaller, larger, claims.data()}, clusters.data()));
      sort_by_key(clusters, order, bits_below(larger.count()));
      smaller = larger;
    }
  return Permutation(std::move(order));
}
} // namespace fela
