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
using internal::same_keyword;

/// Far more than a mesh has. Elements can be repeated, as in a gzip bomb, but nodes cannot.
constexpr std::uint64_t max_elements_per_node = 1024;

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
      } while (!is_known && !same_keyword(word, end));
      require(same_keyword(word, end), "found ", quote(word), " where ", end,
              " should be: the section holds more than it announces");
    }
    require(version != 0, "this is not a Gmsh mesh: it has no $MeshFormat");
  }

private:
  bool read_section(const std::string &section)
  {
    const auto is = [&](std::string_view name) { return same_keyword(section, name); };
    require(version != 0 || !is("$NOD"),
            "version 1 of the format is not supported: save the mesh as 4.1 or 2.2");
    require(version != 0 || !(is("$Nodes") || is("$Entities") || is("$Elements")),
            "$MeshFormat must come before ", quote(section));
    if (is("$MeshFormat"))
      read_format();
    else if (is("$PhysicalNames"))
      read_names();
    else if (version == 4 && (is("$Entities") || is("$PartitionedEntities")))
      contents.entities.read(in, is("$PartitionedEntities"));
    else if (version == 2 && (is("$Nodes") || is("$ParametricNodes")))
      read_node_list(is("$ParametricNodes"));
    else if (is("$Nodes"))
      read_blocks(&Parser::take_node_count, &Parser::read_node_block);
    else if (is("$Elements"))
      version == 2 ? read_element_list()
                   : read_blocks(&Parser::take_element_count, &Parser::read_element_block);
    else
      return false;
    return true;
  }

  /// Results that were appended to a mesh bring a $MeshFormat of their own.
  void read_format()
  {
    const bool is_first = version == 0;
    in.begin_line();
    const double number = in.real("the version");
    require((number >= 2 && number <= 2.2) || number == 4.1, "version ", number,
            " of the format is not supported: save the mesh as 4.1 or 2.2");
    version = static_cast<int>(number);
    const std::uint64_t file_type = in.size("the file type");
    const std::uint64_t data_size = in.size("the data size");
    in.end_record();
    require(file_type <= 1, "the file type is ", file_type, ", not 0 for ASCII or 1 for binary");
    require(is_first || contents.is_binary == (file_type == 1), "the file is partly ASCII and partly binary");
    if (file_type == 0)
      return;
    require(data_size == 8 || (data_size == 4 && version == 4), "the data size ", data_size,
            " is not supported");
    contents.is_binary = true;
    in.switch_to_binary(version == 2 ? sizeof(int) : data_size);
    in.begin_record();
    require(in.integer("the number 1") == 1, "the binary data are damaged or have another byte order");
  }

  std::uint64_t take_name_count() { return in.count("the number of names"); }

  std::uint64_t take_node_count()
  {
    const std::uint64_t n = in.count("the number of nodes");
    require(n <= max_rows - node_tags.size(), "there are more than the limit of ", max_rows, " nodes");
    return n;
  }

  std::uint64_t take_element_count()
  {
    const std::uint64_t n = in.count("the number of elements");
    require(n <= max_elements_per_node * node_tags.size() - n_elements, n,
            " elements are announced, but only ", node_tags.size(), " nodes come before them");
    n_elements += n;
    return n;
  }

  using TakeCount = std::uint64_t (Parser::*)();

  std::uint64_t read_count_line(TakeCount take_count)
  {
    in.begin_line();
    const std::uint64_t n = (this->*take_count)();
    in.end_record();
    return n;
  }

  void read_names()
  {
    for (std::uint64_t n = read_count_line(&Parser::take_name_count); n > 0; --n)
    {
      internal::Line &line = in.begin_line();
      auto &names = contents.by_dimension[in.dimension()].group_names;
      const int tag = in.integer("the physical tag");
      const std::string_view name = line.quoted("the name");
      line.finish();
      require(name.empty() || names.emplace(name, tag).first->second == tag, "two groups are named ",
              quote(name));
    }
  }

  /// The first record of a block of nodes or elements.
  struct Block
  {
    int dimension;
    int entity;
    int form; ///< Whether the nodes have parametric coordinates, or the type of the elements.
    std::uint64_t size;
  };

  void read_blocks(TakeCount take_count, void (Parser::*read_block)(const Block &))
  {
    in.begin_record();
    const std::uint64_t n_blocks = in.count("the number of blocks");
    const std::uint64_t announced = (this->*take_count)();
    in.size("the lowest tag");
    in.size("the highest tag");
    in.end_record();
    std::uint64_t left = announced;
    for (std::uint64_t k = 0; k < n_blocks; ++k)
    {
      in.begin_record();
      const Block block = {in.dimension(), in.integer("the entity's tag"), in.integer("the block's type"),
                           in.size("the block's size")};
      in.end_record();
      require(block.size <= left, "a block of ", block.size, " begins where ", left, " of the ", announced,
              " announced are left");
      (this->*read_block)(block);
      left -= block.size;
    }
    require(left == 0, "the section announces ", announced, ", but its blocks hold ", announced - left);
  }

  void take_node_tag()
  {
    node_tags.add(in.size("the node's tag"));
    in.note_new_tag();
  }

  void take_point()
  {
    contents.points.push_back(
        {in.real("the x coordinate"), in.real("the y coordinate"), in.real("the z coordinate")});
  }

  void read_node_list(bool is_parametric)
  {
    for (std::uint64_t n = read_count_line(&Parser::take_node_count); n > 0; --n)
    {
      in.begin_record();
      take_node_tag();
      take_point();
      if (is_parametric)
      {
        const int dimension = in.dimension();
        in.integer("the entity's tag");
        in.skip_reals(dimension == 3 ? 0 : dimension, "a parametric coordinate");
      }
      in.end_record();
    }
  }

  void read_node_block(const Block &block)
  {
    for (std::uint64_t k = 0; k < block.size; ++k)
    {
      in.begin_record();
      take_node_tag();
      in.end_record();
    }
    for (std::uint64_t k = 0; k < block.size; ++k)
    {
      in.begin_record();
      take_point();
      in.skip_reals(block.form != 0 ? block.dimension : 0, "a parametric coordinate");
      in.end_record();
    }
  }

  void take_element(const ElementType &type, const Groups *groups)
  {
    std::array<Index, ReferenceCell::max_nodes> listed;
    for (std::size_t k = 0; k < type.places.size(); ++k)
      listed[k] = node_tags.place_of(in.size("a node of the element"));
    in.end_record();
    Contents::Elements &elements = contents.by_dimension[type.dimension()];
    elements.check_room_for(1);
    elements.list.push_back({&type, groups, in.place()});
    for (const int place : type.places)
      elements.nodes.push_back(listed[place]);
  }

  void read_element_block(const Block &block)
  {
    const ElementType &type = element_type(block.form);
    Contents::Elements &elements = contents.by_dimension[type.dimension()];
    elements.check_room_for(block.size);
    const Groups &groups = contents.entities.groups_of(block.dimension, block.entity);
    const bool is_ghost = contents.entities.is_ghost(block.dimension, block.entity);
    for (std::uint64_t k = 0; k < block.size; ++k)
    {
      in.begin_record();
      in.size("the element's tag");
      take_element(type, &groups);
      if (is_ghost)
        elements.drop_last();
    }
  }

  const Groups *with_group(Groups groups, int tag)
  {
    if (tag != 0)
      join(groups, tag);
    return &*contents.distinct_groups.insert(std::move(groups)).first;
  }

  /// An element in several groups is written once for each, one after the other.
  void take_tagged_element(const ElementType &type, std::uint64_t n_tags)
  {
    const int tag = n_tags > 0 ? in.integer("the physical tag") : 0;
    for (; n_tags > 1; --n_tags)
      in.integer("a tag of the element");
    const Groups *&alone = single_groups[tag];
    if (alone == nullptr)
      alone = with_group({}, tag);
    take_element(type, alone);

    Contents::Elements &elements = contents.by_dimension[type.dimension()];
    auto &[list, nodes, names] = elements;
    const std::ptrdiff_t width = std::ssize(type.places);
    if (list.size() > 1 && list.end()[-2].type == &type &&
        std::is_permutation(nodes.end() - width, nodes.end(), nodes.end() - 2 * width))
    {
      elements.drop_last();
      list.back().groups = with_group(*list.back().groups, tag);
    }
  }

  void read_element_list()
  {
    for (std::uint64_t left = read_count_line(&Parser::take_element_count); left > 0;)
    {
      // A binary file gives the type and the number of tags once for a run of elements.
      in.begin_record();
      if (!in.is_binary())
        in.size("the element's tag");
      const ElementType &type = element_type(in.integer("the element's type"));
      const std::uint64_t n = in.is_binary() ? in.size("the length of a run") : 1;
      const std::uint64_t n_tags = in.count("the number of tags", Scanner::min_number_bytes);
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
  std::uint64_t n_elements = 0; // announced so far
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
