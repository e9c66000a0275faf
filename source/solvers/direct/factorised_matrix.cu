#include "solvers/direct/factorised_matrix.h"

#include <fela/base/hash.h>
#include <fela/base/parallel.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fela::internal
{
namespace
{
/// Pivoting compares rows, so each is brought to a largest entry near 1. Powers of two round nothing.
struct ScaleRow
{
  CsrView<double> A;
  bool keep_symmetry;
  double *scales;
  double *scaled_values;

  /// Returns the row if it is zero or not finite.
  FELA_HOST_DEVICE std::size_t operator()(std::size_t row) const
  {
    double largest = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k)
      largest = Max<double>{}(largest, std::abs(A.values[k]));
    scales[row] = largest;
    if (largest == 0 || !std::isfinite(largest))
      return row;
    scales[row] = keep_symmetry ? 1 : std::ldexp(1.0, -std::max(std::ilogb(largest), -1022));
    for (Offset k = A.begin(row); k < A.end(row); ++k)
      scaled_values[k] = scales[row] * A.values[k];
    return Min<std::size_t>::identity();
  }
};

/// The compensated dot product of Ogita, Rump and Oishi (2005).
struct AccurateResidual
{
  CsrView<double> A;
  const double *x;
  const double *b;
  double *r;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    double sum = b[row], error = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k)
    {
      // A plain product could be fused with the sum below, whose error would then be misjudged.
      const double a = -A.values[k], product = std::fma(a, x[A.columns[k]], 0.0);
      const double next = sum + product, taken = next - sum;
      error += std::fma(a, x[A.columns[k]], -product) + ((sum - (next - taken)) + (product - taken));
      sum = next;
    }
    r[row] = sum + error;
  }
};

struct WriteNoise
{
  double *x;
  FELA_HOST_DEVICE void operator()(std::size_t i) const { x[i] = hash_to_unit_interval(i); }
};

std::unique_ptr<Factors> factorise(const CsrMatrix<double> &A, DirectMethod method)
{
#ifdef FELA_WITH_CUDA
  if (method.is_dense && A.executor().is_cuda())
    return factorise_with_cusolver(A, method.is_cholesky);
#endif
  return factorise_with_eigen(A, method);
}
} // namespace

FactorisedMatrix::FactorisedMatrix(std::shared_ptr<const CsrPattern> sparsity, Vector entries,
                                   DirectMethod method)
    : shared_pattern(std::move(sparsity)), values(std::move(entries)),
      row_scales(pattern().n_rows, pattern().executor())
{
  if (pattern().n_rows == 0)
    return;
  factors = factorise(equilibrate(method.is_cholesky), method);
  require(factors != nullptr, method.is_cholesky
                                  ? "the matrix is singular or not positive definite: a pivot is not positive"
                                  : "the matrix is singular: a pivot is zero");
  require(refinement_converges(), "the matrix is singular to working precision");
}

CsrMatrix<double> FactorisedMatrix::equilibrate(bool keep_symmetry)
{
  const Executor &executor = pattern().executor();
  CsrMatrix<double> scaled{shared_pattern, Buffer<double>(values.size(), executor)};
  const std::size_t row = parallel_reduce(
      executor, pattern().n_rows, ScaleRow{view(), keep_symmetry, row_scales.data(), scaled.values.data()},
      Min<std::size_t>{});
  if (row < pattern().n_rows)
    throw InvalidInput(concatenate(Utilities::CUDA::read_value(row_scales.data() + row, executor) == 0
                                       ? "the matrix is singular: it has only zeros"
                                       : "the matrix has an entry that is not finite",
                                   " in row ", row, " (counted from 0)"));
  return scaled;
}

// Round-off seldom leaves a pivot at exactly zero. But refinement cannot take a null vector out of a wrong
// solution of A x = 0, and unlike a condition number this test does not depend on the units of the unknowns.
bool FactorisedMatrix::refinement_converges() const
{
  const Vector zero(pattern().n_rows, pattern().executor());
  Vector error = zero;
  parallel_for(error.executor(), error.size(), WriteNoise{error.data()});
  double size = 1;
  for (int step = 0; step < 3 && size > 0; ++step)
  {
    error /= size;
    error += solve(residual(error, zero));
    size = error.linfty_norm();
    if (!std::isfinite(size))
      return false;
  }
  return size < 1.0 / 32;
}

bool FactorisedMatrix::has_values(const Vector &others) const
{
  Vector difference = others;
  return (difference -= values).all_zero();
}

auto FactorisedMatrix::solve(const Vector &b) const -> Vector
{
  Vector x = b;
  x.scale(row_scales);
  auto entries = Buffer<double>::wrap(x.data(), x.size(), x.executor());
  if (!entries.empty())
    factors->solve(entries);
  return x;
}

unsigned FactorisedMatrix::refine(Vector &x, const Vector &b) const
{
  // Each correction is at most half of the one before, so there are no more of them than a double has bits.
  double last_size = x.linfty_norm();
  const double round_off = std::numeric_limits<double>::epsilon() * last_size;
  unsigned steps = 0;
  for (; last_size > round_off; ++steps)
  {
    const Vector correction = solve(residual(x, b));
    const double size = correction.linfty_norm();
    if (size == 0 || !(size <= last_size / 2))
      break;
    x += correction;
    last_size = size;
  }
  return steps;
}

auto FactorisedMatrix::residual(const Vector &x, const Vector &b) const -> Vector
{
  Vector r(Buffer<double>(b.size(), b.executor()));
  parallel_for(r.executor(), r.size(), AccurateResidual{view(), x.data(), b.data(), r.data()});
  return r;
}
} // namespace fela::internal
