#pragma once

#include <fela/base/atomics.h>
#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>
#include <fela/fe/mesh.h>

namespace fela::internal
{
/// An edge or face as the set of its vertices, which every cell around it spells in the same way.
struct VertexSet
{
  static constexpr Index none = std::numeric_limits<Index>::max();
  Index ascending[4] = {none, none, none, none};

  FELA_HOST_DEVICE bool empty() const { return ascending[0] == none; }

  FELA_HOST_DEVICE void insert(Index vertex)
  {
    for (Index &held : ascending)
    {
      const Index smaller = held < vertex ? held : vertex;
      vertex = held < vertex ? vertex : held;
      held = smaller;
    }
  }
};

FELA_HOST_DEVICE inline VertexSet face_vertices(const MeshView &mesh, std::size_t cell, int face)
{
  const ReferenceCell reference = mesh.reference_cell(cell);
  VertexSet set;
  if (face < reference.n_faces())
    for (int i = 0; i < reference.n_face_vertices(); ++i)
      set.insert(mesh.vertices_of(cell)[reference.face_vertex(face, i)]);
  return set;
}

/// One cell's mention of an entity, filed under the entity's lowest vertex.
struct Mention
{
  Index other_vertices[3];
  std::uint32_t slot; ///< The cell times the slots that each has, plus the place within the cell.

  FELA_HOST_DEVICE static Mention of(const VertexSet &set, std::size_t slot)
  {
    return {{set.ascending[1], set.ascending[2], set.ascending[3]}, static_cast<std::uint32_t>(slot)};
  }

  FELA_HOST_DEVICE bool is_same_entity(const Mention &other) const
  {
    return other_vertices[0] == other.other_vertices[0] && other_vertices[1] == other.other_vertices[1] &&
           other_vertices[2] == other.other_vertices[2];
  }

  FELA_HOST_DEVICE bool operator<(const Mention &other) const
  {
    for (int i = 0; i < 3; ++i)
      if (other_vertices[i] != other.other_vertices[i])
        return other_vertices[i] < other.other_vertices[i];
    return slot < other.slot;
  }
};

/// Finds the cells that share an entity: its mentions stand side by side, in the order of their slots.
struct EntityTable
{
  Buffer<Offset> starts; ///< For each vertex.
  Buffer<Mention> mentions;

  struct View
  {
    const Offset *starts;
    const Mention *mentions;

    /// Calls `visit(first, count)` with the mentions of each entity whose lowest vertex this is.
    template <typename Visit>
    FELA_HOST_DEVICE void for_each_entity(std::size_t vertex, const Visit &visit) const
    {
      for (Offset first = starts[vertex], k = first + 1; first < starts[vertex + 1]; ++k)
        if (k == starts[vertex + 1] || !mentions[k].is_same_entity(mentions[first]))
        {
          visit(mentions + first, k - first);
          first = k;
        }
    }

    /// The lowest slot that mentions the entity, or -1.
    FELA_HOST_DEVICE Offset first_slot(const VertexSet &set) const
    {
      const Mention wanted = Mention::of(set, 0);
      const Mention *filed = mentions + starts[set.ascending[0]];
      const Offset n = starts[set.ascending[0] + 1] - starts[set.ascending[0]];
      const Offset k = lower_bound(filed, n, wanted);
      return k < n && filed[k].is_same_entity(wanted) ? Offset{filed[k].slot} : -1;
    }
  };

  View view() const { return {starts.data(), mentions.data()}; }
};

/// Counts each vertex's mentions or, once there is room for them, files them.
template <typename Entities>
struct FileMentions
{
  Entities entities;
  int slots_per_cell;
  Offset *next;
  Mention *mentions;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    for (int i = 0; i < slots_per_cell; ++i)
      if (const VertexSet set = entities(cell, i); !set.empty())
      {
        const Offset place = atomic_add(next[set.ascending[0]], Offset{1});
        if (mentions != nullptr)
          mentions[place] = Mention::of(set, cell * slots_per_cell + i);
      }
  }
};

/// Shell's sort, so that the hub of a large fan does not take quadratic time.
struct SortMentions
{
  const Offset *starts;
  Mention *mentions;

  FELA_HOST_DEVICE void operator()(std::size_t vertex) const
  {
    Mention *filed = mentions + starts[vertex];
    const Offset n = starts[vertex + 1] - starts[vertex];
    Offset gap = 1;
    while (gap < n / 9)
      gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3)
      for (Offset i = gap; i < n; ++i)
      {
        const Mention moving = filed[i];
        Offset j = i;
        for (; j >= gap && moving < filed[j - gap]; j -= gap)
          filed[j] = filed[j - gap];
        filed[j] = moving;
      }
  }
};

/// `entities(cell, i)` gives the vertices of a cell's entity, or the empty set.
template <typename Entities>
EntityTable tabulate_entities(const Mesh::Arrays &mesh, int slots_per_cell, const Entities &entities)
{
  const Executor &executor = mesh.vertices.executor();
  const std::size_t n_cells = mesh.material_ids.size();
  const std::size_t n_vertices = mesh.vertices.size() / mesh.view().dimension;
  EntityTable table{Buffer<Offset>::zeros(n_vertices + 1, executor),
                    Buffer<Mention>(n_cells * slots_per_cell, executor)};
  parallel_for(executor, n_cells,
               FileMentions<Entities>{entities, slots_per_cell, table.starts.data(), nullptr});
  counts_to_starts(table.starts);
  Buffer<Offset> next = table.starts.clone();
  parallel_for(executor, n_cells,
               FileMentions<Entities>{entities, slots_per_cell, next.data(), table.mentions.data()});
  parallel_for(executor, n_vertices, SortMentions{table.starts.data(), table.mentions.data()});
  return table;
}
} // namespace fela::internal
