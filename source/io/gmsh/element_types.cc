#include "io/gmsh/element_types.h"

#include <fela/base/exceptions.h>

#include <map>

namespace fela::Gmsh
{
namespace
{
[[noreturn]] void refuse_type(int number)
{
  const std::map<int, const char *> names = {
      {6, "6-node prism"},           {7, "5-node pyramid"},         {13, "18-node prism"},
      {14, "14-node pyramid"},       {18, "15-node prism"},         {19, "13-node pyramid"},
      {20, "9-node triangle"},       {21, "10-node triangle"},      {22, "12-node triangle"},
      {23, "15-node triangle"},      {24, "15-node triangle"},      {25, "21-node triangle"},
      {26, "4-node line"},           {27, "5-node line"},           {28, "6-node line"},
      {29, "20-node tetrahedron"},   {30, "35-node tetrahedron"},   {31, "56-node tetrahedron"},
      {36, "16-node quadrilateral"}, {37, "25-node quadrilateral"}, {38, "36-node quadrilateral"},
      {92, "64-node hexahedron"},    {93, "125-node hexahedron"}};
  const auto known = names.find(number);
  throw InvalidInput(concatenate(
      "the element type ", number, known == names.end() ? "" : concatenate(", the ", known->second, ','),
      " is not supported: Fela has triangles, quadrilaterals, tetrahedra and hexahedra of "
      "order 1 or 2"));
}
} // namespace

std::string ElementType::name() const
{
  return concatenate(places.size(), "-node ", ReferenceCell{kind}.name());
}

const ElementType &element_type(int number)
{
  using enum CellKind;
  static const ElementType types[] = {
      {4, tetrahedron, 1, {0, 1, 2, 3}},
      {5, hexahedron, 1, {0, 1, 3, 2, 4, 5, 7, 6}},
      {2, triangle, 1, {0, 1, 2}},
      {3, quadrilateral, 1, {0, 1, 3, 2}},
      {1, line, 1, {0, 1}},
      {15, line, 1, {0}}, // a point
      {8, line, 2, {0, 1, 2}},
      {9, triangle, 2, {0, 1, 2, 3, 4, 5}},
      {16, quadrilateral, 2, {0, 1, 3, 2, 7, 5, 4, 6}},
      {10, quadrilateral, 2, {0, 1, 3, 2, 7, 5, 4, 6, 8}},
      {11, tetrahedron, 2, {0, 1, 2, 3, 4, 5, 6, 7, 9, 8}},
      {17, hexahedron, 2, {0, 1, 3, 2, 4, 5, 7, 6, 9, 11, 8, 13, 17, 18, 16, 19, 10, 12, 15, 14}},
      {12, hexahedron, 2, {0,  1,  3,  2,  4,  5,  7,  6,  9,  11, 8,  13, 17, 18,
                           16, 19, 10, 12, 15, 14, 22, 23, 21, 24, 20, 25, 26}}};
  for (const ElementType &type : types)
    if (type.number == number)
      return type;
  refuse_type(number);
}
} // namespace fela::Gmsh
