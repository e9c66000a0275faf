#pragma once

#include <fela/base/parallel.h>
#include <fela/fe/affine_constraints.h>
#include <fela/fe/quadrature.h>
#include <fela/fe/tensor.h>
#include <fela/lac/distributed/vector.h>
#include <fela/lac/write_entries.h>
#include <fela/matrix_free/physics.h>

#include <memory>
#include <span>

namespace fela
{
/// Quadrilaterals or hexahedra as plain arrays, on the host or the device, from any mesh library. Within a
/// cell, nodes lie at the Gauss-Lobatto points and are numbered with x running fastest.
struct MatrixFreeCells
{
  int degree = 1;
  int n_components = 1;

  /// For each cell, node and component, its unknown: a local index of the constraints.
  std::span<const Index> dof_indices = {};

  /// Of the polynomials that map the cells. Whether they are curved is found out.
  int geometry_degree = 1;
  std::span<const double> vertices = {}; ///< Two or three coordinates each.

  /// For each cell, the (geometry_degree + 1)^dim vertices of its map. If empty, each cell has its own in
  /// turn.
  std::span<const Index> cell_vertices = {};

  /// How often the cells can be merged into parents, as Mesh::coarser() says they are numbered.
  unsigned n_refinements = 0;
};

namespace matrix_free
{
struct Space;

/// MatrixFree without its template arguments, on which nothing that it stores depends.
class Discretisation
{
public:
  /// Collective. Nothing refers to the arguments afterwards, and if they are bad, the object stays as it was.
  /// The quadrature rule is one-dimensional, with degree + 1 or degree + 2 points.
  /// @{
  void reinit(const DoFHandler &dofs, const AffineConstraints &constraints, const Quadrature &quadrature);
  void reinit(const MatrixFreeCells &cells, const AffineConstraints &constraints,
              const Quadrature &quadrature);
  /// @}

  /// With degree + 1 Gauss points.
  /// @{
  void reinit(const DoFHandler &dofs, const AffineConstraints &constraints);
  void reinit(const MatrixFreeCells &cells, const AffineConstraints &constraints);
  /// @}

  void free() { stored.reset(); } ///< Until the next reinit().

  /// Of this rank.
  std::size_t n_cells() const;
  int n_q_points() const; ///< Of a cell.
  /// Who owns the unknowns, and which ghosts this rank's cells touch.
  const std::shared_ptr<const Partitioner> &get_vector_partitioner() const;
  const Executor &executor() const { return get_vector_partitioner()->executor(); }
  std::size_t memory_consumption() const; ///< In bytes on this rank.

  /// The coordinates of each point of each cell, x running fastest among a cell's points.
  DeviceVector<double> quadrature_points() const;

  /// Zeros; a plain vector gets this rank's own entries.
  /// @{
  template <typename Number>
  void initialize_dof_vector(DeviceVector<Number> &v) const
  {
    v = DeviceVector<Number>(get_vector_partitioner()->locally_owned_size(), executor());
  }

  template <typename Number>
  void initialize_dof_vector(DistributedVector<Number> &v) const
  {
    v.reinit(get_vector_partitioner());
  }
  /// @}

  const std::shared_ptr<const Space> &space() const; ///< For the library's own operators.

protected:
  explicit Discretisation(int dim) : dimension(dim) {}

  template <typename Number>
  void add_integrals(const Physics &physics, const DeviceVector<Number> &src, DeviceVector<Number> &dst,
                     bool reads_plain) const;

  /// From `src`, or if that is null, `value`.
  template <typename Number>
  void fill_constrained(const DeviceVector<Number> *src, Number value, DeviceVector<Number> &dst) const;

private:
  int dimension;
  std::shared_ptr<const Space> stored;
};

/// The kernel of MatrixFree::evaluate_coefficients().
template <int dim, typename Function>
struct AtEachPoint
{
  Function function;
  const Point<dim> *points;
  double *values;

  FELA_HOST_DEVICE void operator()(std::size_t i) const { values[i] = function(points[i]); }
};
} // namespace matrix_free

namespace CUDAWrappers
{
/// The cells, unknowns, constraints and quadrature rule of matrix-free operators, in an executor's memory.
/// Copies share their arrays and are cheap. Vectors may be plain or distributed.
template <int dim, typename Number = double>
class MatrixFree : public matrix_free::Discretisation
{
public:
  static_assert(dim == 2 || dim == 3);

  MatrixFree() : Discretisation(dim) {}

  /// Takes the arguments of reinit().
  template <typename Cells, typename... Rule>
  MatrixFree(const Cells &cells, const AffineConstraints &constraints, const Rule &...quadrature)
      : MatrixFree()
  {
    reinit(cells, constraints, quadrature...);
  }

  /// A coefficient from a function with a FELA_HOST_DEVICE call on a Point<dim>. It launches a kernel.
  template <typename Function>
  DeviceVector<double> evaluate_coefficients(const Function &function) const
  {
    const DeviceVector<double> points = quadrature_points();
    DeviceVector<double> values(Buffer<double>(points.size() / dim, executor()));
    parallel_for(executor(), values.size(),
                 matrix_free::AtEachPoint<dim, Function>{
                     function, reinterpret_cast<const Point<dim> *>(points.data()), values.data()});
    return values;
  }

  /// Adds the integrals of a physics, linear or not, to the free entries of `dst`. Constrained entries of
  /// `src` follow from the free ones, without inhomogeneities. Each call prepares the geometry and
  /// coefficients anew, so use a MatrixFreeOperator for repeated products.
  template <typename Vector>
  void cell_loop(const Physics &physics, const Vector &src, Vector &dst) const
  {
    internal::apply_to_entries(*get_vector_partitioner(), dst, src,
                               [&](auto &y, const auto &x) { add_integrals<Number>(physics, x, y, false); });
  }

  /// The same, but takes the constrained entries of `src` as they are, as the residual of Newton's method
  /// needs.
  template <typename Vector>
  void cell_loop_plain(const Physics &physics, const Vector &src, Vector &dst) const
  {
    internal::apply_to_entries(*get_vector_partitioner(), dst, src,
                               [&](auto &y, const auto &x) { add_integrals<Number>(physics, x, y, true); });
  }

  /// Copies the constrained entries, and leaves the others alone.
  template <typename Vector>
  void copy_constrained_values(const Vector &src, Vector &dst) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { fill_constrained<Number>(&x, 0, y); });
  }

  /// Sets the constrained entries, and leaves the others alone.
  template <typename Vector>
  void set_constrained_values(Number value, Vector &dst) const
  {
    internal::write_entries(dst, [&](auto &y) { fill_constrained<Number>(nullptr, value, y); });
  }
};
} // namespace CUDAWrappers
} // namespace fela
