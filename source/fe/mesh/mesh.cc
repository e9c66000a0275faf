#include "fe/mesh/parts.h"

#include <algorithm>
#include <cmath>

namespace fela
{
namespace
{
/// Checks a MeshData and turns it into a mesh's arrays.
class Importer
{
public:
  explicit Importer(const MeshData &given) : data(given)
  {
    find_kind();
    count_cells();
    check_points();
    number_vertices();
  }

  Mesh::Arrays arrays(const Executor &executor) const
  {
    Mesh::Arrays mesh;
    mesh.kind = widest.kind;
    mesh.mixed = is_mixed;
    mesh.order = data.order;
    mesh.vertices = internal::upload(vertices(), executor);
    mesh.cell_vertices = internal::upload(cell_vertices(), executor);
    mesh.midpoints = internal::upload(midpoints(), executor);
    mesh.material_ids = data.material_ids.empty() ? Buffer<int>::zeros(n_cells, executor)
                                                  : internal::upload(data.material_ids, executor);
    mesh.material_names = data.material_names;
    mesh.boundary_names = data.boundary_names;
    internal::reorient_cells(mesh);
    mesh.boundary_faces = internal::find_boundary(mesh, faces());
    return mesh;
  }

private:
  void find_kind()
  {
    require(!data.kinds.empty() && !data.cells.empty(), "a mesh needs cells and their kind");
    require(data.order == 1 || data.order == 2, "the order of the geometry is ", data.order, ", not 1 or 2");
    const auto [lowest, highest] = std::ranges::minmax(data.kinds);
    require(lowest != CellKind::line && highest <= CellKind::hexahedron,
            "the cells of a mesh must be triangles, quadrilaterals, tetrahedra or hexahedra");
    widest = {highest};
    dimension = widest.dimension();
    is_mixed = lowest != highest;
    require(!is_mixed || dimension == 2, "a mesh cannot hold both a ", ReferenceCell{lowest}.name(),
            " and a ", widest.name(), ": only triangles and quadrilaterals mix");
  }

  void count_cells()
  {
    const bool has_one_kind = data.kinds.size() == 1;
    n_cells = has_one_kind ? (data.cells.size() - 1) / widest.n_nodes(data.order) + 1 : data.kinds.size();
    std::size_t n_nodes = 0;
    for (const CellKind kind : data.kinds)
      n_nodes += ReferenceCell{kind}.n_nodes(data.order) * (has_one_kind ? n_cells : 1);
    require(n_nodes == data.cells.size(), n_cells, " cells of order ", data.order, " need ", n_nodes,
            " nodes, but there are ", data.cells.size());
    require(data.material_ids.empty() || data.material_ids.size() == n_cells, "there are ",
            data.material_ids.size(), " material ids for ", n_cells, " cells");
  }

  void check_points()
  {
    require(data.points.size() % dimension == 0, data.points.size(),
            " coordinates do not make points of dimension ", dimension);
    n_points = data.points.size() / dimension;
    internal::check_mesh_size(n_cells, n_points);
    for (std::size_t k = 0; k < data.points.size(); ++k)
      require(std::isfinite(data.points[k]), "point ", k / dimension, " is not finite");
  }

  void check_point(const char *user, std::size_t place, Index point) const
  {
    require(static_cast<std::size_t>(point) < n_points, user, place, " has the point ", point,
            ", but there are ", n_points, " points, counted from 0");
  }

  /// Calls `visit(cell, vertices, further_nodes)`.
  template <typename Visit>
  void for_each_cell(const Visit &visit) const
  {
    std::span<const Index> rest = data.cells;
    for (std::size_t cell = 0; cell < n_cells; ++cell)
    {
      const ReferenceCell reference = {is_mixed ? data.kinds[cell] : widest.kind};
      const std::span<const Index> nodes = rest.first(reference.n_nodes(data.order));
      visit(cell, nodes.first(reference.n_vertices()), nodes.subspan(reference.n_vertices()));
      rest = rest.subspan(nodes.size());
    }
  }

  void number_vertices()
  {
    vertex_of_point.assign(n_points, -1);
    for_each_cell([&](std::size_t cell, auto corners, auto further_nodes) {
      for (const Index point : further_nodes)
        check_point("cell ", cell, point);
      for (const Index point : corners)
      {
        check_point("cell ", cell, point);
        vertex_of_point[point] = 0;
      }
    });
    for (Index &vertex : vertex_of_point)
      if (vertex == 0)
        vertex = n_vertices++;
  }

  void copy_point(std::size_t point, double *destination) const
  {
    std::copy_n(&data.points[point * dimension], dimension, destination);
  }

  std::vector<double> vertices() const
  {
    std::vector<double> coordinates(n_vertices * dimension);
    for (std::size_t point = 0; point < n_points; ++point)
      if (vertex_of_point[point] >= 0)
        copy_point(point, &coordinates[vertex_of_point[point] * dimension]);
    return coordinates;
  }

