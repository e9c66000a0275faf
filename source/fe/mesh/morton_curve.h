#pragma once

#include <fela/fe/mesh.h>

#include <cstdint>

namespace fela::internal
{
/// Orders cells along a Z-shaped curve through a cube around the mesh.
struct MortonCurve
{
  static constexpr int bits_per_axis = 20;
  static constexpr int key_bits = 3 * bits_per_axis;

  Coordinates corner;
  double width;

  /// Waits.
  static MortonCurve through(const Mesh &mesh);

  /// The place of a cell's centre on the curve.
  FELA_HOST_DEVICE std::uint64_t key(const MeshView &mesh, std::size_t cell) const
  {
    const int n_vertices = mesh.reference_cell(cell).n_vertices();
    std::uint64_t interleaved = 0;
    for (int d = 0; d < mesh.dimension; ++d)
    {
      double sum = 0;
      for (int v = 0; v < n_vertices; ++v)
        sum += mesh.vertices[static_cast<std::size_t>(mesh.vertices_of(cell)[v]) * mesh.dimension + d];
      const double fraction = (sum / n_vertices - corner[d]) / width;
      interleaved |= to_every_third_bit(static_cast<std::uint64_t>(fraction * ((1 << bits_per_axis) - 1)))
                     << d;
    }
    return interleaved;
  }

  FELA_HOST_DEVICE static std::uint64_t to_every_third_bit(std::uint64_t x)
  {
    x = (x | x << 32) & 0x001f00000000ffff;
    x = (x | x << 16) & 0x001f0000ff0000ff;
    x = (x | x << 8) & 0x100f00f00f00f00f;
    x = (x | x << 4) & 0x10c30c30c30c30c3;
    return (x | x << 2) & 0x1249249249249249;
  }
};
} // namespace fela::internal
