#pragma once

#include <fela/fe/mesh.h>

#include <functional>

namespace fela::GridTools
{
/// Splits every cell into 2^dimension, `times` times. Ids and curved geometry are kept, the vertices keep
/// their numbers, and Mesh::coarser() leads back.
Mesh refine_global(const Mesh &mesh, unsigned int times = 1);

/// Moves every node to its image. The function runs on the calling thread. Throws TangledCell if it folds or
/// mirrors a cell. The coarser meshes move too, and end before the first that would be tangled.
Mesh transform(const std::function<Coordinates(const Coordinates &)> &function, const Mesh &mesh);

/// The same mesh with second-order geometry, whose edges a transform() can bend.
Mesh with_second_order(const Mesh &mesh);
} // namespace fela::GridTools
