#include "io/gmsh/contents.h"

#include <fela/io/gmsh.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace fela::Gmsh
{
namespace
{
using Element = Contents::Element;

int find_dimension(const Contents &contents)
{
  for (const int dimension : {3, 2})
    if (!contents.by_dimension[dimension].list.empty())
      return dimension;
  throw InvalidInput(
      contents.message(0, "there are no elements of dimension 2 or 3. Once there is a physical group, "
                          "Gmsh saves only elements in groups"));
}

template <typename Visit>
void for_each_element(const Contents::Elements &elements, const Visit &visit)
{
  std::span<const Index> rest = elements.nodes;
  for (const Element &element : elements.list)
  {
    visit(element, rest.first(element.type->places.size()));
    rest = rest.subspan(element.type->places.size());
  }
}

void check_planar(const Contents &contents)
{
  const Contents::Elements &cells = contents.by_dimension[2];
  const Coordinates &first = contents.points[cells.nodes[0]];
  double scale = std::abs(first[2]);
  for (const Index node : cells.nodes)
    for (int d = 0; d < 2; ++d)
      scale = std::max(scale, std::abs(contents.points[node][d] - first[d]));
  for_each_element(cells, [&](const Element &element, std::span<const Index> nodes) {
    for (const Index node : nodes)
      if (std::abs(contents.points[node][2] - first[2]) > 1e-9 * scale)
        throw InvalidInput(contents.message(element.place,
                                            "this element leaves the plane of constant z, but the "
                                            "mesh has no volume elements. Is a Physical Volume missing?"));
  });
}

/// Where the map of an 8- or 20-node element puts a node that it lacks: the centre of a face or of the whole.
Coordinates serendipity_point(const Contents &contents, ReferenceCell reference, std::span<const Index> nodes,
                              int missing)
{
  const Coordinates centre = reference.node(missing);
  const bool is_volume_centre = missing == ReferenceCell::max_nodes - 1;
  Coordinates point = {};
  for (int n = 0; n < std::ssize(nodes); ++n)
  {
    const Coordinates at = reference.node(n);
    const auto agrees = [&](int d) { return centre[d] == 0.5 || centre[d] == at[d]; };
    const double weight = n < reference.n_vertices() ? -0.25 : is_volume_centre ? 0.25 : 0.5;
    if (agrees(0) && agrees(1) && agrees(2))
      for (int d = 0; d < 3; ++d)
        point[d] += weight * contents.points[nodes[n]][d];
  }
  return point;
}

void add_cells(Contents &contents, int dimension, MeshData &data)
{
  const Contents::Elements &cells = contents.by_dimension[dimension];
  const ElementType &first = *cells.list[0].type;
  data.order = first.order;
  data.cells.reserve(cells.nodes.size());
  for_each_element(cells, [&](const Element &element, std::span<const Index> nodes) {
    const ElementType &type = *element.type;
    if (type.order != first.order || (dimension == 3 && type.kind != first.kind))
      throw InvalidInput(contents.message(
          element.place, concatenate("this ", type.name(), " cannot share a mesh with a ", first.name())));
    const ReferenceCell reference = {type.kind};
    data.kinds.push_back(type.kind);
    data.cells.insert(data.cells.end(), nodes.begin(), nodes.end());
    for (int n = static_cast<int>(nodes.size()); n < reference.n_nodes(type.order); ++n)
    {
      data.cells.push_back(static_cast<Index>(contents.points.size()));
      contents.points.push_back(serendipity_point(contents, reference, nodes, n));
    }
  });
}

/// A cell has one material, so one in several groups takes the smallest. The others lose their names, which
/// would stand for only a part of them.
void add_materials(const Contents::Elements &cells, MeshData &data)
{
  std::map<const Groups *, std::size_t> uses;
  for (const Element &cell : cells.list)
    ++uses[cell.groups];
  std::map<int, std::size_t> sizes;
  for (const auto &[groups, n_cells] : uses)
    for (const int tag : *groups)
      sizes[tag] += n_cells;

  std::set<int> partial;
  std::map<const Groups *, int> ids;
  for (const auto &[groups, n_cells] : uses)
  {
    const int id = groups->empty() ? 0 : std::ranges::min(*groups, {}, [&](int tag) { return sizes[tag]; });
    ids[groups] = id;
    for (const int tag : *groups)
      if (tag != id)
        partial.insert(tag);
  }
  data.material_names = cells.group_names;
  std::erase_if(data.material_names, [&](const auto &name) { return partial.contains(name.second); });
  data.material_ids.reserve(cells.list.size());
  for (const Element &cell : cells.list)
    data.material_ids.push_back(ids[cell.groups]);
}

void add_faces(const Contents &contents, int dimension, MeshData &data)
{
  const Contents::Elements &faces = contents.by_dimension[dimension - 1];
  const ElementType &cell_type = *contents.by_dimension[dimension].list[0].type;
  data.boundary_names = faces.group_names;
  for_each_element(faces, [&](const Element &element, std::span<const Index> nodes) {
    const ReferenceCell reference = {element.type->kind};
    if (!element.groups->empty() && reference != ReferenceCell{cell_type.kind}.face_cell())
      throw InvalidInput(
          contents.message(element.place, concatenate("this ", element.type->name(),
                                                      " cannot be a face of a ", cell_type.name())));
    MeshData::Face face = {{-1, -1, -1, -1}, 0};
    std::copy_n(nodes.begin(), std::min<std::size_t>(reference.n_vertices(), face.vertices.size()),
                face.vertices.begin());
    for (const int tag : *element.groups)
      data.faces.push_back({face.vertices, tag});
  });
}
} // namespace

Mesh read_mesh(const std::filesystem::path &path, const Executor &executor)
{
  Contents contents = parse(path);
  const int dimension = find_dimension(contents);
  if (dimension == 2)
    check_planar(contents);

  MeshData data;
  add_cells(contents, dimension, data);
  add_materials(contents.by_dimension[dimension], data);
  add_faces(contents, dimension, data);
  data.points.reserve(contents.points.size() * dimension);
  for (const Coordinates &point : std::exchange(contents.points, {}))
    data.points.insert(data.points.end(), point.begin(), point.begin() + dimension);
  contents.by_dimension[dimension].nodes = std::vector<Index>();

  try
  {
    return Mesh(data, executor);
  }
  catch (const TangledCell &error)
  {
    throw TangledCell(
        error.cell, contents.message(contents.by_dimension[dimension].list[error.cell].place, error.what()));
  }
  catch (const InvalidInput &error)
  {
    throw InvalidInput(contents.message(0, error.what()));
  }
}
} // namespace fela::Gmsh
