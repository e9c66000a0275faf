#include "lac/graph_bisection.h"

#include <algorithm>
#include <numeric>

namespace fela::internal
{
namespace
{
struct Bisection
{
  /// Sorts a group by the distance from its last vertex. What is out of reach follows, sorted likewise.
  void sort_by_distance(std::span<Index> group)
  {
    constexpr int waiting = -1;
    const int part = parts[group.back()];
    for (const Index vertex : group)
      parts[vertex] = waiting;
    std::vector<Index> reached;
    reached.reserve(group.size());
    const auto reach = [&](Index vertex) {
      if (parts[vertex] == waiting)
        parts[reached.emplace_back(vertex)] = part;
    };
    for (std::size_t next = 0, seed = group.size(); next < group.size(); ++next)
    {
      while (next == reached.size())
        reach(group[--seed]);
      for (Offset k = starts[reached[next]]; k < starts[reached[next] + 1]; ++k)
        reach(neighbours[k]);
    }
    std::ranges::copy(reached, group.begin());
  }

  /// The group's vertices all have the first of its `n_parts` parts.
  void cut(std::span<Index> group, int n_parts)
  {
    if (n_parts == 1 || group.empty())
      return;
    sort_by_distance(group); // only to find an end
    sort_by_distance(group);

    double total = 0;
    for (const Index vertex : group)
      total += weights[vertex];
    const int n_near_parts = n_parts / 2;
    std::size_t n_near = 0;
    for (double near = 0; n_near < group.size() && near < total * n_near_parts / n_parts; ++n_near)
      near += weights[group[n_near]];
    for (const Index vertex : group.subspan(n_near))
      parts[vertex] += n_near_parts;
    cut(group.first(n_near), n_near_parts);
    cut(group.subspan(n_near), n_parts - n_near_parts);
  }

  std::span<const Offset> starts;
  std::span<const Index> neighbours;
  std::span<const Index> weights;
  std::vector<int> parts;
};
} // namespace

std::vector<int> bisect_graph(std::span<const Offset> starts, std::span<const Index> neighbours, int n_parts,
                              std::span<const Index> weights)
{
  std::vector<Index> vertices(weights.size());
  std::iota(vertices.begin(), vertices.end(), 0);
  Bisection bisection{starts, neighbours, weights, std::vector<int>(vertices.size())};
  bisection.cut(vertices, n_parts);
  return std::move(bisection.parts);
}
} // namespace fela::internal
