#pragma once

#include <fela/lac/operator_ref.h>

#include <vector>

namespace fela
{
/// The ends of a spectrum as the Lanczos process sees them, which is from inside.
struct SpectrumEstimate
{
  double smallest = 1;
  double largest = 1;
  unsigned steps = 0;

  static constexpr double safety_factor = 1.2;

  /// Above every eigenvalue, for all but about one start vector in a thousand.
  double upper_bound() const { return safety_factor * largest; }
};

namespace internal
{
template <typename Number>
SpectrumEstimate estimate_spectrum(const OperatorRef<Number> &A, const OperatorRef<Number> &preconditioner,
                                   const DeviceVector<Number> &model, unsigned least_steps);

/// Exactly `steps` steps from a start vector, which is overwritten.
template <typename Number>
SpectrumEstimate run_lanczos(const OperatorRef<Number> &A, const OperatorRef<Number> &preconditioner,
                             DeviceVector<Number> &start, std::size_t steps);

/// The steps that make SpectrumEstimate::upper_bound() safe for n unknowns.
unsigned safe_lanczos_steps(std::size_t n);

/// `columns` holds each column's entry on the diagonal, then the one below. A negative one of those stands
/// for an indefinite preconditioner.
SpectrumEstimate spectrum_of_lanczos_matrix(const std::vector<double> &columns, double epsilon);
} // namespace internal

/// Estimates the extreme eigenvalues of P A, for a symmetric A and a positive definite P that act on vectors
/// like `model`. It takes at least `least_steps` products unless there are fewer unknowns, and as many as the
/// upper bound needs: 14 for a thousand unknowns, 19 for a million. It waits once, and its start vector is
/// seeded. Throws InvalidInput if P proves indefinite or a value is not finite.
template <typename Matrix, typename Preconditioner, typename VectorType>
SpectrumEstimate estimate_spectrum(const Matrix &A, const Preconditioner &P, const VectorType &model,
                                   unsigned least_steps = 0)
{
  using Ref = OperatorRef<typename VectorType::value_type>;
  return internal::estimate_spectrum(Ref(A, model), Ref(P, model), VectorAccess<VectorType>::flat(model),
                                     least_steps);
}
} // namespace fela
