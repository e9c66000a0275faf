#include "io/gmsh/contents.h"
#include "io/gmsh/node_tags.h"
#include "io/gmsh/scanner.h"

#include <algorithm>
#include <optional>

namespace fela::Gmsh
{
namespace
{
using internal::quote;

/// The shortest record of a node, an element or an entity, as in "1 0 0 0" or "1 1".
constexpr std::size_t min_record_bytes = 4;

/// Reads the sections of a file. Failures throw InvalidInput with the bare cause.
class Parser
{
public:
  Parser(Scanner &scanner, Contents &result) : in(scanner), contents(result) {}

  void read_sections()
  {
    while (in.find_line())
    {
      const std::string section(in.current_line().word("a section"));
      require(section.starts_with('$'), version == 0 ? "this is not a Gmsh mesh: " : "", "found ",
              quote(section), " where a section such as $MeshFormat should begin");
      require(in.current_line().empty(), quote(section),
              " must have a line of its own, which ends in LF or CR LF");
      const bool is_known = read_section(section);
      const std::string end = "$End" + section.substr(1);
      std::string_view word;
      do
      {
        require(in.find_line(), "the file ends before ", quote(end));
        word = in.current_line().word("the section's end");
      } while (!is_known && word != end);
      require(word == end, "found ", quote(word), " where ", end,
              " should be: the section holds more than it announces");
    }
    require(version != 0, "this is not a Gmsh mesh: it has no $MeshFormat");
  }

private:
  bool read_section(const std::string &section)
  {
    require(version != 0 || (section != "$Nodes" && section != "$NOD"),
            "$MeshFormat must come before the nodes");
    if (section == "$MeshFormat")
      read_format();
    else if (section == "$PhysicalNames")
      read_names();
    else if (section == "$Entities" || section == "$PartitionedEntities")
      read_entities(section == "$PartitionedEntities");
    else if (section == "$Nodes")
      version == 2 ? read_node_list() : read_blocks("the number of nodes", &Parser::read_node_block);
    else if (section == "$Elements")
      version == 2 ? read_element_list() : read_blocks("the number of elements", &Parser::read_element_block);
    else
      return false;
    return true;
  }

  void read_format()
  {
    require(version == 0, "there is a second $MeshFormat");
    in.begin_line();
    const double number = in.real("the version");
    require((number >= 2 && number <= 2.2) || number == 4.1, "version ", number,
            " of the format is not supported: save the mesh as 4.1 or 2.2");
    version = static_cast<int>(number);
    const std::uint64_t file_type = in.size("the file type");
    const std::uint64_t data_size = in.size("the data size");
    in.end_record();
    require(file_type <= 1, "the file type is ", file_type, ", not 0 for ASCII or 1 for binary");
    if (file_type == 0)
      return;
    require(data_size == 8 || (data_size == 4 && version == 4), "the data size ", data_size,
            " is not supported");
    contents.is_binary = true;
    in.switch_to_binary(version == 2 ? sizeof(int) : data_size);
    in.begin_record();
    require(in.integer("the number 1") == 1, "the binary data are damaged or have another byte order");
  }

  int take_dimension()
  {
    const int dimension = in.integer("the dimension");
    require(dimension >= 0 && dimension <= 3, "the dimension ", dimension, " is not between 0 and 3");
    return dimension;
  }

  std::uint64_t read_count_line(const char *what)
  {
    in.begin_line();
    const std::uint64_t n = in.count(what, min_record_bytes);
    in.end_record();
    return n;
  }

  void read_names()
  {
    for (std::uint64_t n = read_count_line("the number of names"); n > 0; --n)
    {
      internal::Line &line = in.begin_line();
      auto &names = contents.by_dimension[take_dimension()].group_names;
      const int tag = in.integer("the physical tag");
      const std::string_view name = line.quoted("the name");
      line.finish();
      require(name.empty() || names.emplace(name, tag).first->second == tag, "two groups are named ",
              quote(name));
    }
  }

  std::vector<int> take_list(const char *what)
  {
    std::vector<int> list;
    for (std::uint64_t n = in.count("the length of a list", 2); n > 0; --n)
      list.push_back(in.integer(what));
    return list;
  }

  const Groups *with_group(const Groups *groups, int tag)
  {
    Groups joined = *groups;
    joined.insert(tag);
    return &*contents.distinct_groups.insert(std::move(joined)).first;
  }

  void skip_ghost_entities()
  {
    in.begin_record();
    in.size("the number of partitions");
    in.begin_record();
    for (std::uint64_t n = in.count("the number of ghost entities", min_record_bytes); n > 0; --n)
    {
      in.begin_record();
      in.integer("the ghost entity's tag");
      in.integer("the ghost entity's partition");
    }
  }

  void read_entities(bool are_partitioned)
  {
    if (are_partitioned)
      skip_ghost_entities();
    in.begin_record();
    std::array<std::uint64_t, 4> counts = {};
    for (std::uint64_t &count : counts)
      count = in.count("the number of entities", min_record_bytes);
    in.end_record();
    for (int dimension = 0; dimension <= 3; ++dimension)
      for (std::uint64_t k = 0; k < counts[dimension]; ++k)
        read_entity(dimension, are_partitioned);
  }

