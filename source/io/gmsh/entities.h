#pragma once

#include "io/gmsh/groups.h"
#include "io/gmsh/scanner.h"

#include <map>
#include <set>

namespace fela::Gmsh
{
/// The points, curves, surfaces and volumes of a version 4 file. Each element has the groups of its entity.
class Entities
{
public:
  /// Reads the body of $Entities or of $PartitionedEntities.
  void read(Scanner &in, bool are_partitioned);

  /// Stays valid, and is filled in if the entity is described only later.
  const Groups &groups_of(int dimension, int tag) { return groups[{dimension, tag}]; }

  /// Whether it holds copies of another partition's elements.
  bool is_ghost(int dimension, int tag) const
  {
    return dimension == top_dimension && ghost_tags.contains(tag);
  }

private:
  void read_ghosts(Scanner &in);
  void read_entity(Scanner &in, int dimension, bool is_partitioned);

  std::map<std::pair<int, int>, Groups> groups; // by dimension and tag
  std::set<int> ghost_tags;
  int top_dimension = 0;
};
} // namespace fela::Gmsh
