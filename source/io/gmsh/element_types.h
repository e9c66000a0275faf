#pragma once

#include <fela/fe/reference_cell.h>

#include <string>
#include <vector>

namespace fela::Gmsh
{
struct ElementType
{
  int number; ///< Gmsh's.
  CellKind kind;
  int order;

  /// Where Gmsh lists each of the reference cell's nodes. Elements of 8 and 20 nodes lack the last ones.
  std::vector<int> places;

  int dimension() const { return places.size() == 1 ? 0 : ReferenceCell{kind}.dimension(); }

  /// As in "10-node tetrahedron".
  std::string name() const;
};

/// Throws InvalidInput with the type's name if Fela lacks it.
const ElementType &element_type(int number);
} // namespace fela::Gmsh
