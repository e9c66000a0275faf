#include "fe/cell_kinds.h"
#include "fe/incidence.h"
#include "fe/node_numbering.h"

#include <fela/base/atomics.h>
#include <fela/fe/dof_handler.h>

namespace fela
{
namespace
{
struct MarkFaceNodes
{
  MeshView mesh;
  DoFView dofs;
  const internal::LocalNode *local_nodes;
  const BoundaryFace *faces;
  Index *marks;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const BoundaryFace face = faces[position / dofs.nodes_per_cell];
    const auto i = static_cast<int>(position % dofs.nodes_per_cell);
    if ((local_nodes[internal::kind_number(mesh, face.cell) * dofs.nodes_per_cell + i].on_face >> face.face &
         1) != 0)
      atomic_max(marks[dofs.nodes_of(face.cell)[i]], 1);
  }
};

struct RenameNode
{
  const Index *old_numbers;
  Index n_nodes;
  int dimension;
  const double *old_points;
  Index *new_numbers;
  double *new_points;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    const Index old = old_numbers[node];
    if (old < 0 || old >= n_nodes)
      return;
    atomic_max(new_numbers[old], static_cast<Index>(node));
    for (int d = 0; d < dimension; ++d)
      new_points[node * dimension + d] = old_points[static_cast<std::size_t>(old) * dimension + d];
  }
};

struct IsUnnamed
{
  const Index *new_numbers;
  FELA_HOST_DEVICE bool operator()(std::size_t node) const { return new_numbers[node] < 0; }
};

struct Translate
{
  const Index *new_numbers;
  FELA_HOST_DEVICE void operator()(Index &node, Index old) const { node = old < 0 ? old : new_numbers[old]; }
};
} // namespace

DoFHandler::DoFHandler(const Mesh &mesh, const FiniteElement &element)
{
  constexpr int most_components = 64;
  require(element.n_components >= 1 && element.n_components <= most_components, "an element has from 1 to ",
          most_components, " components, not ", element.n_components);
  auto [nodes, points] = internal::number_nodes(mesh, element.degree);
  const auto per_cell = static_cast<int>(nodes.size() / mesh.n_cells());
  *this = DoFHandler({mesh, element, per_cell, std::move(nodes), DeviceVector<double>(std::move(points))});
  require(n_dofs() <= max_rows, n_dofs(), " unknowns exceed the limit of ", max_rows);
}

Buffer<Index> DoFHandler::boundary_nodes(const BoundaryIds &ids) const
{
  const Buffer<BoundaryFace> faces = ids.faces_of(get_mesh());
  const auto local_nodes = internal::local_nodes(get_mesh(), get_fe().degree);
  auto marks = Buffer<Index>::zeros(n_nodes() + 1, executor());
  parallel_for(executor(), faces.size() * nodes_per_cell(),
               MarkFaceNodes{get_mesh().view(), view(), local_nodes.data(), faces.data(), marks.data()});
  return internal::marked_positions(std::move(marks));
}

DoFHandler DoFHandler::renumbered(const Buffer<Index> &old_numbers) const
{
  require(old_numbers.size() == n_nodes(), "there are ", old_numbers.size(), " numbers for ", n_nodes(),
          " nodes");
  require_same_executor(old_numbers.executor(), executor());
  auto new_numbers = Buffer<Index>::filled_with_bytes(0xff, n_nodes(), executor());
  DeviceVector<double> points(support_points().size(), executor());
  parallel_for(executor(), n_nodes(),
               RenameNode{old_numbers.data(), static_cast<Index>(n_nodes()), get_mesh().dimension(),
                          support_points().data(), new_numbers.data(), points.data()});
  const Buffer<Index> unnamed =
      internal::positions_where(executor(), n_nodes(), IsUnnamed{new_numbers.data()});
  if (!unnamed.empty())
    throw InvalidInput(concatenate("the new numbering leaves out node ", unnamed.read()));

  Buffer<Index> nodes(cell_nodes().size(), executor());
  parallel_for(executor(), nodes.size(),
               entrywise(Translate{new_numbers.data()}, nodes.data(), cell_nodes().data()));
  return DoFHandler({get_mesh(), get_fe(), nodes_per_cell(), std::move(nodes), std::move(points)});
}
} // namespace fela
