#include "io/gmsh/entities.h"

#include <array>

namespace fela::Gmsh
{
namespace
{
std::uint64_t take_length(Scanner &in)
{
  return in.count("the length of a list", Scanner::min_number_bytes);
}

void skip_list(Scanner &in, const char *what)
{
  for (std::uint64_t n = take_length(in); n > 0; --n)
    in.integer(what);
}
} // namespace

void Entities::read(Scanner &in, bool are_partitioned)
{
  if (are_partitioned)
    read_ghosts(in);
  in.begin_record();
  std::array<std::uint64_t, 4> counts = {};
  for (std::uint64_t &count : counts)
    count = in.count("the number of entities");
  in.end_record();
  for (int dimension = 0; dimension <= 3; ++dimension)
    for (std::uint64_t k = 0; k < counts[dimension]; ++k)
      read_entity(in, dimension, are_partitioned);
}

void Entities::read_ghosts(Scanner &in)
{
  in.begin_record();
  in.size("the number of partitions");
  in.end_record();
  in.begin_record();
  const std::uint64_t n_ghosts = in.count("the number of ghost entities");
  in.end_record();
  for (std::uint64_t k = 0; k < n_ghosts; ++k)
  {
    in.begin_record();
    ghost_tags.insert(in.integer("the ghost entity's tag"));
    in.integer("the ghost entity's partition");
    in.end_record();
  }
}

void Entities::read_entity(Scanner &in, int dimension, bool is_partitioned)
{
  in.begin_record();
  const auto [entry, is_new] = groups.try_emplace({dimension, in.integer("the entity's tag")});
  if (is_new)
    in.note_new_tag();
  top_dimension = std::max(top_dimension, dimension);

  const int parent_dimension = is_partitioned ? in.dimension() : dimension;
  if (is_partitioned)
  {
    in.integer("the parent's tag");
    skip_list(in, "a partition");
  }
  in.skip_reals(dimension == 0 ? 3 : 6, "the entity's bounding box");
  // A cut between partitions repeats the groups of what it cuts. A sign only tells the orientation.
  for (std::uint64_t n = take_length(in); n > 0; --n)
    if (const int tag = in.integer("a physical tag"); parent_dimension == dimension)
      join(entry->second, std::abs(tag));
  if (dimension > 0)
    skip_list(in, "a bounding entity");
  in.end_record();
}
} // namespace fela::Gmsh
