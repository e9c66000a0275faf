#pragma once

#include "support/discretisation.h"

#include <fela/base/hash.h>
#include <fela/fe/grid_tools.h>
#include <fela/matrix_free/multigrid.h>
#include <fela/solvers/solver_cg.h>

#include <gtest/gtest.h>

#include <cmath>

namespace fela::test
{
using CUDAWrappers::MatrixFree;

template <int dim>
inline constexpr Cells cubes = dim == 2 ? Cells::quadrilaterals : Cells::hexahedra;

inline Quadrature gauss(int n)
{
  return QGauss({CellKind::line}, n);
}

/// Between `low` and `low + 1`.
inline Vector random_vector(std::size_t n, std::size_t seed = 0, double low = -0.5)
{
  std::vector<double> values(n);
  for (std::size_t i = 0; i < n; ++i)
    values[i] = low + std::abs(hash_to_unit_interval(seed * n + i));
  return Vector(values);
}

template <typename To, typename From>
DeviceVector<To> converted(const DeviceVector<From> &v)
{
  DeviceVector<To> result(v.size());
  result = v;
  return result;
}

inline Mesh bent(const Mesh &mesh)
{
  return GridTools::transform(
      [&](const Coordinates &x) {
        return Coordinates{x[0] + 0.1 * std::sin(2 * x[1] + x[2]), x[1] + 0.2 * x[0] * x[0],
                           x[2] * (1 + 0.2 * x[0] * x[1])};
      },
      GridTools::with_second_order(mesh));
}

/// A function of the position at each quadrature point.
template <int dim, typename Number, typename Function>
Vector sampled(const MatrixFree<dim, Number> &data, const Function &function)
{
  const std::vector<double> points = data.quadrature_points().to_host();
  std::vector<double> values;
  for (std::size_t i = 0; i < points.size(); i += dim)
    values.push_back(function(Coordinates{points[i], points[i + 1], dim == 3 ? points[i + 2] : 0}));
  return Vector(values);
}

inline Matrix assembled(const DoFHandler &dofs, const AffineConstraints &constraints,
                        const std::vector<Term> &terms, int n_points_1d = 0)
{
  Matrix A;
  Assembler(dofs, constraints, {n_points_1d}).assemble(A, terms);
  return A;
}

/// In a product and on the diagonal, to round-off.
template <typename Number>
void expect_equal(const MatrixFreeOperator<Number> &A, const Matrix &reference)
{
  constexpr double tolerance = 2000 * std::numeric_limits<Number>::epsilon();
  const Vector x = random_vector(reference.n());
  Vector expected(x.size());
  reference.vmult(expected, x);
  DeviceVector<Number> y(x.size());
  y = std::numeric_limits<Number>::quiet_NaN();
  A.vmult(y, converted<Number>(x));
  EXPECT_LE(largest_difference(converted<double>(y), expected), tolerance * expected.linfty_norm());

  const Vector diagonal = reference.diagonal();
  EXPECT_LE(largest_difference(converted<double>(A.diagonal()), diagonal),
            tolerance * diagonal.linfty_norm());
}

template <typename VectorType, typename Operator, typename Preconditioner>
unsigned cg_steps(const Operator &A, VectorType &x, const VectorType &b, const Preconditioner &P,
                  double tolerance = 1e-8)
{
  x.reinit(b);
  SolverControl control(1000, tolerance * b.l2_norm());
  SolverCG<VectorType>(control).solve(A, x, b, P);
  return control.last_step();
}
} // namespace fela::test
