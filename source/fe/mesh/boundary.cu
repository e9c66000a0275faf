#include "fe/mesh/entity_table.h"
#include "fe/mesh/parts.h"

#include <algorithm>
#include <tuple>

namespace fela::internal
{
namespace
{
struct Faces
{
  MeshView mesh;
  FELA_HOST_DEVICE VertexSet operator()(std::size_t cell, int face) const
  {
    return face_vertices(mesh, cell, face);
  }
};

/// Marks the faces that have one cell, and gives the lowest slot of a third cell on any face.
struct MarkOuterFaces
{
  EntityTable::View table;
  std::uint8_t *is_outer;

  FELA_HOST_DEVICE Offset operator()(std::size_t vertex) const
  {
    Offset surplus = Min<Offset>::identity();
    table.for_each_entity(vertex, [&](const Mention *mentions, Offset n_cells) {
      if (n_cells == 1)
        is_outer[mentions[0].slot] = 1;
      else if (n_cells > 2 && mentions[2].slot < surplus)
        surplus = mentions[2].slot;
    });
    return surplus;
  }
};

struct LocateFaces
{
  EntityTable::View table;
  const MeshData::Face *faces;
  Offset *slots;

  FELA_HOST_DEVICE void operator()(std::size_t k) const
  {
    VertexSet set;
    for (int i = 0; i < 4; ++i)
      if (faces[k].vertices[i] >= 0)
        set.insert(faces[k].vertices[i]);
    slots[k] = table.first_slot(set);
  }
};

std::vector<Offset> locate(const EntityTable &table, std::span<const MeshData::Face> faces)
{
  const Executor &executor = table.starts.executor();
  const Buffer<MeshData::Face> uploaded(faces, executor);
  Buffer<Offset> slots(faces.size(), executor);
  parallel_for(executor, faces.size(), LocateFaces{table.view(), uploaded.data(), slots.data()});
  return slots.to_host();
}
} // namespace

std::vector<std::array<Index, 2>> neighbouring_cells(const Mesh::Arrays &mesh)
{
  const int n_faces = ReferenceCell{mesh.kind}.n_faces();
  const EntityTable table = tabulate_entities(mesh, n_faces, Faces{mesh.view()});
  const std::vector<Offset> starts = table.starts.to_host();
  const std::vector<Mention> mentions = table.mentions.to_host();
  std::vector<std::array<Index, 2>> pairs;
  for (std::size_t vertex = 0; vertex + 1 < starts.size(); ++vertex)
    for (Offset k = starts[vertex] + 1; k < starts[vertex + 1]; ++k)
      if (mentions[k].is_same_entity(mentions[k - 1]))
        pairs.push_back({static_cast<Index>(mentions[k - 1].slot / n_faces),
                         static_cast<Index>(mentions[k].slot / n_faces)});
  return pairs;
}

Buffer<BoundaryFace> sorted_faces(std::vector<BoundaryFace> faces, const Executor &executor)
{
  std::ranges::sort(faces, {}, [](const BoundaryFace &f) { return std::tuple(f.cell, f.face, f.id); });
  faces.erase(std::unique(faces.begin(), faces.end()), faces.end());
  return upload(faces, executor);
}

Buffer<BoundaryFace> find_boundary(const Mesh::Arrays &mesh, std::span<const MeshData::Face> listed)
{
  const Executor &executor = mesh.vertices.executor();
  const int n_faces = ReferenceCell{mesh.kind}.n_faces();
  const EntityTable table = tabulate_entities(mesh, n_faces, Faces{mesh.view()});

  auto marks = Buffer<std::uint8_t>::zeros(table.mentions.size(), executor);
  const Offset surplus = parallel_reduce(executor, table.starts.size() - 1,
                                         MarkOuterFaces{table.view(), marks.data()}, Min<Offset>{});
  if (surplus != Min<Offset>::identity())
    throw TangledCell(surplus / n_faces, describe_cell(mesh, surplus / n_faces) +
                                             " overlaps others: it is the third cell on a face");

  std::vector<std::uint8_t> lacks_id = marks.to_host();
  std::vector<BoundaryFace> faces;
  const auto add = [&](std::size_t slot, int id) {
    faces.push_back({static_cast<Index>(slot / n_faces), static_cast<int>(slot % n_faces), id});
    lacks_id[slot] = 0;
  };
  const std::vector<Offset> slots = locate(table, listed);
  for (std::size_t k = 0; k < listed.size(); ++k)
  {
    if (slots[k] < 0)
      throw InvalidInput(concatenate("a face with the id ", listed[k].id, " at ",
                                     describe_vertex(mesh, listed[k].vertices[0]), " belongs to no cell"));
    add(slots[k], listed[k].id);
  }
  for (std::size_t slot = 0; slot < lacks_id.size(); ++slot)
    if (lacks_id[slot] != 0)
      add(slot, 0);
  return sorted_faces(std::move(faces), executor);
}
} // namespace fela::internal
