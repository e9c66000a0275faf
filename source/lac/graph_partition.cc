#include <fela/base/exceptions.h>
#include <fela/base/mpi_config.h>
#include <fela/lac/graph_partition.h>

#ifdef FELA_WITH_METIS
#include <metis.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace fela
{
namespace
{
/// As METIS needs it: each edge once from either end, and no loops.
struct UndirectedGraph
{
  UndirectedGraph(std::span<const Offset> given_starts, std::span<const Index> given)
      : starts(given_starts.size())
  {
    const auto n = static_cast<Index>(starts.size() - 1);
    const auto for_each_edge = [&](const auto &use) {
      for (Index i = 0; i < n; ++i)
        for (Offset k = given_starts[i]; k < given_starts[i + 1]; ++k)
          if (given[k] != i)
          {
            require(given[k] >= 0 && given[k] < n, "vertex ", i, " has the neighbour ", given[k],
                    " in a graph of ", n);
            use(i, given[k]);
            use(given[k], i);
          }
    };
    std::vector<Offset> ends(n + 1);
    for_each_edge([&](Index from, Index) { ++ends[from + 1]; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    neighbours.resize(ends.back());
    for_each_edge([&](Index from, Index to) { neighbours[ends[from]++] = to; });

    std::vector<Index> last_seen_from(n, -1);
    Offset n_kept = 0, k = 0;
    for (Index i = 0; i < n; ++i)
    {
      for (; k < ends[i]; ++k)
        if (std::exchange(last_seen_from[neighbours[k]], i) != i)
          neighbours[n_kept++] = neighbours[k];
      starts[i + 1] = static_cast<idx_t>(n_kept);
    }
    neighbours.resize(n_kept);
    neighbours.shrink_to_fit();
  }

  std::vector<idx_t> starts;
  std::vector<idx_t> neighbours;
};
} // namespace

std::optional<std::vector<int>> partition_graph(std::span<const Offset> starts,
                                                std::span<const Index> neighbours, int n_parts,
                                                std::span<const Index> weights)
{
  require(!starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
              starts.back() == static_cast<Offset>(neighbours.size()),
          "the starts of a graph must ascend from 0 to the number of its neighbours");
  const std::size_t n = starts.size() - 1;
  require(n_parts > 0, "cannot cut a graph into ", n_parts, " parts");
  require(weights.empty() || weights.size() == n, "there are ", weights.size(), " weights for ", n,
          " vertices");
  if (n_parts == 1)
    return std::vector<int>(n);

  constexpr auto most = static_cast<std::size_t>(std::numeric_limits<idx_t>::max());
  if (n < 8 * static_cast<std::size_t>(n_parts) ||
      std::reduce(weights.begin(), weights.end(), std::size_t{0}) > most)
    return std::nullopt;
  UndirectedGraph graph(starts, neighbours);
  if (graph.neighbours.empty() || graph.neighbours.size() > most)
    return std::nullopt;

  std::vector<idx_t> own_weights(weights.begin(), weights.end()), parts(n);
  idx_t n_vertices = static_cast<idx_t>(n), n_constraints = 1, n_wanted = n_parts, cut = 0;
  const int status =
      METIS_PartGraphKway(&n_vertices, &n_constraints, graph.starts.data(), graph.neighbours.data(),
                          weights.empty() ? nullptr : own_weights.data(), nullptr, nullptr, &n_wanted,
                          nullptr, nullptr, nullptr, &cut, parts.data());
  if (status != METIS_OK)
    throw Error(concatenate("METIS cannot partition a graph of ", n, " vertices: status ", status));
  return std::vector<int>(parts.begin(), parts.end());
}
} // namespace fela
#else
std::optional<std::vector<int>> fela::partition_graph(std::span<const Offset>, std::span<const Index>, int,
                                                      std::span<const Index>)
{
  return std::nullopt;
}
#endif