  std::vector<Index> cell_vertices() const
  {
    const int width = widest.n_vertices();
    std::vector<Index> numbers(n_cells * width, -1);
    for_each_cell([&](std::size_t cell, auto corners, auto) {
      std::ranges::transform(corners, &numbers[cell * width],
                             [&](Index point) { return vertex_of_point[point]; });
    });
    return numbers;
  }

  std::vector<double> midpoints() const
  {
    const std::size_t width = widest.n_nodes(data.order) - widest.n_vertices();
    std::vector<double> coordinates(n_cells * width * dimension);
    for_each_cell([&](std::size_t cell, auto, auto further_nodes) {
      // A triangle's spare places repeat a node, so that a transform sees only points of the mesh.
      for (std::size_t m = 0; m < width; ++m)
        copy_point(further_nodes[m % further_nodes.size()], &coordinates[(cell * width + m) * dimension]);
    });
    return coordinates;
  }

  std::vector<MeshData::Face> faces() const
  {
    std::vector<MeshData::Face> renumbered = data.faces;
    for (std::size_t k = 0; k < renumbered.size(); ++k)
    {
      auto &[corners, id] = renumbered[k];
      for (int i = 0; i < widest.n_face_vertices(); ++i)
      {
        check_point("face ", k, corners[i]);
        require(vertex_of_point[corners[i]] >= 0, "face ", k, " with the id ", id, " belongs to no cell");
        corners[i] = vertex_of_point[corners[i]];
      }
      std::fill(corners.begin() + widest.n_face_vertices(), corners.end(), -1);
    }
    return renumbered;
  }

  const MeshData &data;
  ReferenceCell widest = {};
  bool is_mixed = false;
  std::size_t dimension = 0;
  std::size_t n_cells = 0;
  std::size_t n_points = 0;
  std::size_t n_vertices = 0;
  std::vector<Index> vertex_of_point;
};

int id_of(const std::map<std::string, int> &names, const std::string &name, const char *what)
{
  if (const auto found = names.find(name); found != names.end())
    return found->second;
  std::string known;
  for (const auto &[other, id] : names)
    known += concatenate(known.empty() ? "'" : ", '", other, '\'');
  throw InvalidInput(concatenate("the mesh has no ", what, " named '", name, "'; it has ",
                                 known.empty() ? "no such names at all" : known));
}
} // namespace

Mesh::Mesh(const MeshData &data, const Executor &executor) : Mesh(Importer(data).arrays(executor)) {}

std::vector<CellKind> Mesh::cell_kinds() const
{
  const std::vector<Index> corners = is_mixed() ? shared->cell_vertices.to_host() : std::vector<Index>();
  MeshView on_host = view();
  on_host.cell_vertices = corners.data();
  std::vector<CellKind> kinds(n_cells());
  for (std::size_t cell = 0; cell < kinds.size(); ++cell)
    kinds[cell] = on_host.reference_cell(cell).kind;
  return kinds;
}

std::set<int> Mesh::boundary_ids() const
{
  std::set<int> ids = shared->sharing.boundary_ids;
  for (const BoundaryFace &face : boundary_faces().to_host())
    ids.insert(face.id);
  return ids;
}

int Mesh::boundary_id(const std::string &name) const
{
  return id_of(shared->boundary_names, name, "boundary");
}

int Mesh::material_id(const std::string &name) const
{
  return id_of(shared->material_names, name, "material");
}

void internal::check_mesh_size(double n_cells, double n_vertices)
{
  require(n_cells <= Mesh::max_cells, "a mesh of ", n_cells, " cells is too large: the limit is ",
          Mesh::max_cells);
  require(n_vertices <= max_rows, "a mesh of ", n_vertices, " points is too large: the limit is ", max_rows);
}

Mesh::Arrays internal::without_arrays(const Mesh &mesh)
{
  Mesh::Arrays shell;
  shell.kind = mesh.reference_cell().kind;
  shell.mixed = mesh.is_mixed();
  shell.order = mesh.order();
  shell.material_names = mesh.arrays().material_names;
  shell.boundary_names = mesh.arrays().boundary_names;
  shell.sharing = mesh.arrays().sharing;
  return shell;
}

std::string internal::describe_vertex(const Mesh::Arrays &mesh, std::size_t vertex)
{
  const int dimension = mesh.view().dimension;
  std::string text;
  for (int d = 0; d < dimension; ++d)
    text += concatenate(d == 0 ? "(" : ", ", mesh.vertices.read(vertex * dimension + d));
  return text + ')';
}

std::string internal::describe_cell(const Mesh::Arrays &mesh, std::size_t cell)
{
  const Index corner = mesh.cell_vertices.read(cell * ReferenceCell{mesh.kind}.n_vertices());
  return concatenate("cell ", cell, " at ", describe_vertex(mesh, corner));
}
} // namespace fela
