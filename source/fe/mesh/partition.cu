#include "fe/mesh/morton_curve.h"
#include "fe/mesh/parts.h"

#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>
#include <fela/fe/grid_tools.h>
#include <fela/lac/graph_partition.h>

#include <algorithm>
#include <numeric>

namespace fela::GridTools
{
namespace
{
struct KeyOfCell
{
  MeshView mesh;
  internal::MortonCurve curve;

  FELA_HOST_DEVICE void operator()(std::uint64_t &key, Offset cell) const { key = curve.key(mesh, cell); }
};

void require_parts(int n_parts)
{
  require(n_parts > 0, "a mesh cannot be cut into ", n_parts, " parts");
}

/// The graph of the cells that share a face.
std::optional<std::vector<int>> partition_dual_graph(const Mesh &mesh, int n_parts)
{
  const std::vector<std::array<Index, 2>> pairs = internal::neighbouring_cells(mesh.arrays());
  std::vector<Offset> starts(mesh.n_cells() + 1);
  for (const auto &pair : pairs)
    ++starts[pair[0]];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> neighbours(pairs.size());
  for (const auto &[cell, neighbour] : pairs)
    neighbours[--starts[cell]] = neighbour;
  return partition_graph(starts, neighbours, n_parts);
}

bool is_balanced(const std::vector<int> &parts, int n_parts)
{
  std::vector<std::size_t> sizes(n_parts);
  for (const int part : parts)
    ++sizes[part];
  const std::size_t share = (parts.size() + n_parts - 1) / n_parts;
  return std::ranges::max(sizes) <= share + share / 10;
}
} // namespace

std::vector<int> partition_along_curve(const Mesh &mesh, int n_parts)
{
  require_parts(n_parts);
  const Executor &executor = mesh.executor();
  Buffer<std::uint64_t> keys(mesh.n_cells(), executor);
  Buffer<Offset> cells = sequence<Offset>(keys.size(), executor);
  parallel_for(executor, keys.size(),
               entrywise(KeyOfCell{mesh.view(), internal::MortonCurve::through(mesh)}, keys.data(),
                         cells.const_data()));
  sort_by_key(keys, cells, internal::MortonCurve::key_bits);

  std::vector<int> parts(cells.size());
  for (std::size_t place = 0; const Offset cell : cells.to_host())
    parts[cell] = static_cast<int>(place++ * n_parts / parts.size());
  return parts;
}

std::vector<int> partition(const Mesh &mesh, int n_parts)
{
  require_parts(n_parts);
  // With only a few cells for each part, METIS may leave some parts far too large.
  const std::optional<std::vector<int>> parts = partition_dual_graph(mesh, n_parts);
  return parts && is_balanced(*parts, n_parts) ? *parts : partition_along_curve(mesh, n_parts);
}
} // namespace fela::GridTools
