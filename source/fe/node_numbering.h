#pragma once

#include <fela/fe/finite_element.h>
#include <fela/fe/mesh.h>

namespace fela::internal
{
/// What kernels need to know of one node of a LagrangeBasis.
struct LocalNode
{
  std::array<int, ReferenceCell::max_vertices> vertex_weights = {};
  int weight_sum = 0;   ///< Zero past the last node of a triangle among quadrilaterals.
  int vertex = -1;      ///< That it lies at, if any.
  unsigned on_face = 0; ///< A bit for each face.
  /// The share of each of the mesh's nodes in its position.
  std::array<double, ReferenceCell::max_nodes> geometry_weights = {};
};

/// By kind of cell and node, with as many nodes for each kind as the first has.
Buffer<LocalNode> local_nodes(const Mesh &mesh, int degree);

struct NodeNumbering
{
  int nodes_per_cell = 0;
  Buffer<Index> cell_nodes;
  Buffer<double> support_points;
};

/// Finds which cells share which nodes, and numbers the nodes along a Morton curve through the cells.
NodeNumbering number_nodes(const Mesh &mesh, int degree);
} // namespace fela::internal
