#include "fe/cell_kinds.h"
#include "fe/mesh/parts.h"

#include <fela/fe/point_set.h>
#include <fela/fe/quadrature.h>
#include <fela/fe/tensor.h>

#include <algorithm>

namespace fela::internal
{
namespace
{
/// The rule on one kind of cell, or on one of its faces.
struct Variant
{
  ReferenceCell cell;
  Quadrature rule;
  Tensor<1, 3> normal = {};
};

Tensor<1, 3> as_tensor(const Coordinates &x)
{
  return {x[0], x[1], x[2]};
}

Variant on_face(ReferenceCell cell, int face, int n_points_1d)
{
  const auto corner = [&](int i) { return as_tensor(cell.vertex(cell.face_vertex(face, i))); };
  const Tensor<1, 3> first_axis = corner(1) - corner(0);
  const Tensor<1, 3> second_axis = cell.dimension() == 3 ? corner(2) - corner(0) : Tensor<1, 3>{0, 0, 1};
  Variant variant{cell, QGauss(cell.face_cell(), n_points_1d), cross_product_3d(first_axis, second_axis)};

  const Tensor<1, 3> inside = {0.25, 0.25, 0.25};
  if (variant.normal * (corner(0) - inside) < 0)
    variant.normal = -variant.normal;
  for (Coordinates &x : variant.rule.points)
    std::ranges::copy((corner(0) + x[0] * first_axis + x[1] * second_axis).entry, x.begin());
  return variant;
}

std::vector<Variant> variants_in(const Mesh &mesh, bool of_faces, int n_points_1d)
{
  std::vector<Variant> variants;
  for (const ReferenceCell cell : kinds_in(mesh))
    if (of_faces)
      for (int face = 0; face < cell.n_faces(); ++face)
        variants.push_back(on_face(cell, face, n_points_1d));
    else
      variants.push_back({cell, QGauss(cell, n_points_1d)});
  return variants;
}

double part_of(const ValueAndGradient &shape, int part)
{
  return part == 0 ? shape.value : shape.gradient[part - 1];
}

std::vector<double> geometry_table(const std::vector<Variant> &variants, int order, int stride)
{
  std::vector<double> table;
  for (const auto &[cell, rule, normal] : variants)
  {
    const std::size_t end = table.size() + stride;
    for (int node = 0; node < cell.n_nodes(order); ++node)
      for (int part = 0; part <= cell.dimension(); ++part)
        for (const Coordinates &x : rule.points)
          table.push_back(part_of(cell.shape(order, node, x), part));
    table.resize(end);
  }
  return table;
}

std::vector<double> shape_table(const std::vector<Variant> &variants, int degree, int part_stride)
{
  std::vector<double> table;
  for (const auto &[cell, rule, normal] : variants)
  {
    const LagrangeBasis basis(cell, degree);
    for (const Coordinates &x : rule.points)
    {
      const std::vector<ValueAndGradient> shapes = basis.evaluate(x);
      for (int part = 0; part <= cell.dimension(); ++part)
        for (int i = 0; i < part_stride; ++i)
          table.push_back(i < basis.n_nodes() ? part_of(shapes[i], part) : 0);
    }
  }
  return table;
}
} // namespace

IntegrationDomain::IntegrationDomain(const Mesh &domain_mesh, const std::optional<BoundaryIds> &boundary,
                                     int n_points_1d, int test_degree, int trial_degree)
    : mesh(domain_mesh), faces(boundary ? boundary->faces_of(mesh) : Buffer<BoundaryFace>()),
      item_count(boundary ? faces.size() : mesh.n_cells()),
      faults(Buffer<IntegrationFaults>::filled_with_bytes(0xff, 1, executor()))
{
  const std::vector<Variant> variants = variants_in(mesh, boundary.has_value(), n_points_1d);
  const ReferenceCell cell = mesh.reference_cell();
  const int dim = cell.dimension();
  set.mesh = mesh.view();
  set.faces = faces.data();
  set.n_points = static_cast<int>(variants[0].rule.size());
  set.n_vertices = cell.n_vertices();
  set.test_degree = test_degree;
  set.highest_degree = std::min(std::max({test_degree, trial_degree, n_points_1d}),
                                LagrangeBasis::highest_degree(variants.back().cell));
  set.faults = faults.data();

  std::vector<double> weights, normals;
  for (const Variant &variant : variants)
  {
    weights.insert(weights.end(), variant.rule.weights.begin(), variant.rule.weights.end());
    normals.insert(normals.end(), variant.normal.entry, variant.normal.entry + dim);
  }
  set.weights = keep(weights);
  set.normals = keep(normals);
  set.geometry_stride = cell.n_nodes(mesh.order()) * (dim + 1) * set.n_points;
  set.geometry = keep(geometry_table(variants, mesh.order(), set.geometry_stride));

  set.shapes[0] = {keep(std::vector(ShapeTable::tile, 1.0)), 0, 0, 0};
  for (int degree = 1; degree <= set.highest_degree; ++degree)
  {
    const int part_stride = ShapeTable::n_tiles(LagrangeBasis(cell, degree).n_nodes()) * ShapeTable::tile;
    const int point_stride = (dim + 1) * part_stride;
    set.shapes[degree] = {keep(shape_table(variants, degree, part_stride)), part_stride, point_stride,
                          set.n_points * point_stride};
  }
}

const double *IntegrationDomain::keep(const std::vector<double> &table)
{
  return tables.emplace_back(table, executor()).data();
}

void IntegrationDomain::require_dimension(int dim) const
{
  require(dim == mesh.dimension(), "a form for ", dim, " dimensions cannot be integrated over a mesh of ",
          mesh.dimension());
}

void IntegrationDomain::report_faults()
{
  const auto [tangled, foreign_field] = faults.read();
  if (tangled < 0 && foreign_field < 0)
    return;
  executor().fill_bytes(faults.data(), 0xff, faults.bytes());
  if (tangled >= 0)
    throw TangledCell(tangled, describe_cell(mesh.arrays(), tangled) +
                                   " is tangled: its Jacobian is not positive at a quadrature point");
  throw InvalidInput(concatenate("a form holds a field of another mesh, or of a degree above ",
                                 set.highest_degree, ", which needs more quadrature points"));
}
} // namespace fela::internal
