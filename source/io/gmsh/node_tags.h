#pragma once

#include <fela/base/exceptions.h>
#include <fela/base/types.h>

#include <map>
#include <vector>

namespace fela::Gmsh
{
/// Numbers the nodes in file order. Their tags may come in any order and have gaps of any size.
class NodeTags
{
public:
  std::size_t size() const { return n_nodes; }

  /// The caller keeps their number within max_rows.
  void add(std::uint64_t tag)
  {
    require(find(tag) < 0, "there are two nodes with the tag ", tag);
    if (tag >= small_tags.size() && tag < 8 * n_nodes + (1 << 20))
      small_tags.resize(tag + 1, -1);
    (tag < small_tags.size() ? small_tags[tag] : large_tags[tag]) = static_cast<Index>(n_nodes++);
  }

  Index place_of(std::uint64_t tag) const
  {
    const Index place = find(tag);
    require(place >= 0, "there is no node with the tag ", tag);
    return place;
  }

private:
  Index find(std::uint64_t tag) const
  {
    if (tag < small_tags.size() && small_tags[tag] >= 0)
      return small_tags[tag];
    const auto found = large_tags.find(tag);
    return found == large_tags.end() ? -1 : found->second;
  }

  std::size_t n_nodes = 0;
  std::vector<Index> small_tags; // grows with the nodes read, never with what a tag claims
  std::map<std::uint64_t, Index> large_tags;
};
} // namespace fela::Gmsh
