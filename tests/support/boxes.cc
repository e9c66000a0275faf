#include "support/boxes.h"

#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>

#include <cmath>
#include <map>

namespace fela::test
{
namespace
{
struct Shape
{
  double value;
  Point gradient;
};

double dot(const Point &a, const Point &b)
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Shape shape(const Box &box, int vertex, int gauss_point)
{
  Shape result{1, {1, 1, 1}};
  for (int d = 0; d < 3; ++d)
  {
    const bool is_upper = (vertex >> d & 1) != 0;
    const double factor = 0.5 + (is_upper == ((gauss_point >> d & 1) != 0) ? 1 : -1) / std::sqrt(12.0);
    result.value *= factor;
    for (int e = 0; e < 3; ++e)
      result.gradient[e] *= e != d ? factor : (is_upper ? 1 : -1) / box.cell_size[d];
  }
  return result;
}

/// `form(cell, test, trial, test component, trial component)` is the integrand.
template <typename Form>
HostMatrix assemble(const Box &box, int components, const Form &form)
{
  std::array<std::array<Shape, 8>, 8> shapes{};
  for (int k = 0; k < 64; ++k)
    shapes[k / 8][k % 8] = shape(box, k / 8, k % 8);

  std::vector<std::map<std::size_t, double>> rows(box.n_nodes() * components);
  for (std::size_t lowest = 0; lowest < box.n_nodes(); ++lowest)
  {
    const auto cell = box.lattice(lowest);
    if (cell[0] == box.cells[0] || cell[1] == box.cells[1] || cell[2] == box.cells[2])
      continue;
    const auto unknown = [&](int i) {
      const int v = i / components;
      return (lowest + (v & 1) + (box.cells[0] + 1) * ((v >> 1 & 1) + (box.cells[1] + 1) * (v >> 2))) *
                 components +
             i % components;
    };
    for (int i = 0; i < 8 * components; ++i)
      for (int j = 0; j < 8 * components; ++j)
      {
        double &entry = rows[unknown(i)][unknown(j)];
        for (int q = 0; q < 8; ++q)
          entry += form(cell, shapes[i / components][q], shapes[j / components][q], i % components,
                        j % components) /
                   8;
      }
  }

  HostMatrix A{rows.size()};
  for (const auto &row : rows)
  {
    for (const auto &[column, value] : row)
      A.add(column, value);
    A.end_row();
  }
  return A;
}
} // namespace

std::array<int, 3> Box::lattice(std::size_t node) const
{
  const int i = static_cast<int>(node);
  return {i % (cells[0] + 1), i / (cells[0] + 1) % (cells[1] + 1), i / (cells[0] + 1) / (cells[1] + 1)};
}

Values Box::coordinates() const
{
  Values xyz(3 * n_nodes());
  for (std::size_t k = 0; k < xyz.size(); ++k)
    xyz[k] = lattice(k / 3)[k % 3] * cell_size[k % 3];
  return xyz;
}

HostMatrix Box::diffusion(const std::function<double(std::array<int, 3>)> &a, const Point &wind) const
{
  return assemble(*this, 1, [&](auto cell, const Shape &v, const Shape &u, int, int) {
    return a(cell) * dot(v.gradient, u.gradient) +
           (v.value + dot(wind, v.gradient) / 2) * dot(wind, u.gradient);
  });
}

HostMatrix Box::elasticity() const
{
  return assemble(*this, 3, [](auto, const Shape &v, const Shape &u, int i, int j) {
    return 1.5 * v.gradient[i] * u.gradient[j] + v.gradient[j] * u.gradient[i] +
           (i == j ? dot(v.gradient, u.gradient) : 0);
  });
}

std::vector<std::size_t> Box::left_face(int components) const
{
  std::vector<std::size_t> unknowns;
  for (std::size_t i = 0; i < n_nodes() * components; ++i)
    if (lattice(i / components)[0] == 0)
      unknowns.push_back(i);
  return unknowns;
}

HostMatrix fixed(HostMatrix A, const std::vector<std::size_t> &unknowns, double diagonal)
{
  for (const std::size_t i : unknowns)
  {
    for (Offset k = A.row_starts[i]; k < A.row_starts[i + 1]; ++k)
      A.values[k] = A(A.columns[k], i) = 0;
    A(i, i) = diagonal;
  }
  return A;
}

HostMatrix with_dense_row(const HostMatrix &grid)
{
  const std::size_t n = grid.n_rows();
  HostMatrix A{n + 1};
  for (std::size_t i = 0; i < n; ++i)
  {
    for (Offset k = grid.row_starts[i]; k < grid.row_starts[i + 1]; ++k)
      A.add(grid.columns[k], grid.values[k] + (grid.values[k] > 0 ? 1e-3 : 0));
    A.add(n, -1e-3);
    A.end_row();
  }
  for (std::size_t j = 0; j <= n; ++j)
    A.add(j, j < n ? -1e-3 : 1e-3 * n);
  A.end_row();
  return A;
}

Outcome solve_with_amg(const HostMatrix &A, const AMGData &data, Values b)
{
  if (b.empty())
    b.assign(A.n_rows(), 1);
  const auto matrix = A.on_device();
  const PreconditionAMG<double> amg(matrix, data);
  const auto rhs = to_device(b);
  DeviceVector<double> x(b.size());
  SolverControl control(300, 1e-8 * rhs.l2_norm());
  if (data.symmetric)
    SolverCG(control).solve(matrix, x, rhs, amg);
  else
    SolverBicgstab(control).solve(matrix, x, rhs, amg);
  return {control.last_step(), A.relative_residual(to_host(x), b), amg.statistics(), to_host(x)};
}
} // namespace fela::test