  void read_entity(int dimension, bool is_partitioned)
  {
    in.begin_record();
    const Groups *&groups = entities[{dimension, in.integer("the entity's tag")}] = no_groups;
    const int parent_dimension = is_partitioned ? take_dimension() : dimension;
    if (is_partitioned)
    {
      in.integer("the parent's tag");
      take_list("a partition");
    }
    in.skip_reals(dimension == 0 ? 3 : 6, "the entity's bounding box");
    // A cut between partitions repeats the groups of what it cuts. A sign only tells the orientation.
    for (const int tag : take_list("a physical tag"))
      if (parent_dimension == dimension)
        groups = with_group(groups, std::abs(tag));
    if (dimension > 0)
      take_list("a bounding entity");
    in.end_record();
  }

  void read_blocks(const char *what, void (Parser::*read_block)(const Groups *, int, int, std::uint64_t))
  {
    in.begin_record();
    const std::uint64_t n_blocks = in.count("the number of blocks", min_record_bytes);
    const std::uint64_t announced = in.count(what, min_record_bytes);
    in.size("the lowest tag");
    in.size("the highest tag");
    in.end_record();
    std::uint64_t total = 0;
    for (std::uint64_t block = 0; block < n_blocks; ++block)
    {
      in.begin_record();
      const int dimension = take_dimension();
      const auto entity = entities.find({dimension, in.integer("the entity's tag")});
      const int form = in.integer("the block's type");
      const std::uint64_t n = in.count(what, min_record_bytes);
      in.end_record();
      (this->*read_block)(entity == entities.end() ? no_groups : entity->second, dimension, form, n);
      total += n;
    }
    require(total == announced, what, " is announced as ", announced, ", but the blocks hold ", total);
  }

  void take_point(int n_parameters)
  {
    contents.points.push_back(
        {in.real("the x coordinate"), in.real("the y coordinate"), in.real("the z coordinate")});
    in.skip_reals(n_parameters, "a parametric coordinate");
    in.end_record();
  }

  void read_node_list()
  {
    for (std::uint64_t n = read_count_line("the number of nodes"); n > 0; --n)
    {
      in.begin_record();
      node_tags.add(in.size("the node's tag"));
      take_point(0);
    }
  }

  void read_node_block(const Groups *, int dimension, int is_parametric, std::uint64_t n)
  {
    for (std::uint64_t k = 0; k < n; ++k)
    {
      in.begin_record();
      node_tags.add(in.size("the node's tag"));
      in.end_record();
    }
    for (std::uint64_t k = 0; k < n; ++k)
    {
      in.begin_record();
      take_point(is_parametric != 0 ? dimension : 0);
    }
  }

  void take_element(const ElementType &type, const Groups *groups)
  {
    std::array<Index, ReferenceCell::max_nodes> listed;
    for (std::size_t k = 0; k < type.places.size(); ++k)
      listed[k] = node_tags.place_of(in.size("a node of the element"));
    in.end_record();
    Contents::Elements &elements = contents.by_dimension[type.dimension()];
    elements.list.push_back({&type, groups, in.place()});
    for (const int place : type.places)
      elements.nodes.push_back(listed[place]);
  }

  void read_element_block(const Groups *groups, int, int type_number, std::uint64_t n)
  {
    const ElementType &type = element_type(type_number);
    for (; n > 0; --n)
    {
      in.begin_record();
      in.size("the element's tag");
      take_element(type, groups);
    }
  }

  /// An element in several groups is written once for each, one after the other.
  void take_tagged_element(const ElementType &type, std::uint64_t n_tags)
  {
    const int tag = n_tags > 0 ? in.integer("the physical tag") : 0;
    for (; n_tags > 1; --n_tags)
      in.integer("a tag of the element");
    const Groups *&alone = single_groups[tag];
    if (alone == nullptr)
      alone = tag == 0 ? no_groups : with_group(no_groups, tag);
    take_element(type, alone);

    auto &[list, nodes, names] = contents.by_dimension[type.dimension()];
    const std::ptrdiff_t width = std::ssize(type.places);
    if (list.size() > 1 && list.end()[-2].type == &type &&
        std::is_permutation(nodes.end() - width, nodes.end(), nodes.end() - 2 * width))
    {
      list.pop_back();
      nodes.resize(nodes.size() - width);
      if (tag != 0)
        list.back().groups = with_group(list.back().groups, tag);
    }
  }

  void read_element_list()
  {
    for (std::uint64_t left = read_count_line("the number of elements"); left > 0;)
    {
      // A binary file gives the type and the number of tags once for a run of elements.
      in.begin_record();
      if (!in.is_binary())
        in.size("the element's tag");
      const ElementType &type = element_type(in.integer("the element's type"));
      const std::uint64_t n = in.is_binary() ? in.size("the length of a run") : 1;
      const std::uint64_t n_tags = in.count("the number of tags", 2);
      require(n > 0 && n <= left, "a run of ", n, " elements begins where ", left, " are left");
      for (std::uint64_t k = 0; k < n; ++k)
      {
        if (in.is_binary())
        {
          in.begin_record();
          in.size("the element's tag");
        }
        take_tagged_element(type, n_tags);
      }
      left -= n;
    }
  }

  Scanner &in;
  Contents &contents;
  int version = 0;
  NodeTags node_tags;
  const Groups *no_groups = &*contents.distinct_groups.emplace().first;
  std::map<std::pair<int, int>, const Groups *> entities; // by dimension and tag
  std::map<int, const Groups *> single_groups;
};
} // namespace

Contents parse(const std::filesystem::path &path)
{
  Contents contents;
  contents.file = path.string();
  std::optional<Scanner> scanner;
  try
  {
    Parser(scanner.emplace(path), contents).read_sections();
  }
  catch (const InvalidInput &error)
  {
    throw InvalidInput(contents.message(scanner ? scanner->place() : 0, error.what()));
  }
  return contents;
}
} // namespace fela::Gmsh
