#pragma once

#include <fela/fe/reference_cell.h>

#include <array>
#include <vector>

namespace fela
{
/// Continuous Lagrange elements. The mesh decides the polynomials: of this degree in each variable on
/// quadrilaterals and hexahedra, and of this total degree on triangles and tetrahedra.
struct FiniteElement
{
  static constexpr int max_degree = 8;
  static constexpr int max_simplex_degree = 3;

  int degree = 1;
  int n_components = 1;
};

/// @name deal.II's names for them
/// @{
/// A scalar element.
constexpr FiniteElement FE_Q(int degree)
{
  return {degree};
}

inline constexpr auto &FE_SimplexP = FE_Q; ///< The same, since the mesh decides.

/// A vector-valued element.
constexpr FiniteElement FESystem(const FiniteElement &base, int copies)
{
  return {base.degree, base.n_components * copies};
}
/// @}

/// The scalar shape functions on one reference cell. Their nodes form a lattice, numbered with x running
/// fastest. Along every edge they lie at the Gauss-Lobatto points, so triangles and quadrilaterals fit.
class LagrangeBasis
{
public:
  /// A node's place in the lattice: from 0 to the degree in each direction.
  using Place = std::array<int, 3>;

  /// Throws InvalidInput for a degree that is not from 1 to highest_degree().
  LagrangeBasis(ReferenceCell reference_cell, int polynomial_degree);

  static int highest_degree(ReferenceCell reference_cell)
  {
    return reference_cell.is_simplex() ? FiniteElement::max_simplex_degree : FiniteElement::max_degree;
  }

  int n_nodes() const { return static_cast<int>(places.size()); }
  const Place &place(int node) const { return places[node]; }

  /// The node at a place, or -1.
  int node_at(const Place &place) const;

  /// Where a node lies in the reference cell.
  Coordinates unit_support_point(int node) const;

  /// Integers in proportion to each vertex's share in the place. Cells that share the node agree on them.
  std::array<int, ReferenceCell::max_vertices> vertex_weights(int node) const;

  /// Faces are numbered as in ReferenceCell.
  bool is_on_face(int node, int face) const;

  /// All shape functions at one point.
  std::vector<ValueAndGradient> evaluate(const Coordinates &at) const;

private:
  std::vector<ValueAndGradient> products(const Coordinates &at) const;

  ReferenceCell cell;
  int degree;
  std::vector<Place> places;
  std::vector<double> line_nodes;
  std::vector<double> combinations; ///< On a simplex, each shape function's coefficients of the monomials.
};
} // namespace fela
