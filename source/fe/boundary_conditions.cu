#include <fela/base/parallel.h>
#include <fela/fe/boundary_conditions.h>
#include <fela/lac/kernels.h>

#include <algorithm>
#include <cmath>
#include <map>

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
    const double *x = support_points + static_cast<std::size_t>(node) * dimension;
    point = {x[0], x[1], dimension == 3 ? x[2] : 0};
  }
};

/// The nodes of a part of the boundary, on the host.
struct BoundaryPoints
{
  BoundaryPoints(const DoFHandler &dofs, const Buffer<Index> &device_nodes) : nodes(device_nodes.to_host())
  {
    Buffer<Coordinates> device_points(nodes.size(), dofs.executor());
    parallel_for(dofs.executor(), nodes.size(),
                 entrywise(CopyPoint{dofs.support_points().data(), dofs.get_mesh().dimension()},
                           device_points.data(), device_nodes.data()));
    points = device_points.to_host();
  }

  std::vector<Index> nodes;
  std::vector<Coordinates> points;
};

void require_fit(const DoFHandler &dofs, const AffineConstraints &constraints)
{
  require(constraints.n_dofs() == dofs.n_dofs(), "constraints on ", constraints.n_dofs(),
          " unknowns do not fit ", dofs.n_dofs());
}

void prescribe_at(const DoFHandler &dofs, const Buffer<Index> &nodes, const DeviceVector<double> &values,
                  AffineConstraints &constraints, const ComponentMask &mask)
{
  require_fit(dofs, constraints);
  auto flags = Buffer<std::uint8_t>::zeros(dofs.n_dofs(), dofs.executor());
  for (const int component : mask.selected(dofs.n_components()))
    parallel_for(dofs.executor(), nodes.size(),
                 entrywise(FlagComponent{dofs.n_components(), component, flags.data()}, nodes.data()));
  constraints.prescribe(flags, values);
}

/// Finds nodes by their two coordinates across one axis, to a tolerance.
class NodesAcrossAxis
{
public:
  NodesAcrossAxis(const BoundaryPoints &side, int axis) : direction(axis)
  {
    for (const Coordinates &x : side.points)
      for (int d = 0; d < 3; ++d)
        tolerance = std::max(tolerance, 1e-9 * std::abs(x[d] - side.points[0][d]));
    for (std::size_t i = 0; i < side.nodes.size(); ++i)
      by_square.emplace(square_of(side.points[i], 0, 0), side.nodes[i]);
  }

  /// -1 if there is none.
  Index find(const Coordinates &x) const
  {
    for (const int i : {0, -1, 1})
      for (const int j : {0, -1, 1})
        if (const auto found = by_square.find(square_of(x, i, j)); found != by_square.end())
          return found->second;
    return -1;
  }

private:
  std::pair<double, double> square_of(const Coordinates &x, int i, int j) const
  {
    return {std::floor(x[(direction + 1) % 3] / tolerance) + i,
            std::floor(x[(direction + 2) % 3] / tolerance) + j};
  }

  int direction;
  double tolerance = 0;
  std::map<std::pair<double, double>, Index> by_square;
};
} // namespace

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

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids, double value,
                                              AffineConstraints &constraints, const ComponentMask &mask)
{
  DeviceVector<double> values(dofs.n_dofs(), dofs.executor());
  interpolate_boundary_values(dofs, ids, values = value, constraints, mask);
}

void VectorTools::interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                              HostFunction function, AffineConstraints &constraints,
                                              const ComponentMask &mask)
{
  const Buffer<Index> nodes = dofs.boundary_nodes(ids);
  const BoundaryPoints boundary(dofs, nodes);
  std::vector<Index> unknowns;
  std::vector<double> results;
  for (const int component : mask.selected(dofs.n_components()))
    for (std::size_t i = 0; i < nodes.size(); ++i)
    {
      unknowns.push_back(boundary.nodes[i] * dofs.n_components() + component);
      results.push_back(function(boundary.points[i], component));
    }

  const Executor &executor = dofs.executor();
  DeviceVector<double> values(dofs.n_dofs(), executor);
  kernel::set_permutated(Buffer<Index>(unknowns, executor).const_data(), values.data(),
                         Buffer<double>(results, executor).const_data(), unknowns.size(), executor);
  prescribe_at(dofs, nodes, values, constraints, mask);
}

void DoFTools::make_periodicity_constraints(const DoFHandler &dofs, int first, int second, int direction,
                                            AffineConstraints &constraints, const ComponentMask &mask)
{
  require_fit(dofs, constraints);
  require(direction >= 0 && direction < dofs.get_mesh().dimension(), "a mesh of ",
          dofs.get_mesh().dimension(), " dimensions has no direction ", direction);
  require(first != second, "periodicity needs two different boundary ids, not ", first, " twice");
  const std::vector<int> components = mask.selected(dofs.n_components());
  const BoundaryPoints sources(dofs, dofs.boundary_nodes(first)), images(dofs, dofs.boundary_nodes(second));
  require(sources.nodes.size() == images.nodes.size(), "the periodic boundaries ", first, " and ", second,
          " have ", sources.nodes.size(), " and ", images.nodes.size(), " nodes");

  const NodesAcrossAxis across(sources, direction);
  std::vector<Index> partners;
  for (const Coordinates &x : images.points)
    require(partners.emplace_back(across.find(x)) >= 0, "the node at (", x[0], ", ", x[1], ", ", x[2],
            ") on boundary ", second, " has no partner on boundary ", first);

  const int n = dofs.n_components();
  for (std::size_t i = 0; i < partners.size(); ++i)
    for (const int c : components)
      if (const Index dof = images.nodes[i] * n + c; !constraints.has_line(dof))
        constraints.add_constraint(dof, {{partners[i] * n + c, 1.0}});
}
} // namespace fela
