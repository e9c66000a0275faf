#include "fe/mesh/parts.h"

#include <fela/fe/grid_tools.h>

#include <algorithm>
#include <optional>

namespace fela::GridTools
{
namespace
{
template <typename T>
using ByRank = std::map<int, std::vector<T>>;

/// A vertex that several ranks have, and one of them.
struct CommonVertex
{
  int rank;
  Index vertex;
};

/// One mesh, cut up for the ranks on the host. Cells and vertices keep their order.
struct Pieces
{
  Pieces() = default;

  Pieces(const Mesh &mesh, const std::vector<int> &ranks)
  {
    const Mesh::Arrays &whole = mesh.arrays();
    cell_vertices = by_cell(whole.cell_vertices, ranks);
    midpoints = by_cell(whole.midpoints, ranks);
    material_ids = by_cell(whole.material_ids, ranks);
    share_out_faces(whole.boundary_faces.to_host(), ranks);
    share_out_vertices(whole.vertices.to_host(), mesh.dimension());
  }

  ByRank<double> vertices;
  ByRank<Index> cell_vertices;
  ByRank<double> midpoints;
  ByRank<int> material_ids;
  ByRank<BoundaryFace> faces;
  ByRank<CommonVertex> common_vertices;

private:
  template <typename T>
  static ByRank<T> by_cell(const Buffer<T> &array, const std::vector<int> &ranks)
  {
    const std::vector<T> values = array.to_host();
    const std::size_t width = values.size() / ranks.size();
    ByRank<T> pieces;
    for (std::size_t cell = 0; cell < ranks.size(); ++cell)
      std::copy_n(values.data() + cell * width, width, std::back_inserter(pieces[ranks[cell]]));
    return pieces;
  }

  void share_out_faces(const std::vector<BoundaryFace> &all, const std::vector<int> &ranks)
  {
    std::vector<Index> n_cells(std::ranges::max(ranks) + 1), new_numbers(ranks.size());
    std::ranges::transform(ranks, new_numbers.begin(), [&](int rank) { return n_cells[rank]++; });
    for (const auto &[cell, face, id] : all)
      faces[ranks[cell]].push_back({new_numbers[cell], face, id});
  }

