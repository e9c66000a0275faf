#pragma once

#include <fela/fe/boundary_ids.h>
#include <fela/fe/finite_element.h>
#include <fela/fe/mesh.h>
#include <fela/lac/distributed/vector.h>

#include <memory>

namespace fela
{
/// What a kernel sees of a DoFHandler.
struct DoFView
{
  int degree;
  int n_components;
  int nodes_per_cell;
  const Index *cell_nodes;

  /// In the order of LagrangeBasis. A triangle among quadrilaterals has its own nodes first, and then -1.
  FELA_HOST_DEVICE const Index *nodes_of(std::size_t cell) const
  {
    return cell_nodes + cell * nodes_per_cell;
  }
};

/// The unknowns of a finite element on a mesh, in the mesh's executor's memory. Component c of a node is the
/// unknown `node * n_components() + c`, and the nodes follow a space-filling curve, whatever the numbering of
/// the mesh. It never changes, so copies share their arrays and are cheap.
///
/// On a distributed mesh, a rank has the nodes of its own cells under local numbers: first those that it
/// owns, then the ghosts, which lower ranks own. A DeviceVector then holds these local values. The
/// constructor, boundary_nodes() and renumbered() are collective.
class DoFHandler
{
public:
  /// Numbers the unknowns. It keeps the mesh alive.
  DoFHandler(const Mesh &mesh, const FiniteElement &element);

  const Mesh &get_mesh() const { return shared->mesh; }
  const FiniteElement &get_fe() const { return shared->element; }
  const Executor &executor() const { return get_mesh().executor(); }

  int n_components() const { return get_fe().n_components; }
  /// Of the quadrilaterals, if triangles are mixed in.
  int nodes_per_cell() const { return shared->nodes_per_cell; }
  int dofs_per_cell() const { return nodes_per_cell() * n_components(); }
  /// On this rank, with the ghosts.
  /// @{
  std::size_t n_nodes() const { return support_points().size() / get_mesh().dimension(); }
  std::size_t n_local_dofs() const { return n_nodes() * n_components(); }
  /// @}

  /// Of all ranks.
  types::global_dof_index n_dofs() const { return partitioner()->size(); }

  /// Of the unknowns; distributed vectors are made from it.
  const std::shared_ptr<const Partitioner> &partitioner() const { return shared->partitioner; }
  std::size_t n_locally_owned_dofs() const { return partitioner()->locally_owned_size(); }
  IndexSet locally_owned_dofs() const { return partitioner()->locally_owned_range(); }

  /// nodes_per_cell() local nodes for each cell in turn; see DoFView::nodes_of().
  const Buffer<Index> &cell_nodes() const { return shared->cell_nodes; }
  DoFView view() const { return {get_fe().degree, n_components(), nodes_per_cell(), cell_nodes().data()}; }

  /// The two or three coordinates of each node in turn. Multigrid makes rigid-body modes from them.
  const DeviceVector<double> &support_points() const { return shared->support_points; }

  /// Those of the nodes that this rank owns, which is how multigrid across ranks takes them.
  DeviceVector<double> owned_support_points() const;

  /// The nodes on a part of the boundary, in ascending order. Waits.
  Buffer<Index> boundary_nodes(const BoundaryIds &ids) const;

  /// The same unknowns, with node `old_numbers[i]` renamed i. Throws unless that is a permutation of the
  /// owned nodes.
  DoFHandler renumbered(const Buffer<Index> &old_numbers) const;

private:
  struct Arrays
  {
    Mesh mesh;
    FiniteElement element;
    int nodes_per_cell;
    Buffer<Index> cell_nodes;
    DeviceVector<double> support_points;
    std::shared_ptr<const Partitioner> node_partitioner = {};
    std::shared_ptr<const Partitioner> partitioner = {};

    /// The same nodes in a new order, which the ghosts end.
    Arrays reordered(const Buffer<Index> &owned,
                     const std::map<types::global_dof_index, Index> &ghosts) const;
    void connect(const std::map<types::global_dof_index, Index> &ghosts);
  };

  explicit DoFHandler(Arrays arrays) : shared(std::make_shared<const Arrays>(std::move(arrays))) {}

  std::shared_ptr<const Arrays> shared;
};

namespace internal
{
/// Makes a vector fit the unknowns, and leaves it alone if it does.
inline void resize_for(const DoFHandler &dofs, DeviceVector<double> &vector)
{
  if (vector.size() != dofs.n_local_dofs() || vector.executor() != dofs.executor())
    vector = DeviceVector<double>(dofs.n_local_dofs(), dofs.executor());
}
} // namespace internal
} // namespace fela
