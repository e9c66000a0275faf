#pragma once

#include <fela/fe/boundary_conditions.h>
#include <fela/fe/term.h>

#include <cmath>
#include <optional>

/// @file
/// From functions to vectors, and from vectors to numbers. The templates launch kernels; a function that they
/// take is an object with a FELA_HOST_DEVICE call on a Point<dim>. On a distributed mesh all are collective,
/// and integrals are over the cells of all ranks.

namespace fela
{
namespace internal
{
template <typename Values>
inline constexpr int n_components_of = 1;
template <int n>
inline constexpr int n_components_of<SmallVector<n>> = n;

template <typename Function>
struct Interpolate
{
  static constexpr int dim = dimension_taken_by<Function>;
  static constexpr int n = n_components_of<std::invoke_result_t<Function, Point<dim>>>;

  Function function;
  const double *support_points;
  double *values;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    Point<dim> x;
    for (int d = 0; d < dim; ++d)
      x[d] = support_points[node * dim + d];
    const PerComponent<n> value = function(x);
    for (int c = 0; c < n; ++c)
      values[node * n + c] = component<n>(value, c);
  }
};

template <typename Integrand>
struct WeightedIntegrand
{
  Integrand integrand;
  PointSet points;

  FELA_HOST_DEVICE auto operator()(std::size_t i) const
  {
    const QuadraturePoint<dimension_taken_by<Integrand>> q(points, static_cast<Index>(i / points.n_points),
                                                           static_cast<int>(i % points.n_points));
    return q.JxW * integrand(q);
  }
};

template <typename Exact>
struct SquaredErrors
{
  static constexpr int dim = dimension_taken_by<Exact>;
  using Jet = std::invoke_result_t<Exact, Point<dim>>;

  Field<Jet::n_components> field;
  Exact exact;

  FELA_HOST_DEVICE SmallVector<2> operator()(const QuadraturePoint<dim> &q) const
  {
    const Jet u = exact(q.position), u_h = q.evaluate(field);
    return {norm_square(u_h.value - u.value), norm_square(u_h.gradient - u.gradient)};
  }
};
} // namespace internal

namespace VectorTools
{
/// Gives each node the function's value: a double, or a Tensor<1, n> for n components. Resizes the vector.
/// @{
template <typename Function>
void interpolate(const DoFHandler &dofs, const Function &function, DeviceVector<double> &values)
{
  using Body = internal::Interpolate<Function>;
  require(Body::dim == dofs.get_mesh().dimension() && Body::n == dofs.n_components(), "a function of ",
          Body::dim, " coordinates with ", Body::n, " components does not fit unknowns with ",
          dofs.get_mesh().dimension(), " and ", dofs.n_components());
  internal::resize_for(dofs, values);
  parallel_for(dofs.executor(), dofs.n_nodes(), Body{function, dofs.support_points().data(), values.data()});
}

template <typename Function>
void interpolate(const DoFHandler &dofs, const Function &function, DistributedVector<double> &values)
{
  DeviceVector<double> local;
  interpolate(dofs, function, local);
  internal::assign_owned(values, local, dofs.partitioner());
}
/// @}

/// As interpolate(), for plain g++: the function runs on the calling thread.
/// @{
void interpolate_on_host(const DoFHandler &dofs, HostFunction function, DeviceVector<double> &values);
void interpolate_on_host(const DoFHandler &dofs, HostFunction function, DistributedVector<double> &values);
/// @}

/// The integral over the cells, or over a part of the boundary, of what the integrand returns for a
/// QuadraturePoint: a double or a Tensor. Waits.
template <typename Integrand>
auto integrate(const Mesh &mesh, const Integrand &integrand, int n_points_1d,
               const std::optional<BoundaryIds> &boundary = std::nullopt)
{
  constexpr int dim = internal::dimension_taken_by<Integrand>;
  internal::IntegrationDomain domain(mesh, boundary, n_points_1d, 1, 1);
  domain.require_dimension(dim);
  const auto total = parallel_reduce(mesh.executor(), domain.n_items() * domain.points().n_points,
                                     internal::WeightedIntegrand<Integrand>{integrand, domain.points()},
                                     Sum<std::invoke_result_t<Integrand, QuadraturePoint<dim>>>{});
  mesh.communicator().fail_together([&] { domain.report_faults(); });
  return mesh.communicator().sum(total);
}

/// The norms of a function u.
struct Norms
{
  double L2_norm;     ///< √∫ |u|²
  double H1_seminorm; ///< √∫ |∇u|²

  double H1_norm() const { return std::hypot(L2_norm, H1_seminorm); }
};

/// The norms of the difference from a function that returns a forms::Jet, by degree + 2 Gauss points.
/// @{
template <typename Exact>
Norms integrate_difference(const DoFHandler &dofs, const DeviceVector<double> &u, const Exact &exact)
{
  internal::require_local_values(u, *dofs.partitioner(), "the field's vector");
  const SmallVector<2> squares =
      integrate(dofs.get_mesh(), internal::SquaredErrors<Exact>{{dofs, u}, exact}, dofs.get_fe().degree + 2);
  return {std::sqrt(squares[0]), std::sqrt(squares[1])};
}

template <typename Exact>
Norms integrate_difference(const DoFHandler &dofs, const DistributedVector<double> &u, const Exact &exact)
{
  return integrate_difference(dofs, internal::local_values(u, *dofs.partitioner(), "the field's vector"),
                              exact);
}
/// @}

/// @name Of a finite-element function itself; plain g++ is enough
/// @{
Norms compute_norms(const DoFHandler &dofs, const DeviceVector<double> &u);
Norms compute_norms(const DoFHandler &dofs, const DistributedVector<double> &u);
double compute_mean_value(const DoFHandler &dofs, const DeviceVector<double> &u, int component = 0);
double compute_mean_value(const DoFHandler &dofs, const DistributedVector<double> &u, int component = 0);
/// @}
} // namespace VectorTools
} // namespace fela
