#pragma once

#include <fela/base/exceptions.h>

#include <algorithm>
#include <vector>

namespace fela::Gmsh
{
/// The tags of the physical groups that an element is in, rising.
using Groups = std::vector<int>;

inline void join(Groups &groups, int tag)
{
  // A face is listed once for each of its groups, so without a limit a short file could fill the memory.
  constexpr std::size_t max_groups = 1024;
  const auto place = std::ranges::lower_bound(groups, tag);
  if (place != groups.end() && *place == tag)
    return;
  require(groups.size() < max_groups, "an element cannot be in more than ", max_groups, " physical groups");
  groups.insert(place, tag);
}
} // namespace fela::Gmsh
