#include <fela/fe/vector_tools.h>

namespace fela::VectorTools
{
namespace
{
/// The integrals of one component u, of u² and of |∇u|².
template <int dim>
struct Moments
{
  Field<> u;

  FELA_HOST_DEVICE SmallVector<3> operator()(const QuadraturePoint<dim> &q) const
  {
    const auto [value, gradient] = q.evaluate(u);
    return {value, value * value, gradient * gradient};
  }
};

SmallVector<3> moments(const DoFHandler &dofs, const DeviceVector<double> &values, int component)
{
  const Mesh &mesh = dofs.get_mesh();
  internal::require_local_values(values, *dofs.partitioner(), "the field's vector");
  const Field<> u(dofs, values, component);
  const int n_points_1d = dofs.get_fe().degree + mesh.order();
  return mesh.dimension() == 2 ? integrate(mesh, Moments<2>{u}, n_points_1d)
                               : integrate(mesh, Moments<3>{u}, n_points_1d);
}
} // namespace

void interpolate_on_host(const DoFHandler &dofs, HostFunction function, DeviceVector<double> &values)
{
  const int dim = dofs.get_mesh().dimension();
  const std::vector<double> points = dofs.support_points().to_host();
  std::vector<double> results;
  results.reserve(dofs.n_local_dofs());
  dofs.get_mesh().communicator().fail_together([&] {
    for (std::size_t i = 0; i < points.size(); i += dim)
      for (int c = 0; c < dofs.n_components(); ++c)
        results.push_back(function(internal::load_point(&points[i], dim), c));
  });
  internal::resize_for(dofs, values);
  Utilities::CUDA::copy_to_dev(results, values.data(), dofs.executor());
}

void interpolate_on_host(const DoFHandler &dofs, HostFunction function, DistributedVector<double> &values)
{
  DeviceVector<double> local;
  interpolate_on_host(dofs, function, local);
  internal::assign_owned(values, local, dofs.partitioner());
}

Norms compute_norms(const DoFHandler &dofs, const DistributedVector<double> &u)
{
  return compute_norms(dofs, internal::local_values(u, *dofs.partitioner(), "the field's vector"));
}

double compute_mean_value(const DoFHandler &dofs, const DistributedVector<double> &u, int component)
{
  return compute_mean_value(dofs, internal::local_values(u, *dofs.partitioner(), "the field's vector"),
                            component);
}

Norms compute_norms(const DoFHandler &dofs, const DeviceVector<double> &u)
{
  SmallVector<3> sums = {};
  for (int c = 0; c < dofs.n_components(); ++c)
    sums += moments(dofs, u, c);
  return {std::sqrt(sums[1]), std::sqrt(sums[2])};
}

double compute_mean_value(const DoFHandler &dofs, const DeviceVector<double> &u, int component)
{
  return moments(dofs, u, component)[0] / dofs.get_mesh().volume();
}
} // namespace fela::VectorTools
