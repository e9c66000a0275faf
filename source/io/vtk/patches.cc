#include "io/vtk/patches.h"

#include "fe/cell_kinds.h"

#include <algorithm>
#include <map>

namespace fela::internal
{
namespace
{
using Place = LagrangeBasis::Place;

/// The vertices of the parts of one cell, one part after the other.
using Division = std::vector<int>;

void add_cube(const LagrangeBasis &basis, ReferenceCell reference, const Place &corner, Division &division)
{
  for (int v = 0; v < reference.n_vertices(); ++v)
  {
    const int y = (v >> 1) & 1;
    const int x = (v & 1) ^ y; // VTK goes round each layer
    division.push_back(basis.node_at({corner[0] + x, corner[1] + y, corner[2] + (v >> 2)}));
  }
}

/// In the coordinates x + y + z, y + z and z, the reference simplex is a union of paths across the lattice's
/// cubes.
void add_simplices(const LagrangeBasis &basis, int dimension, const Place &corner, Division &division)
{
  Place axes = {0, 1, 2};
  do
  {
    std::vector<int> path;
    Place sums = corner;
    for (int v = 0; v <= dimension && sums[0] >= sums[1] && sums[1] >= sums[2]; ++v)
    {
      path.push_back(basis.node_at({sums[0] - sums[1], sums[1] - sums[2], sums[2]}));
      ++sums[axes[v % dimension]];
    }
    if (std::ssize(path) <= dimension)
      continue;
    if (axes[1] != (axes[0] + 1) % 3)
      std::swap(path[0], path[1]); // an odd order of axes gives a negative volume
    division.insert(division.end(), path.begin(), path.end());
  } while (std::next_permutation(axes.begin(), axes.begin() + dimension));
}

Division divide(ReferenceCell reference, int degree)
{
  const LagrangeBasis basis(reference, degree);
  Division division;
  for (int z = 0; z < (reference.dimension() == 3 ? degree : 1); ++z)
    for (int y = 0; y < degree; ++y)
      for (int x = 0; x < degree; ++x)
        if (reference.is_simplex())
          add_simplices(basis, reference.dimension(), {x, y, z}, division);
        else
          add_cube(basis, reference, {x, y, z}, division);
  return division;
}

std::uint8_t vtk_type(CellKind kind)
{
  constexpr std::uint8_t types[] = {3, 5, 9, 10, 12};
  return types[static_cast<int>(kind)];
}

/// For each node of a lattice, the shape functions that do not vanish there and their values.
using Interpolation = std::vector<std::vector<std::pair<int, double>>>;

Interpolation interpolation(ReferenceCell reference, int degree, int lattice_degree)
{
  const LagrangeBasis basis(reference, degree);
  const LagrangeBasis lattice(reference, lattice_degree);
  Interpolation weights(lattice.n_nodes());
  for (int node = 0; node < lattice.n_nodes(); ++node)
    if (degree == lattice_degree)
      weights[node] = {{node, 1}};
    else
      for (int i = 0; const ValueAndGradient &shape : basis.evaluate(lattice.unit_support_point(node)))
      {
        if (shape.value != 0)
          weights[node].emplace_back(i, shape.value);
        ++i;
      }
  return weights;
}

template <typename Make>
auto for_each_kind(const Mesh &mesh, const Make &make)
{
  std::map<CellKind, std::invoke_result_t<Make, ReferenceCell>> tables;
  for (const ReferenceCell reference : kinds_in(mesh))
    tables[reference.kind] = make(reference);
  return tables;
}
} // namespace

Patches::Patches(const DoFHandler &nodes)
    : lattice(nodes), cell_nodes(nodes.cell_nodes().to_host()), kinds(nodes.get_mesh().cell_kinds())
{
  const auto divisions = for_each_kind(
      nodes.get_mesh(), [&](ReferenceCell reference) { return divide(reference, nodes.get_fe().degree); });
  for (std::size_t cell = 0; cell < kinds.size(); ++cell)
  {
    const std::size_t n_vertices = ReferenceCell{kinds[cell]}.n_vertices();
    const Division &division = divisions.at(kinds[cell]);
    for (std::size_t k = 0; k < division.size(); k += n_vertices)
    {
      for (std::size_t v = 0; v < n_vertices; ++v)
        connectivity.push_back(cell_nodes[cell * nodes.nodes_per_cell() + division[k + v]]);
      ends.push_back(std::ssize(connectivity));
      types.push_back(vtk_type(kinds[cell]));
    }
  }
  parts_per_cell = types.size() / kinds.size();
}

std::vector<double> Patches::evaluate(const DoFHandler &dofs, const std::vector<double> &values) const
{
  const auto weights = for_each_kind(dofs.get_mesh(), [&](ReferenceCell reference) {
    return interpolation(reference, dofs.get_fe().degree, lattice.get_fe().degree);
  });
  const std::vector<Index> own_nodes = dofs.cell_nodes().to_host();
  const std::size_t n_components = dofs.n_components();
  std::vector<double> result(lattice.n_nodes() * n_components);
  std::vector<bool> is_done(lattice.n_nodes());
  for (std::size_t cell = 0; cell < kinds.size(); ++cell)
  {
    const Interpolation &table = weights.at(kinds[cell]);
    for (std::size_t k = 0; k < table.size(); ++k)
    {
      const std::size_t node = cell_nodes[cell * lattice.nodes_per_cell() + k];
      if (is_done[node])
        continue;
      is_done[node] = true;
      for (const auto &[i, weight] : table[k])
        for (std::size_t c = 0; c < n_components; ++c)
          result[node * n_components + c] +=
              weight * values[own_nodes[cell * dofs.nodes_per_cell() + i] * n_components + c];
    }
  }
  return result;
}
} // namespace fela::internal
