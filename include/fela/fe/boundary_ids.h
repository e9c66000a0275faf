#pragma once

#include <fela/fe/mesh.h>

#include <initializer_list>
#include <vector>

namespace fela
{
/// A part of the boundary: one id, or a list such as `{0, 2}`.
struct BoundaryIds
{
  BoundaryIds(int id) : ids{id} {}
  BoundaryIds(std::initializer_list<int> list) : ids(list) {}
  BoundaryIds(std::vector<int> list) : ids(std::move(list)) {}

  /// All of Mesh::boundary_faces(), which includes any inner faces that have an id.
  static BoundaryIds all()
  {
    BoundaryIds result{};
    result.takes_all = true;
    return result;
  }

  /// The faces with one of the ids, each once. An id that no face has is an error. Waits.
  Buffer<BoundaryFace> faces_of(const Mesh &mesh) const;

  friend bool operator==(const BoundaryIds &, const BoundaryIds &) = default;

private:
  std::vector<int> ids;
  bool takes_all = false;
};
} // namespace fela
