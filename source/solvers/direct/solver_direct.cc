#include "solvers/direct/factorised_matrix.h"

#include <fela/solvers/solver_direct.h>

#include <algorithm>
#include <cmath>

namespace fela::CUDAWrappers
{
namespace
{
using internal::DirectMethod;

DirectMethod method_named(const std::string &name)
{
  const bool is_dense = name == "LU_dense" || name == "Cholesky_dense";
  require(is_dense || name == "LU_host" || name == "Cholesky", "there is no direct solver named ", name,
          ": choose LU_dense, Cholesky_dense, LU_host or Cholesky");
  return {is_dense, name.starts_with("Cholesky")};
}

/// In floating point, since the size of a dense matrix can overflow any integer.
double bytes_needed(const CsrPattern &pattern, DirectMethod method, double limit)
{
  const auto n = static_cast<double>(pattern.n_rows);
  const double copies_and_workspace = 48.0 * static_cast<double>(pattern.n_entries()) + 512 * n;
  if (method.is_dense)
    return 8 * n * n + copies_and_workspace;
  if (n == 0 || copies_and_workspace > limit)
    return copies_and_workspace;

  constexpr double most_entries = std::numeric_limits<int>::max(); // Eigen's offsets are 32-bit
  const double bytes_per_entry = method.is_cholesky ? 12 : 24;
  const auto entries = static_cast<double>(internal::count_factor_entries(
      pattern, method.is_cholesky,
      static_cast<std::size_t>(std::min(most_entries, limit / bytes_per_entry))));
  return entries > most_entries ? std::numeric_limits<double>::infinity()
                                : bytes_per_entry * entries + copies_and_workspace;
}

template <typename Number>
DeviceVector<double> in_double(const DeviceVector<Number> &v)
{
  DeviceVector<double> wide;
  wide = v;
  return wide;
}

template <typename Number>
DeviceVector<double> values_of(const SparseMatrix<Number> &A)
{
  const Buffer<Number> &values = A.csr().values;
  return in_double(
      DeviceVector<Number>::wrap(const_cast<Number *>(values.data()), values.size(), A.executor()));
}
} // namespace

template <typename Number>
std::size_t SolverDirect<Number>::memory_estimate(const SparseMatrix<Number> &A, const AdditionalData &data)
{
  require(A.m() == A.n(), "cannot factorise a ", A.m(), " x ", A.n(), " matrix: it is not square");
  const double bytes =
      bytes_needed(*A.csr().pattern, method_named(data.solver_type), static_cast<double>(data.memory_limit));
  return bytes < 0x1p63 ? static_cast<std::size_t>(bytes) : std::numeric_limits<std::size_t>::max();
}

template <typename Number>
void SolverDirect<Number>::initialize(const SparseMatrix<Number> &A)
{
  factorised.reset();
  const DirectMethod method = method_named(settings.solver_type);
  AdditionalData budget = settings;
  budget.memory_limit =
      std::min(settings.memory_limit, (method.is_dense ? A.executor() : Executor::host()).available_memory());
  if (const std::size_t bytes = memory_estimate(A, budget); bytes > budget.memory_limit)
    throw OutOfMemory(concatenate("cannot factorise ", A.m(), " rows by ", settings.solver_type, ": ",
                                  bytes == std::numeric_limits<std::size_t>::max()
                                      ? "the factors have too many entries"
                                      : concatenate("it needs ", bytes, " bytes or more"),
                                  ", and ", budget.memory_limit, " bytes are available"));
  require(!method.is_cholesky || A.is_symmetric(), settings.solver_type, " needs a symmetric matrix");
  factorised = std::make_shared<const internal::FactorisedMatrix>(A.csr().pattern, values_of(A), method);
}

template <typename Number>
double SolverDirect<Number>::solve(Vector &x, const Vector &b) const
{
  const internal::FactorisedMatrix &A = factorised_for(x, b);
  const DeviceVector<double> right_side = in_double(b);
  DeviceVector<double> solution = A.solve(right_side);
  const unsigned steps = A.refine(solution, right_side);

  Vector rounded;
  rounded = solution;
  const double residual = A.residual(in_double(rounded), right_side).l2_norm();
  if (judge != nullptr)
  {
    judge->check(0, right_side.l2_norm());
    judge->check(steps + 1, residual);
  }
  if (!std::isfinite(residual))
    throw NoConvergence(steps + 1, residual, Verdict::not_finite);
  x = rounded;
  if (judge != nullptr && judge->last_check() != SolverControl::success)
    throw NoConvergence(steps + 1, residual, Verdict::stalled);
  return residual;
}

template <typename Number>
double SolverDirect<Number>::solve(const SparseMatrix<Number> &A, Vector &x, const Vector &b)
{
  if (!factorised || &factorised->pattern() != A.csr().pattern.get() || !factorised->has_values(values_of(A)))
    initialize(A);
  return solve(x, b);
}

template <typename Number>
void SolverDirect<Number>::apply_inverse(Vector &dst, const Vector &src) const
{
  const DeviceVector<double> solution = factorised_for(dst, src).solve(in_double(src));
  dst = solution;
}

template <typename Number>
const internal::FactorisedMatrix &SolverDirect<Number>::factorised_for(const Vector &x, const Vector &b) const
{
  require(factorised != nullptr, "the direct solver has no factors: call initialize() first");
  b.require_layout(m(), factorised->pattern().executor(), "the right-hand side");
  x.require_layout(m(), b.executor(), "the solution vector");
  return *factorised;
}

template <typename Number>
SolverControl &SolverDirect<Number>::control() const
{
  require(judge != nullptr, "this direct solver was made without a control");
  return *judge;
}

template <typename Number>
std::size_t SolverDirect<Number>::m() const
{
  return factorised ? factorised->pattern().n_rows : 0;
}

template class SolverDirect<float>;
template class SolverDirect<double>;
} // namespace fela::CUDAWrappers
