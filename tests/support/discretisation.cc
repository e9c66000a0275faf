#include "support/discretisation.h"

#include <fela/fe/grid_generator.h>
#include <fela/fe/vector_tools.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_cg.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace fela::test
{
namespace
{
ReferenceCell reference_cell_of(Cells cells)
{
  constexpr CellKind kinds[] = {CellKind::triangle, CellKind::quadrilateral, CellKind::quadrilateral,
                                CellKind::tetrahedron, CellKind::hexahedron};
  return {kinds[static_cast<int>(cells)]};
}

/// Adds a cell under one of its symmetries.
void add_turned(MeshData &data, ReferenceCell cell, std::vector<Index> vertices, std::mt19937 &random)
{
  data.kinds.push_back(cell.kind);
  if (cell.is_simplex())
  {
    std::ranges::shuffle(vertices, random);
    data.cells.insert(data.cells.end(), vertices.begin(), vertices.end());
    return;
  }
  int axes[] = {0, 1, 2};
  std::shuffle(axes, axes + cell.dimension(), random);
  const int flips = static_cast<int>(random() % vertices.size());
  for (int v = 0; v < cell.n_vertices(); ++v)
    data.cells.push_back(
        vertices[flips ^ ((v & 1) << axes[0] | (v >> 1 & 1) << axes[1] | (v >> 2) << axes[2])]);
}
} // namespace

std::ostream &operator<<(std::ostream &out, const ElementCase &element)
{
  return out << (element.cells == Cells::mixed ? "mixed" : reference_cell_of(element.cells).name())
             << element.degree;
}

std::vector<ElementCase> every_element()
{
  std::vector<ElementCase> cases;
  for (const Cells cells :
       {Cells::triangles, Cells::quadrilaterals, Cells::mixed, Cells::tetrahedra, Cells::hexahedra})
    for (int degree = 1; degree <= (cells == Cells::quadrilaterals || cells == Cells::hexahedra ? 8 : 3);
         ++degree)
      cases.push_back({cells, degree});
  return cases;
}

Mesh scrambled_mesh(Cells cells, std::size_t n, std::size_t n_across)
{
  const ReferenceCell cell = reference_cell_of(cells);
  const int dim = cell.dimension(), n_vertices = cell.n_vertices();
  std::vector<std::size_t> slices(dim, n_across > 0 ? n_across : n);
  slices[0] = n;
  const Mesh regular =
      GridGenerator::subdivided_hyper_rectangle(cell.kind, slices, {0, 0, 0}, {1, 1, dim - 2.0});

  std::mt19937 random(1);
  std::uniform_real_distribution<double> jitter(-0.15, 0.15);
  std::vector<Index> names(regular.n_vertices());
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);

  MeshData data;
  const std::vector<double> points = regular.arrays().vertices.to_host();
  data.points.resize(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
  {
    const bool may_move = points[i] > 1e-9 && points[i] < 1 - 1e-9;
    data.points[names[i / dim] * dim + i % dim] =
        points[i] + (may_move ? jitter(random) / slices[i % dim] : 0);
  }

  std::vector<Index> corners = regular.arrays().cell_vertices.to_host();
  for (Index &vertex : corners)
    vertex = names[vertex];
  for (const BoundaryFace &face : regular.boundary_faces().to_host())
  {
    data.faces.push_back({{-1, -1, -1, -1}, face.id});
    for (int i = 0; i < cell.n_face_vertices(); ++i)
      data.faces.back().vertices[i] = corners[face.cell * n_vertices + cell.face_vertex(face.face, i)];
  }
  for (std::size_t c = 0; c < regular.n_cells(); ++c)
  {
    const Index *v = &corners[c * n_vertices];
    if (cells == Cells::mixed && c % 3 != 1)
    {
      add_turned(data, {CellKind::triangle}, {v[0], v[1], v[3]}, random);
      add_turned(data, {CellKind::triangle}, {v[0], v[3], v[2]}, random);
    }
    else
      add_turned(data, cell, {v, v + n_vertices}, random);
  }
  return Mesh(data);
}

AffineConstraints zero_on(const DoFHandler &dofs, const BoundaryIds &ids)
{
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, ids, 0.0, constraints);
  constraints.close();
  return constraints;
}

Vector solve(const Matrix &A, const Vector &b, const AffineConstraints &constraints)
{
  Vector x(b.size());
  SolverControl control(5000, 1e-14 * b.l2_norm());
  SolverCG<Vector>(control).solve(A, x, b, PreconditionJacobi(A));
  constraints.distribute(x);
  return x;
}

Vector solve(const DoFHandler &dofs, const AffineConstraints &constraints, const std::vector<Term> &terms)
{
  Matrix A;
  Vector b;
  Assembler(dofs, constraints).assemble(A, b, terms);
  return solve(A, b, constraints);
}

Vector interpolant(const DoFHandler &dofs, HostFunction function)
{
  Vector values;
  VectorTools::interpolate_on_host(dofs, function, values);
  return values;
}

double largest_difference(Vector u, const Vector &v)
{
  return (u -= v).linfty_norm();
}

std::vector<std::vector<double>> as_table(const Matrix &A)
{
  const auto starts = A.csr().pattern->row_starts.to_host();
  const auto columns = A.csr().pattern->columns.to_host();
  const auto values = A.csr().values.to_host();
  std::vector table(A.m(), std::vector<double>(A.n()));
  for (std::size_t row = 0; row < A.m(); ++row)
    for (Offset k = starts[row]; k < starts[row + 1]; ++k)
      table[row][columns[k]] = values[k];
  return table;
}
} // namespace fela::test
