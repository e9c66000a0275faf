#pragma once

#include <fela/fe/boundary_ids.h>
#include <fela/fe/finite_element.h>

#include <optional>
#include <vector>

/// @file
/// Quadrature points on many cells or faces, with the shape functions there. Tables have one variant for each
/// kind of cell in the mesh, and on faces one for each face of each kind.

namespace fela::internal
{
/// At each point the parts of all shape functions: their values, then their derivatives by each reference
/// coordinate. Zeros fill each part up to whole tiles.
struct ShapeTable
{
  static constexpr int tile = 8;

  const double *entries;
  int part_stride;
  int point_stride;
  int variant_stride;

  FELA_HOST_DEVICE static int n_tiles(int n_nodes) { return (n_nodes + tile - 1) / tile; }

  FELA_HOST_DEVICE const double *at(int variant, int point) const
  {
    return entries + (variant * variant_stride + point * point_stride);
  }
};

/// A cell in which a kernel met each kind of fault, or -1.
struct IntegrationFaults
{
  Index tangled;
  Index foreign_field;
};

/// What a kernel sees of an IntegrationDomain. Its items are cells or faces.
struct PointSet
{
  MeshView mesh;
  const BoundaryFace *faces; ///< None if the items are cells.
  int n_points;              ///< Of each item.
  int n_vertices;            ///< Of the mesh's reference cell.
  int test_degree;
  int highest_degree;
  const double *weights;
  const double *normals;  ///< Of the reference cell's faces, as long as these are large.
  const double *geometry; ///< By variant, node, part and point, so that neighbouring threads read neighbours.
  int geometry_stride;
  ShapeTable shapes[FiniteElement::max_degree + 1]; ///< By degree; that of degree 0 holds the constant 1.
  IntegrationFaults *faults;

  FELA_HOST_DEVICE Index cell(Index item) const { return faces == nullptr ? item : faces[item].cell; }

  /// Whether the cell is a triangle among quadrilaterals.
  FELA_HOST_DEVICE bool is_odd_triangle(Index c) const
  {
    return mesh.mixed && mesh.reference_cell(c).is_simplex();
  }

  FELA_HOST_DEVICE int variant(Index item) const
  {
    constexpr int quadrilateral_faces = 4;
    const int kind = is_odd_triangle(cell(item));
    return faces == nullptr ? kind : kind * quadrilateral_faces + faces[item].face;
  }
};

/// The cells of a mesh, or the faces on a part of its boundary, with a Gauss rule.
class IntegrationDomain
{
public:
  IntegrationDomain(const Mesh &domain_mesh, const std::optional<BoundaryIds> &boundary, int n_points_1d,
                    int test_degree, int trial_degree);

  std::size_t n_items() const { return item_count; }
  const PointSet &points() const { return set; }
  const Executor &executor() const { return mesh.executor(); }

  /// Throws InvalidInput unless a form or integrand of this dimension fits the mesh.
  void require_dimension(int dim) const;

  /// Throws TangledCell if a kernel met a Jacobian that is not positive, and InvalidInput if it met a field
  /// that it could not evaluate. Waits.
  void report_faults();

private:
  const double *keep(const std::vector<double> &table);

  Mesh mesh;
  Buffer<BoundaryFace> faces;
  std::size_t item_count;
  std::vector<Buffer<double>> tables;
  Buffer<IntegrationFaults> faults;
  PointSet set = {};
};
} // namespace fela::internal
