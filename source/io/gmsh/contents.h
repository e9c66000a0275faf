#pragma once

#include "io/gmsh/element_types.h"

#include <fela/base/exceptions.h>

#include <filesystem>
#include <map>
#include <set>

namespace fela::Gmsh
{
/// The tags of the physical groups that an element is in.
using Groups = std::set<int>;

/// What a file says, with the nodes' tags turned into places and the elements' nodes in ReferenceCell's
/// order.
struct Contents
{
  struct Element
  {
    const ElementType *type;
    const Groups *groups;
    std::uint64_t place; ///< Its line, or in a binary file its first byte.
  };

  struct Elements
  {
    std::vector<Element> list;
    std::vector<Index> nodes;
    std::map<std::string, int> group_names;
  };

  std::string file;
  bool is_binary = false;
  std::vector<Coordinates> points;
  std::array<Elements, 4> by_dimension;
  std::set<Groups> distinct_groups; ///< What the elements point to.

  /// A message that names the file, and the place unless that is 0.
  std::string message(std::uint64_t place, const std::string &cause) const
  {
    return place == 0 ? concatenate(file, ": ", cause)
                      : concatenate(file, is_binary ? ": byte " : ":", place, ": ", cause);
  }
};

Contents parse(const std::filesystem::path &path);
} // namespace fela::Gmsh
