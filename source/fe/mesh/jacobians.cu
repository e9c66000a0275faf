#include "fe/mesh/parts.h"

#include <fela/base/parallel.h>
#include <fela/fe/quadrature.h>

namespace fela
{
namespace internal
{
namespace
{
/// Points of a reference cell, with the gradients of the geometry's shape functions at each.
struct Samples
{
  static constexpr int capacity = 2 * ReferenceCell::max_nodes;

  int size = 0;
  double weights[capacity] = {}; ///< Zero on the cell's surface.
  Coordinates gradients[capacity][ReferenceCell::max_nodes] = {};

  void add(ReferenceCell reference, int order, const Coordinates &at, double weight = 0)
  {
    for (int n = 0; n < reference.n_nodes(order); ++n)
      gradients[size][n] = reference.shape(order, n, at).gradient;
    weights[size++] = weight;
  }
};

/// Three Gauss points along each axis integrate every Jacobian of order 2 exactly.
Samples gauss_points(ReferenceCell reference, int order)
{
  const Quadrature rule = QGauss(reference, 3);
  Samples samples;
  for (std::size_t q = 0; q < rule.size(); ++q)
    samples.add(reference, order, rule.points[q], rule.weights[q]);
  return samples;
}

/// Where a cell is looked at for folds.
Samples test_points(ReferenceCell reference, int order)
{
  Samples samples = order == 2 ? gauss_points(reference, order) : Samples();
  const bool is_affine = order == 1 && reference.is_simplex();
  for (int n = 0; n < (is_affine ? 1 : reference.n_nodes(order)); ++n)
    samples.add(reference, order, reference.node(n));
  // A hexahedron whose top is turned half round is sound at every corner.
  if (order == 1 && reference.kind == CellKind::hexahedron)
    samples.add(reference, order, {0.5, 0.5, 0.5}, 1);
  return samples;
}

Buffer<ByKind<Samples>> tabulate(const Mesh::Arrays &mesh, Samples (*choose)(ReferenceCell, int))
{
  const auto make = [&](ReferenceCell reference) { return choose(reference, mesh.order); };
  return upload_one(ByKind<Samples>::make(mesh.view().dimension, make), mesh.vertices.executor());
}

class CellMap
{
public:
  FELA_HOST_DEVICE CellMap(const MeshView &mesh, std::size_t cell)
      : n_nodes(mesh.reference_cell(cell).n_nodes(mesh.order)), is_planar(mesh.dimension == 2)
  {
    const Coordinates origin = mesh.node(cell, 0);
    for (int n = 1; n < n_nodes; ++n)
    {
      const Coordinates x = mesh.node(cell, n);
      offsets[n] = {x[0] - origin[0], x[1] - origin[1], x[2] - origin[2]};
    }
  }

  /// The Jacobian's determinant, or zero if round-off leaves its sign open.
  FELA_HOST_DEVICE double determinant(const Coordinates *gradients) const
  {
    Coordinates u = {};
    Coordinates v = {};
    Coordinates w = {0, 0, is_planar ? 1. : 0.};
    for (int n = 1; n < n_nodes; ++n)
    {
      add(u, gradients[n][0], offsets[n]);
      add(v, gradients[n][1], offsets[n]);
      add(w, gradients[n][2], offsets[n]);
    }
    const double value = u[0] * (v[1] * w[2] - v[2] * w[1]) + u[1] * (v[2] * w[0] - v[0] * w[2]) +
                         u[2] * (v[0] * w[1] - v[1] * w[0]);
    return std::abs(value) > 1e-13 * length(u) * length(v) * length(w) ? value : 0;
  }

private:
  FELA_HOST_DEVICE static void add(Coordinates &sum, double factor, const Coordinates &x)
  {
    sum = {sum[0] + factor * x[0], sum[1] + factor * x[1], sum[2] + factor * x[2]};
  }

  FELA_HOST_DEVICE static double length(const Coordinates &x)
  {
    return std::abs(x[0]) + std::abs(x[1]) + std::abs(x[2]);
  }

  int n_nodes;
  bool is_planar;
  Coordinates offsets[ReferenceCell::max_nodes]; // from node 0, so that a far origin costs no digits
};

struct CellVolume
{
  MeshView mesh;
  const ByKind<Samples> *rules;

  FELA_HOST_DEVICE double operator()(std::size_t cell) const
  {
    const CellMap geometry(mesh, cell);
    const Samples &rule = (*rules)[mesh.reference_cell(cell)];
    double volume = 0;
    for (int q = 0; q < rule.size; ++q)
      volume += rule.weights[q] * geometry.determinant(rule.gradients[q]);
    return volume;
  }
};

enum class Orientation : std::uint8_t
{
  positive,
  negative,
  tangled,
  flat,
  collapsed
};

struct FindOrientation
{
  MeshView mesh;
  const ByKind<Samples> *points;
  Orientation *orientations;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    orientations[cell] = repeats_a_vertex(cell) ? Orientation::collapsed : by_signs(cell);
  }

