#pragma once

#include <fela/fe/mesh.h>

/// Meshes made in an executor's memory. The faces at the lower and upper end of axis d have the boundary ids
/// 2d and 2d + 1, named "left", "right", "bottom", "top" in 2D, and "left", "right", "front", "back",
/// "bottom", "top" in 3D.
namespace fela::GridGenerator
{
/// A box of `repetitions[d]` slices along each of the two or three axes. Triangles come two to a brick, and
/// tetrahedra six, around its main diagonal. Vertices are numbered with x running fastest, and cells along a
/// Z-shaped curve.
Mesh subdivided_hyper_rectangle(CellKind kind, const std::vector<std::size_t> &repetitions,
                                const Coordinates &lower, const Coordinates &upper,
                                const Executor &executor = default_executor());

/// The unit square or cube.
Mesh subdivided_hyper_cube(CellKind kind, std::size_t repetitions,
                           const Executor &executor = default_executor());
} // namespace fela::GridGenerator
