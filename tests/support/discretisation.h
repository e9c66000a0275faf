#pragma once

#include <fela/fe/assembler.h>
#include <fela/fe/boundary_conditions.h>

#include <ostream>
#include <vector>

/// What the tests of unknowns, constraints and assembly share.
namespace fela::test
{
using Matrix = Assembler::Matrix;
using Vector = Assembler::Vector;

enum class Cells
{
  triangles,
  quadrilaterals,
  mixed,
  tetrahedra,
  hexahedra
};

struct ElementCase
{
  Cells cells;
  int degree;
};

std::ostream &operator<<(std::ostream &out, const ElementCase &element);

/// Every kind of cell with every degree that it has.
std::vector<ElementCase> every_element();

/// The unit square or cube with GridGenerator's boundary ids. Its inner vertices are moved, all are
/// renumbered, and each cell is turned at random. It has `n` slices along x, and `n_across` or as many along
/// the other axes.
Mesh scrambled_mesh(Cells cells, std::size_t n, std::size_t n_across = 0);

AffineConstraints zero_on(const DoFHandler &dofs, const BoundaryIds &ids);

/// By conjugate gradients, nearly to round-off, with the constraints distributed.
Vector solve(const Matrix &A, const Vector &b, const AffineConstraints &constraints);
Vector solve(const DoFHandler &dofs, const AffineConstraints &constraints, const std::vector<Term> &terms);

Vector interpolant(const DoFHandler &dofs, HostFunction function);

double largest_difference(Vector u, const Vector &v);

std::vector<std::vector<double>> as_table(const Matrix &A);
} // namespace fela::test
