#pragma once

#include <fela/base/buffer.h>
#include <fela/base/communicator.h>
#include <fela/fe/reference_cell.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace fela
{
/// One face of one cell in one group. A face in several groups appears once for each.
struct BoundaryFace
{
  Index cell;
  int face;
  int id;

  friend bool operator==(const BoundaryFace &, const BoundaryFace &) = default;
};

/// A mesh as plain arrays on the host, from which a Mesh is made.
struct MeshData
{
  /// A face given by its vertices in any order, followed by -1 if it has fewer than four.
  struct Face
  {
    std::array<Index, 4> vertices;
    int id;
  };

  std::vector<CellKind> kinds;   ///< One for all cells, or one for each.
  std::vector<double> points;    ///< Two or three coordinates each, as the cells' dimension is.
  std::vector<Index> cells;      ///< Each cell's nodes in ReferenceCell's order, as places among the points.
  int order = 1;                 ///< Of the geometry: 1 or 2.
  std::vector<int> material_ids; ///< One for each cell, or none for zeros.
  std::vector<Face> faces;       ///< Faces on the boundary that are not listed here get the id 0.
  std::map<std::string, int> material_names;
  std::map<std::string, int> boundary_names;
};

/// What a kernel sees of a Mesh. The pointers lead into the executor's memory.
struct MeshView
{
  int dimension;
  int order;
  CellKind kind; ///< Of every cell; quadrilateral if triangles are mixed in.
  bool mixed;
  const double *vertices; ///< `dimension` coordinates each.
  /// As many for each cell as `kind` has. A triangle among quadrilaterals ends in -1.
  const Index *cell_vertices;
  const double *midpoints; ///< At order 2, each cell's own copy of its further nodes, as many as `kind` has.
  const int *material_ids;

  /// A cell's part of `cell_vertices`.
  FELA_HOST_DEVICE const Index *vertices_of(std::size_t cell) const
  {
    return cell_vertices + cell * ReferenceCell{kind}.n_vertices();
  }

  /// A cell's own kind, also in a mixed mesh.
  FELA_HOST_DEVICE ReferenceCell reference_cell(std::size_t cell) const
  {
    return {mixed && vertices_of(cell)[3] < 0 ? CellKind::triangle : kind};
  }

  /// The nodes besides the vertices: none at order 1.
  FELA_HOST_DEVICE int midpoints_per_cell() const
  {
    return ReferenceCell{kind}.n_nodes(order) - ReferenceCell{kind}.n_vertices();
  }

  /// The position of a cell's node, numbered as in its ReferenceCell.
  FELA_HOST_DEVICE Coordinates node(std::size_t cell, int n) const
  {
    const int midpoint = n - reference_cell(cell).n_vertices();
    const double *x = midpoint < 0 ? vertices + static_cast<std::size_t>(vertices_of(cell)[n]) * dimension
                                   : midpoints + (cell * midpoints_per_cell() + midpoint) * dimension;
    return internal::load_point(x, dimension);
  }

  /// The image of a point of the reference cell.
  FELA_HOST_DEVICE Coordinates position(std::size_t cell, const Coordinates &at) const
  {
    const ReferenceCell reference = reference_cell(cell);
    Coordinates sum = {};
    for (int n = 0; n < reference.n_nodes(order); ++n)
    {
      const double weight = reference.shape(order, n, at).value;
      const Coordinates x = node(cell, n);
      for (int d = 0; d < 3; ++d)
        sum[d] += weight * x[d];
    }
    return sum;
  }
};

/// For each neighbouring rank, the vertices or nodes that it has too. Both ranks list them in the same order.
using CommonNumbers = std::map<int, std::vector<Index>>;

/// Triangles, quadrilaterals, both, tetrahedra or hexahedra, in an executor's memory. Every vertex belongs to
/// a cell, and every cell has a positive Jacobian. A mesh never changes, so copies share their arrays and are
/// cheap.
///
/// After GridTools::distribute(), each rank's Mesh holds its own cells, perhaps none, under local numbers.
class Mesh
{
public:
  static constexpr std::size_t max_cells = std::size_t{1} << 28;

  /// How a part fits into a distributed mesh. One process needs none of it.
  struct Sharing
  {
    Communicator communicator;
    CommonNumbers common_vertices;
    std::size_t n_global_cells = 0;
    std::set<int> boundary_ids; ///< Of all parts.
  };

  /// The arrays behind a MeshView, for code that makes a valid mesh on the device.
  struct Arrays
  {
    CellKind kind = CellKind::line;
    bool mixed = false;
    int order = 1;
    Buffer<double> vertices;
    Buffer<Index> cell_vertices;
    Buffer<double> midpoints;
    Buffer<int> material_ids;
    Buffer<BoundaryFace> boundary_faces;
    std::map<std::string, int> material_names;
    std::map<std::string, int> boundary_names;
    std::shared_ptr<const Mesh> coarser;
    Sharing sharing;

    MeshView view() const
    {
      return {ReferenceCell{kind}.dimension(),
              order,
              kind,
              mixed,
              vertices.data(),
              cell_vertices.data(),
              midpoints.data(),
              material_ids.data()};
    }
  };

  /// Checks the data, mirrors each cell of negative orientation and finds the boundary. Cells and vertices
  /// keep their order, but points that are no cell's vertex get no number. Throws InvalidInput, or
  /// TangledCell.
  explicit Mesh(const MeshData &data, const Executor &executor = default_executor());

  /// Takes the arrays on trust.
  explicit Mesh(Arrays valid) : shared(std::make_shared<const Arrays>(std::move(valid))) {}

  int dimension() const { return reference_cell().dimension(); }      ///< 2 or 3.
  int order() const { return shared->order; }                         ///< Of the geometry: 1 or 2.
  std::size_t n_cells() const { return shared->material_ids.size(); } ///< On this rank.
  std::size_t n_vertices() const { return shared->vertices.size() / dimension(); } ///< Likewise.
  const Executor &executor() const { return shared->vertices.executor(); }

  const Communicator &communicator() const { return shared->sharing.communicator; }
  /// On all ranks together.
  std::size_t n_global_cells() const
  {
    return communicator().size() == 1 ? n_cells() : shared->sharing.n_global_cells;
  }

  /// Of every cell; the quadrilateral if is_mixed().
  ReferenceCell reference_cell() const { return {shared->kind}; }
  bool is_mixed() const { return shared->mixed; } ///< Triangles among quadrilaterals.

  /// Each cell's kind, on the host. Waits.
  std::vector<CellKind> cell_kinds() const;

  MeshView view() const { return shared->view(); }
  const Arrays &arrays() const { return *shared; }

  /// Every face on the boundary, and each inner face that is in a group, seen from its first cell. They are
  /// sorted by cell, face and id.
  const Buffer<BoundaryFace> &boundary_faces() const { return shared->boundary_faces; }

  /// The ids that faces have, on any rank. Waits.
  std::set<int> boundary_ids() const;

  /// The id of a named group. An unknown name is an error that lists the known ones.
  /// @{
  int boundary_id(const std::string &name) const;
  int material_id(const std::string &name) const;
  /// @}

  /// The mesh that this one was refined from, or null. Cell c here is child c % 2^dimension of cell c /
  /// 2^dimension there. Child i of a quadrilateral or hexahedron touches its parent's vertex i and has its
  /// parent's axes.
  const Mesh *coarser() const { return shared->coarser.get(); }

  /// The sum over the cells of all ranks, on their curved geometry. Waits.
  double volume() const;

  /// Whether both are copies of one mesh.
  friend bool operator==(const Mesh &, const Mesh &) = default;

private:
  std::shared_ptr<const Arrays> shared;
};

/// A cell whose Jacobian vanishes or changes sign.
class TangledCell : public InvalidInput
{
public:
  TangledCell(std::size_t index, const std::string &message) : InvalidInput(message), cell(index) {}
  std::size_t cell; ///< Its number.
};
} // namespace fela
