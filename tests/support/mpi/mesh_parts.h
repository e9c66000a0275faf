#pragma once

#include "support/discretisation.h"

#include <fela/base/hash.h>
#include <fela/fe/grid_tools.h>

namespace fela::test
{
/// Gives each cell to a random rank, so that ranks meet at faces, edges and lone vertices. From 3 ranks on,
/// rank 0 gets none.
inline Mesh scattered(const Mesh &whole)
{
  const Communicator world = Communicator::world();
  const int first = world.size() > 2 ? 1 : 0;
  std::vector<int> ranks(whole.n_cells());
  for (std::size_t cell = 0; cell < ranks.size(); ++cell)
    ranks[cell] = first + static_cast<int>(hash(cell) % (world.size() - first));
  return GridTools::distribute(whole, ranks, world);
}
} // namespace fela::test
