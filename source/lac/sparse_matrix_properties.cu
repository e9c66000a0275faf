#include <fela/base/atomics.h>
#include <fela/lac/rows.h>
#include <fela/lac/sparse_matrix.h>

#include <algorithm>
#include <cmath>

namespace fela::CUDAWrappers
{
namespace
{
template <typename Number>
struct SumMagnitudes
{
  CsrView<Number> A;
  Number *sums;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    double sum = 0;
    for (Offset k = A.begin(row) + team.rank, end = A.end(row); k < end; k += team.size)
      sum += std::abs(A.values[k]);
    sum = team.reduce(sum, Sum<double>{});
    if (team.is_leader())
      sums[row] = static_cast<Number>(sum);
  }
};

template <typename Number>
struct ReadDiagonal
{
  CsrView<Number> A;
  Number *diagonal;
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    diagonal[i] = entry_or_zero(A, static_cast<Index>(i), static_cast<Index>(i));
  }
};

template <typename Number>
struct CompareWithMirror
{
  CsrView<Number> A;
  const Number *diagonal;
  double tolerance;
  int *differs;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = A.begin(row) + team.rank, end = A.end(row); k < end; k += team.size)
    {
      const Index column = A.columns[k];
      const double value = A.values[k], mirror = entry_or_zero(A, column, static_cast<Index>(row));
      if (value == mirror)
        continue;
      const double larger = std::max(std::abs(value), std::abs(mirror));
      const double size = std::max(larger, std::sqrt(std::abs(double{diagonal[row]})) *
                                               std::sqrt(std::abs(double{diagonal[column]})));
      if (!(std::abs(value - mirror) <= tolerance * size))
        atomic_max(*differs, 1);
    }
  }
};
} // namespace

template <typename Number>
Number SparseMatrix<Number>::linfty_norm() const
{
  Vector sums(Buffer<Number>(m(), executor()));
  for_each_row(*csr().pattern, SumMagnitudes<Number>{csr().view(), sums.data()});
  return sums.linfty_norm();
}

template <typename Number>
Number SparseMatrix<Number>::l1_norm() const
{
  return transpose().linfty_norm();
}

template <typename Number>
Number SparseMatrix<Number>::frobenius_norm() const
{
  return values_as_vector().l2_norm();
}

template <typename Number>
auto SparseMatrix<Number>::diagonal() const -> Vector
{
  Vector entries(Buffer<Number>(std::min(m(), n()), executor()));
  parallel_for(executor(), entries.size(), ReadDiagonal<Number>{csr().view(), entries.data()});
  return entries;
}

template <typename Number>
bool SparseMatrix<Number>::is_symmetric(double tolerance) const
{
  if (m() != n())
    return false;
  const Vector diagonal_entries = diagonal();
  auto differs = Buffer<int>::zeros(1, executor());
  for_each_row(*csr().pattern,
               CompareWithMirror<Number>{csr().view(), diagonal_entries.data(), tolerance, differs.data()});
  return differs.read() == 0;
}

template float SparseMatrix<float>::linfty_norm() const;
template float SparseMatrix<float>::l1_norm() const;
template float SparseMatrix<float>::frobenius_norm() const;
template DeviceVector<float> SparseMatrix<float>::diagonal() const;
template bool SparseMatrix<float>::is_symmetric(double) const;
template double SparseMatrix<double>::linfty_norm() const;
template double SparseMatrix<double>::l1_norm() const;
template double SparseMatrix<double>::frobenius_norm() const;
template DeviceVector<double> SparseMatrix<double>::diagonal() const;
template bool SparseMatrix<double>::is_symmetric(double) const;
} // namespace fela::CUDAWrappers
