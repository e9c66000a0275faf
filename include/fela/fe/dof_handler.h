#pragma once

#include <fela/fe/boundary_ids.h>
#include <fela/fe/finite_element.h>
#include <fela/fe/mesh.h>
#include <fela/lac/vector.h>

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
class DoFHandler
{
public:
  DoFHandler(const Mesh &mesh, const FiniteElement &element);

  const Mesh &get_mesh() const { return shared->mesh; }
  const FiniteElement &get_fe() const { return shared->element; }
  const Executor &executor() const { return get_mesh().executor(); }

  int n_components() const { return get_fe().n_components; }
  int nodes_per_cell() const { return shared->nodes_per_cell; }
  int dofs_per_cell() const { return nodes_per_cell() * n_components(); }
  std::size_t n_nodes() const { return support_points().size() / get_mesh().dimension(); }
  std::size_t n_dofs() const { return n_local_dofs(); }

  /// The unknowns of this rank's cells.
  std::size_t n_local_dofs() const { return n_nodes() * n_components(); }

  const Buffer<Index> &cell_nodes() const { return shared->cell_nodes; }
  DoFView view() const { return {get_fe().degree, n_components(), nodes_per_cell(), cell_nodes().data()}; }

  /// The two or three coordinates of each node in turn. Multigrid makes rigid-body modes from them.
  const DeviceVector<double> &support_points() const { return shared->support_points; }

  /// The nodes on a part of the boundary, in ascending order. Waits.
  Buffer<Index> boundary_nodes(const BoundaryIds &ids) const;

  /// The same unknowns, with node `old_numbers[i]` renamed i. Throws unless that is a permutation.
  DoFHandler renumbered(const Buffer<Index> &old_numbers) const;

private:
  struct Arrays
  {
    Mesh mesh;
    FiniteElement element;
    int nodes_per_cell;
    Buffer<Index> cell_nodes;
    DeviceVector<double> support_points;
  };

  explicit DoFHandler(Arrays arrays) : shared(std::make_shared<const Arrays>(std::move(arrays))) {}

  std::shared_ptr<const Arrays> shared;
};

namespace internal
{
/// Makes a vector fit the unknowns, and leaves it alone if it does.
inline void resize_for(const DoFHandler &dofs, DeviceVector<double> &vector)
{
  if (vector.size() != dofs.n_dofs() || vector.executor() != dofs.executor())
    vector = DeviceVector<double>(dofs.n_dofs(), dofs.executor());
}
} // namespace internal
} // namespace fela
