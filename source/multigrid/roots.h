#pragma once

#include "multigrid/strength.h"

namespace fela::multigrid
{
inline constexpr Index no_root = -1;

/// For each local node the global index of its aggregate's root, or no_root. Which nodes become roots does
/// not depend on the ranks. `Root` is Offset, or on one process Index.
template <typename Root>
Buffer<Root> find_roots(const CsrPattern &pattern, const Partitioner &nodes, const Couplings &couplings);
} // namespace fela::multigrid
