#pragma once

#include <fela/fe/mesh.h>

#include <deal.II/grid/tria.h>

inline void copy_mesh(const fela::Mesh &mesh, dealii::Triangulation<3> &triangulation)
{
  const std::vector<double> x = mesh.arrays().vertices.to_host();
  const std::vector<fela::Index> corners = mesh.arrays().cell_vertices.to_host();
  std::vector<dealii::Point<3>> vertices;
  for (std::size_t i = 0; i < x.size(); i += 3)
    vertices.emplace_back(x[i], x[i + 1], x[i + 2]);
  std::vector<dealii::CellData<3>> cells(mesh.n_cells());
  for (std::size_t c = 0; c < cells.size(); ++c)
    cells[c].vertices.assign(&corners[8 * c], &corners[8 * c] + 8);
  triangulation.create_triangulation(vertices, cells, {});
}
