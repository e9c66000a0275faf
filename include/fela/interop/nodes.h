#pragma once

#include <fela/base/types.h>

#include <span>
#include <vector>

namespace fela
{
/// Which of a rank's unknowns are the components of one node, and where the nodes lie. Multigrid needs this
/// for systems such as elasticity. By default nothing is known.
class Nodes
{
public:
  Nodes() = default;

  /// `places` has for each node in turn the places of its components among the rank's unknowns; places that
  /// do not occur are skipped in counting. `node_coordinates` is empty, or has one for each component, and
  /// then gives the rigid-body modes.
  Nodes(unsigned n_components, std::span<const Index> places, std::span<const double> node_coordinates = {});

  /// 0 if nothing is known.
  unsigned block_size() const { return components; }
  std::size_t n_unknowns() const { return size; }

  /// The unknowns node by node; empty if that is how they are numbered.
  const std::vector<Index> &order() const { return unknowns; }

  /// In the same order.
  const std::vector<double> &coordinates() const { return positions; }

private:
  unsigned components = 0;
  std::size_t size = 0;
  std::vector<Index> unknowns;
  std::vector<double> positions;
};
} // namespace fela
