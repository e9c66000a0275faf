#pragma once

#include <fela/lac/csr.h>

#include <memory>

namespace fela::internal
{
struct DirectMethod
{
  bool is_dense;
  bool is_cholesky;
};

/// The complete factors of a matrix, as some library keeps them.
class Factors
{
public:
  virtual ~Factors() = default;

  /// Replaces a right-hand side on the matrix's executor by the solution.
  virtual void solve(Buffer<double> &x) const = 0;
};

/// These return null if a pivot is zero, or for Cholesky not positive.
/// @{
std::unique_ptr<Factors> factorise_with_eigen(const CsrMatrix<double> &A, DirectMethod method);
std::unique_ptr<Factors> factorise_with_cusolver(const CsrMatrix<double> &A, bool is_cholesky);
/// @}

/// A bound on the entries in each of Eigen's sparse factors. Counting stops soon after `enough`.
std::size_t count_factor_entries(const CsrPattern &pattern, bool is_cholesky, std::size_t enough);
} // namespace fela::internal
