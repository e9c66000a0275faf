#pragma once

#include <fela/base/atomics.h>
#include <fela/fe/dof_handler.h>
#include <fela/fe/local_values.h>
#include <fela/fe/point_set.h>
#include <fela/fe/tensor.h>

namespace fela
{
/// The parts of a function at one point that a weak form takes and returns. It pays only for those it names.
namespace forms
{
/// The value alone.
template <int dim, int components = 1>
struct Value
{
  static constexpr int n_components = components;
  PerComponent<components> value;
};

/// The gradient alone. Row c of a vector-valued function's is the gradient of component c.
template <int dim, int components = 1>
struct Gradient
{
  static constexpr int n_components = components;
  PerComponent<components, Tensor<1, dim>> gradient;
};

/// The value and the gradient.
template <int dim, int components = 1>
struct Jet
{
  static constexpr int n_components = components;
  PerComponent<components> value;
  PerComponent<components, Tensor<1, dim>> gradient;
};
} // namespace forms

/// A finite-element function for a form to hold and evaluate. It refers to the DoFHandler's and the vector's
/// memory, so it sees new values, but not a vector that was resized, swapped or moved into.
template <int components = 1>
struct Field
{
  Field() = default;

  /// All of the element's components.
  Field(const DoFHandler &dofs, const DeviceVector<double> &vector) : Field(dofs, vector, 0)
  {
    require(dofs.n_components() == components, "a field of ", components,
            " components cannot be made from an element with ", dofs.n_components());
  }

  /// Some of the element's components.
  Field(const DoFHandler &dofs, const DeviceVector<double> &vector, int first_component)
      : space(dofs.view()), mesh_cells(dofs.get_mesh().view().cell_vertices)
  {
    require(first_component >= 0 && first_component <= dofs.n_components() - components, "an element with ",
            dofs.n_components(), " components lacks ", components, " from number ", first_component, " on");
    vector.require_layout(dofs.n_local_dofs(), dofs.executor(), "the field's vector");
    values = vector.data() + first_component;
  }

  /// These update the vector's ghosts, which must be those of the unknowns, and so are collective.
  /// @{
  Field(const DoFHandler &dofs, const DistributedVector<double> &vector)
      : Field(dofs, internal::ghosted(vector, *dofs.partitioner()))
  {}
  Field(const DoFHandler &dofs, const DistributedVector<double> &vector, int first_component)
      : Field(dofs, internal::ghosted(vector, *dofs.partitioner()), first_component)
  {}
  /// @}

  DoFView space = {}; ///< Of degree 0 if there is one value for each cell.
  const Index *mesh_cells = nullptr;
  const double *values = nullptr;
};

/// What a weak form or an integrand knows of the point at which it is called.
template <int dim>
class QuadraturePoint
{
public:
  Point<dim> position = {};
  Tensor<1, dim> normal = {};      ///< On a face, of unit length and out of the cell; else zero.
  Tensor<2, dim> inverse_jacobian; ///< Row a is the gradient of the reference coordinate a.
  double JxW;                      ///< The point's weight. Fela applies it; a form does not.
  Index cell;

  /// Point `q` of a cell or face of the set.
  FELA_HOST_DEVICE QuadraturePoint(const internal::PointSet &points, Index item, int q)
      : cell(points.cell(item)), set(points), variant(points.variant(item)), number(q)
  {
    const Tensor<2, dim> tangents = map_from_reference_cell();
    const Tensor<2, dim> cofactors = cofactor(tangents);
    const double determinant = tangents[0] * cofactors[0];
    if (!(determinant > 0)) [[unlikely]] // the mesh was checked at fewer points
      atomic_max(set.faults->tangled, cell);
    inverse_jacobian = (1 / determinant) * cofactors;
    JxW = determinant * set.weights[variant * set.n_points + q];
    if (set.faces != nullptr)
    {
      normal = to_real_space(set.normals + variant * dim);
      const double stretch = std::sqrt(norm_square(normal));
      normal = (1 / stretch) * normal;
      JxW *= stretch;
    }
  }

  FELA_HOST_DEVICE int material_id() const { return set.mesh.material_ids[cell]; } ///< Of the cell.

  /// Of the test functions.
  FELA_HOST_DEVICE int degree() const { return set.test_degree; }

  /// The field must live on the same mesh, with a degree that the quadrature can serve: at most the
  /// element's, or the number of points in each direction.
  template <int components>
  FELA_HOST_DEVICE forms::Jet<dim, components> evaluate(const Field<components> &field) const
  {
    forms::Jet<dim, components> result = {};
    if (field.mesh_cells != set.mesh.cell_vertices || field.space.degree > set.highest_degree)
    {
      atomic_max(set.faults->foreign_field, cell);
      return result;
    }
    if (field.space.degree == 0)
    {
      for (int c = 0; c < components; ++c)
        component<components>(result.value, c) =
            field.values[static_cast<std::size_t>(cell) * components + c];
      return result;
    }
    const internal::ShapeTable &table = set.shapes[field.space.degree];
    const double *shapes = table.at(variant, number);
    const Index *nodes = field.space.nodes_of(cell);
    double sums[components][dim + 1] = {};
    for (int i = 0; i < field.space.nodes_per_cell && nodes[i] >= 0; ++i)
      for (int c = 0; c < components; ++c)
        for (int part = 0; part <= dim; ++part)
          sums[c][part] +=
              field.values[nodes[i] * field.space.n_components + c] * shapes[part * table.part_stride + i];
    for (int c = 0; c < components; ++c)
    {
      component<components>(result.value, c) = sums[c][0];
      component<components>(result.gradient, c) = to_real_space(sums[c] + 1);
    }
    return result;
  }

private:
  /// Sets the position, and returns its derivatives by the reference coordinates.
  FELA_HOST_DEVICE Tensor<2, dim> map_from_reference_cell()
  {
    Tensor<2, dim> tangents = {};
    const double *shape = set.geometry + variant * set.geometry_stride + number;
    const auto add_node = [&](const double *x) {
      for (int d = 0; d < dim; ++d)
      {
        position[d] += x[d] * shape[0];
        for (int a = 0; a < dim; ++a)
          tangents[a][d] += x[d] * shape[(a + 1) * set.n_points];
      }
      shape += (dim + 1) * set.n_points;
    };

    const Index *vertices = set.mesh.cell_vertices + static_cast<std::size_t>(cell) * set.n_vertices;
    for (int v = 0, n = set.n_vertices - set.is_odd_triangle(cell); v < n; ++v)
      add_node(set.mesh.vertices + static_cast<std::size_t>(vertices[v]) * dim);
    if (set.mesh.order == 2)
    {
      const ReferenceCell reference = set.mesh.reference_cell(cell);
      for (int n = reference.n_vertices(); n < reference.n_nodes(2); ++n)
        add_node(set.mesh.node(cell, n).data());
    }
    return tangents;
  }

  FELA_HOST_DEVICE Tensor<1, dim> to_real_space(const double *reference_gradient) const
  {
    Tensor<1, dim> gradient = {};
    for (int a = 0; a < dim; ++a)
      gradient += reference_gradient[a] * inverse_jacobian[a];
    return gradient;
  }

  const internal::PointSet &set;
  int variant;
  int number;
};
} // namespace fela
