#include "fe/boundary_points.h"
#include "fe/constraint_fit.h"

#include <fela/base/parallel.h>
#include <fela/fe/local_values.h>
#include <fela/lac/kernels.h>

namespace fela
{
namespace
{
namespace kernel = LinearAlgebra::CUDAWrappers::kernel;

struct FlagComponent
{
  int n_components;
  int component;
  std::uint8_t *flags;
  FELA_HOST_DEVICE void operator()(Index node) const { flags[node * n_components + component] = 1; }
};

struct CopyPoint
{
  const double *support_points;
  int dimension;

  FELA_HOST_DEVICE void operator()(Coordinates &point, Index node) const
  {
    point = internal::load_point(support_points + static_cast<std::size_t>(node) * dimension, dimension);
  }
};

void prescribe_at(const DoFHandler &dofs, const Buffer<Index> &nodes, const DeviceVector<double> &values,
                  AffineConstraints &constraints, const ComponentMask &mask)
{
  internal::require_fit(dofs, constraints);
  auto flags = Buffer<std::uint8_t>::zeros(dofs.n_local_dofs(), dofs.executor());
  for (const int component : mask.selected(dofs.n_components()))
    parallel_for(dofs.executor(), nodes.size(),
                 entrywise(FlagComponent{dofs.n_components(), component, flags.data()}, nodes.data()));
  dofs.get_mesh().communicator().fail_together([&] { constraints.prescribe(flags, values); });
}
} // namespace

internal::BoundaryPoints::BoundaryPoints(const DoFHandler &dofs, const Buffer<Index> &device_nodes)
    : nodes(device_nodes.to_host())
{
  Buffer<Coordinates> device_points(nodes.size(), dofs.executor());
  parallel_for(dofs.executor(), nodes.size(),
               entrywise(CopyPoint{dofs.support_points().data(), dofs.get_mesh().dimension()},
                         device_points.data(), device_nodes.data()));
  points = device_points.to_host();
}

std::vector<int> ComponentMask::selected(int n_components) const
{
  require(flags.empty() || std::ssize(flags) == n_components, "a mask of ", flags.size(),
          " flags does not fit ", n_components, " components");
  std::vector<int> components;
  for (int c = 0; c < n_components; ++c)
    if (flags.empty() || flags[c])
      components.push_back(c);
  return components;
}

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                              const DeviceVector<double> &values,
                                              AffineConstraints &constraints, const ComponentMask &mask)
{
  prescribe_at(dofs, dofs.boundary_nodes(ids), values, constraints, mask);
}

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                              const DistributedVector<double> &values,
                                              AffineConstraints &constraints, const ComponentMask &mask)
{
  interpolate_boundary_values(
      dofs, ids, internal::local_values(values, *dofs.partitioner(), "the vector of boundary values"),
      constraints, mask);
}

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids, double value,
                                              AffineConstraints &constraints, const ComponentMask &mask)
{
  DeviceVector<double> values(dofs.n_local_dofs(), dofs.executor());
  interpolate_boundary_values(dofs, ids, values = value, constraints, mask);
}

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                              HostFunction function, AffineConstraints &constraints,
                                              const ComponentMask &mask)
{
  const Buffer<Index> nodes = dofs.boundary_nodes(ids);
  const internal::BoundaryPoints boundary(dofs, nodes);
  std::vector<Index> unknowns;
  std::vector<double> results;
  dofs.get_mesh().communicator().fail_together([&] {
    for (const int component : mask.selected(dofs.n_components()))
      for (std::size_t i = 0; i < nodes.size(); ++i)
      {
        unknowns.push_back(boundary.nodes[i] * dofs.n_components() + component);
        results.push_back(function(boundary.points[i], component));
      }
  });

  const Executor &executor = dofs.executor();
  DeviceVector<double> values(dofs.n_local_dofs(), executor);
  kernel::set_permutated(Buffer<Index>(unknowns, executor).const_data(), values.data(),
                         Buffer<double>(results, executor).const_data(), unknowns.size(), executor);
  prescribe_at(dofs, nodes, values, constraints, mask);
}
} // namespace fela
