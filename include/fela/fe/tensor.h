#pragma once

#include <fela/base/types.h>

#include <cmath>
#include <type_traits>

namespace fela
{
namespace internal
{
template <typename Entry>
struct Innermost
{
  using Scalar = Entry;
};

template <typename Entry>
  requires requires { typename Entry::Scalar; }
struct Innermost<Entry>
{
  using Scalar = typename Entry::Scalar;
};
} // namespace internal

/// A few numbers, or a few rows of numbers, with the arithmetic of a vector space. It works in kernels.
template <int n, typename Entry = double>
struct SmallVector
{
  using Scalar = typename internal::Innermost<Entry>::Scalar;

  Entry entry[n];

  FELA_HOST_DEVICE Entry &operator[](int i) { return entry[i]; }
  FELA_HOST_DEVICE const Entry &operator[](int i) const { return entry[i]; }

  FELA_HOST_DEVICE SmallVector &operator+=(const SmallVector &other)
  {
    for (int i = 0; i < n; ++i)
      entry[i] += other[i];
    return *this;
  }

  FELA_HOST_DEVICE friend SmallVector operator*(const Scalar &factor, SmallVector v)
  {
    for (int i = 0; i < n; ++i)
      v[i] = factor * v[i];
    return v;
  }

  FELA_HOST_DEVICE friend SmallVector operator+(SmallVector a, const SmallVector &b) { return a += b; }
  FELA_HOST_DEVICE friend SmallVector operator-(const SmallVector &v) { return Scalar(-1) * v; }
  FELA_HOST_DEVICE friend SmallVector operator-(const SmallVector &a, const SmallVector &b) { return a + -b; }
};

/// A vector or a matrix, as in deal.II. `Tensor<1, 3>{}` is zero.
template <int rank, int dim, typename Number = double>
  requires(rank == 1 || rank == 2)
using Tensor = SmallVector<dim, std::conditional_t<rank == 1, Number, SmallVector<dim, Number>>>;

/// m rows of n numbers.
template <int m, int n, typename Number>
using SmallMatrix = SmallVector<m, SmallVector<n, Number>>;

/// A position in `dim` dimensions.
template <int dim>
using Point = SmallVector<dim>;

/// One T for each of n components. A scalar function's is a plain T.
template <int n, typename T = double>
using PerComponent = std::conditional_t<n == 1, T, SmallVector<n, T>>;

/// Component c of a PerComponent<n>.
template <int n, typename Values>
FELA_HOST_DEVICE auto &component(Values &values, [[maybe_unused]] int c)
{
  if constexpr (n == 1)
    return values;
  else
    return values[c];
}

/// The sum of the products of all entries.
/// @{
FELA_HOST_DEVICE inline double scalar_product(double a, double b)
{
  return a * b;
}

template <int n, typename Entry>
FELA_HOST_DEVICE auto scalar_product(const SmallVector<n, Entry> &a, const SmallVector<n, Entry> &b)
{
  const auto term = [&](int i) {
    if constexpr (requires { typename Entry::Scalar; })
      return scalar_product(a[i], b[i]);
    else
      return a[i] * b[i];
  };
  auto sum = term(0);
  for (int i = 1; i < n; ++i)
    sum += term(i);
  return sum;
}
/// @}

/// The sum of the squares of all entries.
template <typename T>
FELA_HOST_DEVICE auto norm_square(const T &a)
{
  return scalar_product(a, a);
}

/// The dot product.
template <int n, typename Number>
  requires(!requires { typename Number::Scalar; })
FELA_HOST_DEVICE Number operator*(const SmallVector<n, Number> &a, const SmallVector<n, Number> &b)
{
  return scalar_product(a, b);
}

/// A matrix times a vector.
template <int m, int n, typename Number>
FELA_HOST_DEVICE SmallVector<m, Number> operator*(const SmallMatrix<m, n, Number> &A,
                                                  const SmallVector<n, Number> &v)
{
  SmallVector<m, Number> product;
  for (int i = 0; i < m; ++i)
    product[i] = A[i] * v;
  return product;
}

/// Aᵀ.
template <int dim, typename Number>
FELA_HOST_DEVICE Tensor<2, dim, Number> transpose(const SmallMatrix<dim, dim, Number> &A)
{
  Tensor<2, dim, Number> result;
  for (int i = 0; i < dim; ++i)
    for (int j = 0; j < dim; ++j)
      result[i][j] = A[j][i];
  return result;
}

/// The sum of the diagonal.
template <int dim, typename Number>
FELA_HOST_DEVICE Number trace(const SmallMatrix<dim, dim, Number> &A)
{
  Number sum = A[0][0];
  for (int i = 1; i < dim; ++i)
    sum += A[i][i];
  return sum;
}

/// a × b.
template <typename Number = double>
FELA_HOST_DEVICE SmallVector<3, Number> cross_product_3d(const SmallVector<3, Number> &a,
                                                         const SmallVector<3, Number> &b)
{
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The determinant times the transposed inverse.
/// @{
template <typename Number>
FELA_HOST_DEVICE Tensor<2, 2, Number> cofactor(const SmallMatrix<2, 2, Number> &A)
{
  return {{{A[1][1], -A[1][0]}, {-A[0][1], A[0][0]}}};
}

template <typename Number>
FELA_HOST_DEVICE Tensor<2, 3, Number> cofactor(const SmallMatrix<3, 3, Number> &A)
{
  return {{cross_product_3d(A[1], A[2]), cross_product_3d(A[2], A[0]), cross_product_3d(A[0], A[1])}};
}
/// @}
} // namespace fela