  FELA_HOST_DEVICE bool repeats_a_vertex(std::size_t cell) const
  {
    const Index *vertices = mesh.vertices_of(cell);
    for (int v = mesh.reference_cell(cell).n_vertices() - 1; v > 0; --v)
      for (int w = 0; w < v; ++w)
        if (vertices[v] == vertices[w])
          return true;
    return false;
  }

  /// The Jacobian may vanish at a corner, as it does at a straight angle: no quadrature point lies there.
  FELA_HOST_DEVICE Orientation by_signs(std::size_t cell) const
  {
    const CellMap geometry(mesh, cell);
    const Samples &samples = (*points)[mesh.reference_cell(cell)];
    bool is_positive = false;
    bool is_negative = false;
    bool vanishes_inside = false;
    for (int q = 0; q < samples.size; ++q)
    {
      const double determinant = geometry.determinant(samples.gradients[q]);
      is_positive |= determinant > 0;
      is_negative |= determinant < 0;
      vanishes_inside |= determinant == 0 && samples.weights[q] > 0;
    }
    if (!is_positive && !is_negative)
      return Orientation::flat;
    if ((is_positive && is_negative) || vanishes_inside)
      return Orientation::tangled;
    return is_positive ? Orientation::positive : Orientation::negative;
  }
};

struct FirstWorseThan
{
  const Orientation *orientations;
  Orientation tolerated;

  FELA_HOST_DEVICE std::size_t operator()(std::size_t cell) const
  {
    return orientations[cell] > tolerated ? cell : Min<std::size_t>::identity();
  }
};

Buffer<Orientation> checked_orientations(const Mesh::Arrays &mesh, Orientation tolerated)
{
  const Executor &executor = mesh.vertices.executor();
  const auto points = tabulate(mesh, test_points);
  Buffer<Orientation> found(mesh.material_ids.size(), executor);
  parallel_for(executor, found.size(), FindOrientation{mesh.view(), points.data(), found.data()});
  const std::size_t cell =
      parallel_reduce(executor, found.size(), FirstWorseThan{found.data(), tolerated}, Min<std::size_t>{});
  if (cell >= found.size())
    return found;
  const std::map<Orientation, const char *> faults = {
      {Orientation::negative, " is turned inside out"},
      {Orientation::tangled, " is tangled: its Jacobian does not keep one sign"},
      {Orientation::flat, " is flat: its Jacobian is zero"},
      {Orientation::collapsed, " is collapsed: it has the same vertex twice"}};
  throw TangledCell(cell, describe_cell(mesh, cell) + faults.at(found.read(cell)));
}

using NodeImages = std::array<int, ReferenceCell::max_nodes>;

NodeImages swap_first_axes(ReferenceCell reference)
{
  NodeImages images = {};
  for (int n = 0; n < reference.n_nodes(2); ++n)
  {
    const Coordinates at = reference.node(n);
    images[n] = node_at(reference, {at[1], at[0], at[2]});
  }
  return images;
}

struct MirrorNegativeCells
{
  MeshView mesh;
  const Orientation *orientations;
  const ByKind<NodeImages> *images;
  Index *cell_vertices;
  double *midpoints;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    if (orientations[cell] != Orientation::negative)
      return;
    const ReferenceCell reference = mesh.reference_cell(cell);
    const int n_vertices = reference.n_vertices();
    Index *own_vertices = cell_vertices + cell * ReferenceCell{mesh.kind}.n_vertices();
    double *own_midpoints = midpoints + cell * mesh.midpoints_per_cell() * mesh.dimension;
    for (int n = 0; n < reference.n_nodes(mesh.order); ++n)
    {
      const int image = (*images)[reference][n];
      if (image > n && n < n_vertices)
        std::swap(own_vertices[n], own_vertices[image]);
      else if (image > n)
        for (int d = 0; d < mesh.dimension; ++d)
          std::swap(own_midpoints[(n - n_vertices) * mesh.dimension + d],
                    own_midpoints[(image - n_vertices) * mesh.dimension + d]);
    }
  }
};
} // namespace

void check_orientation(const Mesh::Arrays &mesh)
{
  checked_orientations(mesh, Orientation::positive);
}

void reorient_cells(Mesh::Arrays &mesh)
{
  const Executor &executor = mesh.vertices.executor();
  const Buffer<Orientation> orientations = checked_orientations(mesh, Orientation::negative);
  const auto images = upload_one(ByKind<NodeImages>::make(mesh.view().dimension, swap_first_axes), executor);
  parallel_for(executor, orientations.size(),
               MirrorNegativeCells{mesh.view(), orientations.data(), images.data(), mesh.cell_vertices.data(),
                                   mesh.midpoints.data()});
}
} // namespace internal

double Mesh::volume() const
{
  const auto rules = internal::tabulate(arrays(), internal::gauss_points);
  return communicator().sum(
      parallel_reduce(executor(), n_cells(), internal::CellVolume{view(), rules.data()}, Sum<double>{}));
}
} // namespace fela
