#include "base/selection.h"
#include "fe/cell_kinds.h"
#include "fe/node_numbering.h"
#include "fe/node_ownership.h"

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

struct Invert
{
  const Index *old_numbers;
  Index n_nodes;
  Index *new_numbers;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    if (const Index old = old_numbers[node]; old >= 0 && old < n_nodes)
      atomic_max(new_numbers[old], static_cast<Index>(node));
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

/// Each node's place in the list, and -1 for those of the first `n_nodes` that it lacks.
Buffer<Index> places_in(const Buffer<Index> &list, std::size_t n_nodes, std::size_t n_spare = 0)
{
  auto places = Buffer<Index>::filled_with_bytes(0xff, n_nodes + n_spare, list.executor());
  parallel_for(list.executor(), list.size(), Invert{list.data(), static_cast<Index>(n_nodes), places.data()});
  return places;
}

Buffer<Index> nodes_of(const internal::GhostNodes &ghosts, const Executor &executor)
{
  std::vector<Index> nodes;
  for (const auto &ghost : ghosts)
    nodes.push_back(ghost.second);
  return Buffer<Index>(nodes, executor);
}
} // namespace

auto DoFHandler::Arrays::reordered(const Buffer<Index> &owned, const internal::GhostNodes &ghosts) const
    -> Arrays
{
  const Executor &executor = mesh.executor();
  const Buffer<Index> foreign = nodes_of(ghosts, executor);
  Buffer<Index> order(owned.size() + foreign.size(), executor);
  executor.copy(order.data(), owned.data(), owned.bytes());
  executor.copy(order.data() + owned.size(), foreign.data(), foreign.bytes());

  Arrays result{mesh, element, nodes_per_cell, Buffer<Index>(cell_nodes.size(), executor),
                DeviceVector<double>(internal::gather_rows(support_points.data(), mesh.dimension(), order))};
  const Buffer<Index> new_numbers = places_in(order, order.size());
  parallel_for(executor, cell_nodes.size(),
               entrywise(Translate{new_numbers.data()}, result.cell_nodes.data(), cell_nodes.data()));
  return result;
}

void DoFHandler::Arrays::connect(const internal::GhostNodes &ghosts)
{
  const auto make_partitioner = [&](std::size_t width) {
    std::vector<types::global_dof_index> indices;
    for (const auto &ghost : ghosts)
      for (std::size_t c = 0; c < width; ++c)
        indices.push_back(ghost.first * width + c);
    const std::size_t n_owned = support_points.size() / mesh.dimension() - ghosts.size();
    return std::make_shared<const Partitioner>(n_owned * width, std::move(indices), mesh.communicator(),
                                               mesh.executor());
  };
  node_partitioner = make_partitioner(1);
  partitioner = element.n_components == 1 ? node_partitioner : make_partitioner(element.n_components);
  node_partitioner->update_ghosts(support_points.data(), mesh.dimension()); // they differ by round-off
}

DoFHandler::DoFHandler(const Mesh &mesh, const FiniteElement &element)
{
  constexpr int most_components = 64;
  require(element.n_components >= 1 && element.n_components <= most_components, "an element has from 1 to ",
          most_components, " components, not ", element.n_components);
  internal::NodeNumbering numbering;
  std::size_t count = 0;
  mesh.communicator().fail_together([&] {
    numbering = internal::number_nodes(mesh, element.degree);
    count = numbering.support_points.size() / mesh.dimension();
    require(count * element.n_components <= max_rows, count * element.n_components,
            " unknowns exceed the limit of ", max_rows);
  });

  Arrays arrays{mesh, element, numbering.nodes_per_cell, std::move(numbering.cell_nodes),
                DeviceVector<double>(std::move(numbering.support_points))};
  const internal::GhostNodes ghosts =
      internal::find_ghost_nodes(mesh, element.degree, arrays.cell_nodes, count);
  if (!ghosts.empty())
  {
    const Buffer<Index> places = places_in(nodes_of(ghosts, mesh.executor()), count);
    arrays =
        arrays.reordered(internal::positions_where(mesh.executor(), count, IsUnnamed{places.data()}), ghosts);
  }
  arrays.connect(ghosts);
  *this = DoFHandler(std::move(arrays));
}

DeviceVector<double> DoFHandler::owned_support_points() const
{
  const std::size_t n = shared->node_partitioner->locally_owned_size() * get_mesh().dimension();
  return DeviceVector<double>(std::span(support_points().data(), n), executor());
}

Buffer<Index> DoFHandler::boundary_nodes(const BoundaryIds &ids) const
{
  const Buffer<BoundaryFace> faces = ids.faces_of(get_mesh());
  const auto local_nodes = internal::local_nodes(get_mesh(), get_fe().degree);
  auto marks = Buffer<Index>::zeros(n_nodes() + 1, executor());
  parallel_for(executor(), faces.size() * nodes_per_cell(),
               MarkFaceNodes{get_mesh().view(), view(), local_nodes.data(), faces.data(), marks.data()});
  // A rank may touch the boundary at a node without having a face there.
  shared->node_partitioner->compress(VectorOperation::max, marks.data());
  shared->node_partitioner->update_ghosts(marks.data());
  return internal::marked_positions(std::move(marks));
}

DoFHandler DoFHandler::renumbered(const Buffer<Index> &old_numbers) const
{
  const Partitioner &nodes = *shared->node_partitioner;
  const std::size_t n_owned = nodes.locally_owned_size();
  Buffer<Index> new_numbers;
  get_mesh().communicator().fail_together([&] {
    require(old_numbers.size() == n_owned, "there are ", old_numbers.size(), " numbers for ", n_owned,
            " nodes");
    require_same_executor(old_numbers.executor(), executor());
    new_numbers = places_in(old_numbers, n_owned, nodes.n_ghost_indices());
    const Buffer<Index> unnamed =
        internal::positions_where(executor(), n_owned, IsUnnamed{new_numbers.data()});
    if (!unnamed.empty())
      throw InvalidInput(concatenate("the new numbering leaves out node ", unnamed.read()));
  });

  nodes.update_ghosts(new_numbers.data());
  std::vector<Index> at_owners(nodes.n_ghost_indices());
  Utilities::CUDA::copy_to_host(new_numbers.const_data() + n_owned, at_owners, executor());
  internal::GhostNodes ghosts;
  for (const auto &[owner, first, count] : nodes.ghost_targets())
    for (std::size_t k = first; k < first + count; ++k)
      ghosts.emplace(nodes.rank_starts()[owner] + at_owners[k], n_owned + k);

  Arrays arrays = shared->reordered(old_numbers, ghosts);
  arrays.connect(ghosts);
  return DoFHandler(std::move(arrays));
}
} // namespace fela