  void share_out_vertices(const std::vector<double> &coordinates, std::size_t dimension)
  {
    const std::size_t n_vertices = coordinates.size() / dimension;
    std::vector<Index> new_numbers(n_vertices);
    std::vector<int> last_rank(n_vertices, -1);
    std::map<Index, std::vector<CommonVertex>> holders;
    for (auto &[rank, corners] : cell_vertices)
    {
      std::vector<Index> used = corners;
      std::erase(used, -1);
      std::ranges::sort(used);
      used.erase(std::unique(used.begin(), used.end()), used.end());
      for (Index next = 0; const Index vertex : used)
      {
        if (last_rank[vertex] >= 0)
          holders.try_emplace(vertex, 1, CommonVertex{last_rank[vertex], new_numbers[vertex]})
              .first->second.push_back({rank, next});
        last_rank[vertex] = rank;
        new_numbers[vertex] = next++;
        std::copy_n(&coordinates[vertex * dimension], dimension, std::back_inserter(vertices[rank]));
      }
      for (Index &corner : corners)
        corner = corner < 0 ? corner : new_numbers[corner];
    }

    for (const auto &entry : holders)
      for (const auto &[rank, vertex] : entry.second)
        for (const CommonVertex &other : entry.second)
          if (other.rank != rank)
            common_vertices[rank].push_back({other.rank, vertex});
  }
};

template <typename T>
std::vector<T> scatter(const ByRank<T> &pieces, const Communicator &communicator)
{
  return std::move(communicator.exchange(pieces)[0]);
}

std::map<std::string, int> broadcast_names(const std::map<std::string, int> &names,
                                           const Communicator &communicator)
{
  std::vector<std::pair<std::string, int>> list(names.begin(), names.end());
  list.resize(communicator.broadcast(list.size()));
  for (auto &[name, id] : list)
  {
    name = communicator.broadcast(name);
    id = communicator.broadcast(id);
  }
  return {list.begin(), list.end()};
}

/// What all ranks know alike. Only rank 0 has the whole.
Mesh::Arrays broadcast_outline(const Mesh *whole, const Communicator &communicator)
{
  Mesh::Arrays part = whole != nullptr ? internal::without_arrays(*whole) : Mesh::Arrays{};
  part.kind = communicator.broadcast(part.kind);
  part.mixed = communicator.broadcast(part.mixed);
  part.order = communicator.broadcast(part.order);
  part.material_names = broadcast_names(part.material_names, communicator);
  part.boundary_names = broadcast_names(part.boundary_names, communicator);
  const std::set<int> ids = whole != nullptr ? whole->boundary_ids() : std::set<int>{};
  const std::vector<int> list = communicator.broadcast(std::vector(ids.begin(), ids.end()));
  part.sharing = {communicator,
                  {},
                  communicator.broadcast(whole != nullptr ? whole->n_global_cells() : 0),
                  {list.begin(), list.end()}};
  return part;
}

/// Shares out a mesh and the `n_coarser` before it. `ranks` is for the cells of the coarsest of those, and
/// afterwards for those of the finest.
Mesh scatter_levels(const Mesh *whole, int n_coarser, std::vector<int> &ranks,
                    const Communicator &communicator, const Executor &executor)
{
  Mesh::Arrays part = broadcast_outline(whole, communicator);
  if (n_coarser > 0)
  {
    part.coarser = std::make_shared<const Mesh>(scatter_levels(whole != nullptr ? whole->coarser() : nullptr,
                                                               n_coarser - 1, ranks, communicator, executor));
    const int dimension = part.coarser->dimension();
    std::vector<int> of_children(ranks.size() << dimension);
    for (std::size_t cell = 0; cell < of_children.size(); ++cell)
      of_children[cell] = ranks[cell >> dimension];
    ranks = std::move(of_children);
  }

  Pieces pieces;
  communicator.fail_together([&] { pieces = whole != nullptr ? Pieces(*whole, ranks) : Pieces(); });
  part.vertices = internal::upload(scatter(pieces.vertices, communicator), executor);
  part.cell_vertices = internal::upload(scatter(pieces.cell_vertices, communicator), executor);
  part.midpoints = internal::upload(scatter(pieces.midpoints, communicator), executor);
  part.material_ids = internal::upload(scatter(pieces.material_ids, communicator), executor);
  part.boundary_faces = internal::upload(scatter(pieces.faces, communicator), executor);
  for (const auto &[other, vertex] : scatter(pieces.common_vertices, communicator))
    part.sharing.common_vertices[other].push_back(vertex);
  return Mesh(std::move(part));
}

void require_whole(const Mesh &mesh)
{
  require(mesh.communicator().size() == 1, "the mesh is distributed already");
}
} // namespace

Mesh distribute(FunctionRef<Mesh()> make, const Communicator &communicator, const Executor &executor)
{
  constexpr std::size_t enough_to_balance = 64; // cells for each rank
  std::optional<Mesh> whole;
  std::vector<int> ranks;
  int n_coarser = 0;
  communicator.fail_together([&] {
    if (communicator.rank() != 0)
      return;
    const Mesh *level = &whole.emplace(make());
    require_whole(*level);
    const std::size_t fewest_cells = communicator.size() == 1 ? 0 : enough_to_balance * communicator.size();
    for (; level->coarser() != nullptr && level->coarser()->n_cells() >= fewest_cells; ++n_coarser)
      level = level->coarser();
    ranks = communicator.size() == 1 ? std::vector<int>(level->n_cells())
                                     : partition(*level, communicator.size());
  });
  if (communicator.size() == 1 && whole && whole->executor() == executor)
    return *whole;
  return scatter_levels(whole ? &*whole : nullptr, communicator.broadcast(n_coarser), ranks, communicator,
                        executor);
}

Mesh distribute(const Mesh &mesh, const Communicator &communicator)
{
  return distribute([&] { return mesh; }, communicator, mesh.executor());
}

Mesh distribute(const Mesh &mesh, std::vector<int> ranks, const Communicator &communicator)
{
  const bool is_first = communicator.rank() == 0;
  communicator.fail_together([&] {
    if (!is_first)
      return;
    require_whole(mesh);
    require(ranks.size() == mesh.n_cells(), "there are ", ranks.size(), " ranks for ", mesh.n_cells(),
            " cells");
    for (std::size_t cell = 0; cell < ranks.size(); ++cell)
      require(ranks[cell] >= 0 && ranks[cell] < communicator.size(), "cell ", cell, " is given to rank ",
              ranks[cell], ", but there are ", communicator.size(), ", counted from 0");
  });
  return scatter_levels(is_first ? &mesh : nullptr, 0, ranks, communicator, mesh.executor());
}
} // namespace fela::GridTools
