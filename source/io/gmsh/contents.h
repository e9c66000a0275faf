#pragma once

#include "io/gmsh/element_types.h"
#include "io/gmsh/entities.h"

#include <fela/base/exceptions.h>
#include <fela/fe/mesh.h>

#include <filesystem>
#include <map>
#include <set>

namespace fela::Gmsh
{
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

    void check_room_for(std::uint64_t n) const
    {
      require(n <= Mesh::max_cells - list.size(), "there are more than the limit of ", Mesh::max_cells,
              " elements of one dimension");
    }

    void drop_last()
    {
      nodes.resize(nodes.size() - list.back().type->places.size());
      list.pop_back();
    }
  };

  std::string file;
  bool is_binary = false;
  std::vector<Coordinates> points;
  std::array<Elements, 4> by_dimension;

  // What the elements point to, in versions 4 and 2.
  Entities entities;
  std::set<Groups> distinct_groups;

  /// A message that names the file, and the place unless that is 0.
  std::string message(std::uint64_t place, const std::string &cause) const
  {
    return place == 0 ? concatenate(file, ": ", cause)
                      : concatenate(file, is_binary ? ": byte " : ":", place, ": ", cause);
  }
};

Contents parse(const std::filesystem::path &path);
} // namespace fela::Gmsh
