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

/// Each cell's part, such that the parts are of about one size and have few faces in common: by METIS if Fela
/// has it and it finds such parts, and else along a space-filling curve.
/// @{
std::vector<int> partition(const Mesh &mesh, int n_parts);
std::vector<int> partition_along_curve(const Mesh &mesh, int n_parts);
/// @}

/// Shares out the mesh of rank 0, and returns this rank's part. Cells and vertices keep their order. Those of
/// the coarser meshes that are large enough to be balanced come along, with children on their parent's rank.
/// Collective, as are the functions above for the result.
Mesh distribute(const Mesh &mesh, const Communicator &communicator);

/// The same for a mesh that only rank 0 makes or reads, and frees afterwards.
Mesh distribute(FunctionRef<Mesh()> make, const Communicator &communicator,
                const Executor &executor = default_executor());

/// With a rank for each cell, and without the coarser meshes.
Mesh distribute(const Mesh &mesh, std::vector<int> ranks, const Communicator &communicator);
} // namespace fela::GridTools
