#include "fe/boundary_points.h"
#include "fe/constraint_fit.h"
#include "fe/mesh/box.h"

#include <cmath>

namespace fela
{
namespace
{
using internal::Box;
using internal::Enclose;

struct Node
{
  Coordinates position;
  Offset first_dof;
};

/// The nodes of one boundary that this rank owns.
std::vector<Node> owned_nodes(const DoFHandler &dofs, int id)
{
  const internal::BoundaryPoints side(dofs, dofs.boundary_nodes(id));
  const Partitioner &partitioner = *dofs.partitioner();
  std::vector<Node> nodes;
  for (std::size_t i = 0; i < side.nodes.size(); ++i)
    if (const std::size_t dof = static_cast<std::size_t>(side.nodes[i]) * dofs.n_components();
        dof < partitioner.locally_owned_size())
      nodes.push_back({side.points[i], static_cast<Offset>(partitioner.local_to_global(dof))});
  return nodes;
}

Box box_around(const std::vector<Node> &nodes)
{
  Box box = Enclose::identity();
  for (const Node &node : nodes)
    box = Enclose{}(box, {node.position, node.position});
  return box;
}

/// Finds nodes by their two coordinates across one axis, to a tolerance.
class NodesAcrossAxis
{
public:
  /// Collects the sources, from any rank, that may lie opposite one of this rank's images.
  NodesAcrossAxis(const std::vector<Node> &sources, const std::vector<Node> &images, int axis,
                  const Communicator &communicator)
      : across{(axis + 1) % 3, (axis + 2) % 3},
        tolerance(1e-9 * communicator.reduce(box_around(sources), Enclose{}).width())
  {
    std::map<int, std::vector<Node>> offers;
    for (int rank = 0; const Box &box : communicator.all_gather(box_around(images)))
    {
      for (const Node &node : sources)
        if (lies_opposite(box, node.position))
          offers[rank].push_back(node);
      ++rank;
    }
    for (const auto &[sender, nodes] : communicator.exchange(offers))
      for (const Node &node : nodes)
        by_square.emplace(square_of(node.position, 0, 0), node.first_dof);
  }

  /// -1 if there is none.
  Offset find(const Coordinates &x) const
  {
    for (const int i : {0, -1, 1})
      for (const int j : {0, -1, 1})
        if (const auto found = by_square.find(square_of(x, i, j)); found != by_square.end())
          return found->second;
    return -1;
  }

private:
  bool lies_opposite(const Box &box, const Coordinates &x) const
  {
    return std::ranges::all_of(across, [&](int d) {
      return x[d] >= box.lower[d] - 2 * tolerance && x[d] <= box.upper[d] + 2 * tolerance;
    });
  }

  std::pair<double, double> square_of(const Coordinates &x, int i, int j) const
  {
    return {std::floor(x[across[0]] / tolerance) + i, std::floor(x[across[1]] / tolerance) + j};
  }

  std::array<int, 2> across;
  double tolerance;
  std::map<std::pair<double, double>, Offset> by_square;
};
} // namespace

void DoFTools::make_periodicity_constraints(const DoFHandler &dofs, int first, int second, int direction,
                                            AffineConstraints &constraints, const ComponentMask &mask)
{
  internal::require_fit(dofs, constraints);
  require(direction >= 0 && direction < dofs.get_mesh().dimension(), "a mesh of ",
          dofs.get_mesh().dimension(), " dimensions has no direction ", direction);
  require(first != second, "periodicity needs two different boundary ids, not ", first, " twice");
  const std::vector<int> components = mask.selected(dofs.n_components());
  const Communicator &communicator = dofs.get_mesh().communicator();
  const std::vector<Node> sources = owned_nodes(dofs, first), images = owned_nodes(dofs, second);
  const std::size_t n_sources = communicator.sum(sources.size()), n_images = communicator.sum(images.size());
  require(n_sources == n_images, "the periodic boundaries ", first, " and ", second, " have ", n_sources,
          " and ", n_images, " nodes");

  const NodesAcrossAxis opposite(sources, images, direction, communicator);
  std::vector<Offset> partners;
  communicator.fail_together([&] {
    for (const auto &[x, dof] : images)
      require(partners.emplace_back(opposite.find(x)) >= 0, "the node at (", x[0], ", ", x[1], ", ", x[2],
              ") on boundary ", second, " has no partner on boundary ", first);
  });
  communicator.fail_together([&] {
    for (std::size_t i = 0; i < partners.size(); ++i)
      for (const int c : components)
        if (const Offset dof = images[i].first_dof + c; !constraints.has_line(dof))
          constraints.add_constraint(dof, {{partners[i] + c, 1.0}});
  });
}
} // namespace fela
