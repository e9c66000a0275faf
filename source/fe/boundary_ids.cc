#include <fela/fe/boundary_ids.h>

#include <algorithm>
#include <set>

namespace fela
{
Buffer<BoundaryFace> BoundaryIds::faces_of(const Mesh &mesh) const
{
  std::vector<BoundaryFace> chosen;
  std::set<int> present = mesh.arrays().sharing.boundary_ids;
  for (const BoundaryFace &face : mesh.boundary_faces().to_host())
  {
    present.insert(face.id);
    const bool repeats =
        !chosen.empty() && chosen.back().cell == face.cell && chosen.back().face == face.face;
    if (!repeats && (takes_all || std::ranges::count(ids, face.id) > 0))
      chosen.push_back(face);
  }

  std::string list;
  for (const int id : present)
    list += concatenate(list.empty() ? "" : ", ", id);
  for (const int id : ids)
    require(present.contains(id), "no face has the boundary id ", id, "; the mesh has ", list);
  return Buffer<BoundaryFace>(chosen, mesh.executor());
}
} // namespace fela
