#pragma once

#include "fe/mesh/parts.h"
#include "matrix_free/cell_maps.h"

/// What a CellGeometry is made from. Each gives the position of a node of a cell, x running fastest.
namespace fela::matrix_free
{
struct NodeOfMesh
{
  MeshView mesh;
  const Index *order;

  FELA_HOST_DEVICE Point<3> operator()(std::size_t cell, int node) const
  {
    int number = node;
    if (mesh.order == 2) // the mesh has its own numbering for these
    {
      const Lattice lattice{mesh.dimension, 3};
      const auto at = [&](int axis) { return lattice.along(axis, node) / 2.0; };
      number = internal::node_at({mesh.kind}, {at(0), at(1), at(2)});
    }
    const Coordinates x = mesh.node(order[cell], number);
    return {x[0], x[1], x[2]};
  }
};

struct NodeOfArrays
{
  Nodes vertices; // one to a "cell"
  int nodes_per_cell;
  const Index *cell_vertices;
  const Index *order;

  FELA_HOST_DEVICE Point<3> operator()(std::size_t cell, int node) const
  {
    const std::size_t place = std::size_t{1} * order[cell] * nodes_per_cell + node;
    return vertices(cell_vertices == nullptr ? place : cell_vertices[place], 0);
  }
};

struct CornerOf
{
  Nodes nodes;
  FELA_HOST_DEVICE Point<3> operator()(std::size_t cell, int bits) const
  {
    return nodes(cell, nodes.corner(bits));
  }
};

/// Up to degree 2, a parent's node is a corner of one of its children.
struct NodeOfParent
{
  Nodes children;

  FELA_HOST_DEVICE Point<3> operator()(std::size_t parent, int node) const
  {
    int child = 0, corner = 0;
    for (int axis = 0; axis < children.dim; ++axis)
    {
      const int place = children.along(axis, node);
      child |= (place == children.n_1d - 1 ? 1 : 0) << axis;
      corner |= (place > 0 ? 1 : 0) << axis;
    }
    return children((parent << children.dim) + child, children.corner(corner));
  }
};
} // namespace fela::matrix_free
