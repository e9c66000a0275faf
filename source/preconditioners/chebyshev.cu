#include "solvers/iteration.h"

#include <fela/preconditioners/chebyshev.h>
#include <fela/solvers/eigenvalue_estimate.h>

#include <algorithm>
#include <cmath>

namespace fela::internal
{
namespace
{
using PolynomialType = ChebyshevSettings::PolynomialType;

/// A step is x += momentum (x - earlier x) + length P (b - A x).
struct Coefficients
{
  double momentum;
  double length;
};

/// The coefficients of one step after another, for eigenvalues in [lower, upper].
class Recurrence
{
public:
  Recurrence(PolynomialType polynomial_type, double lower_end, double upper_end)
      : type(polynomial_type), lower(lower_end), upper(upper_end)
  {}

  Coefficients next()
  {
    const double k = n_steps++;
    if (type == PolynomialType::fourth_kind)
      return {k == 0 ? 0 : (2 * k - 1) / (2 * k + 3), (8 * k + 4) / (2 * k + 3) / upper};

    const double centre = (upper + lower) / 2, radius = (upper - lower) / 2;
    const double length = k == 0 ? 1 / centre : 2 / (2 * centre - radius * ratio);
    const double earlier_ratio = std::exchange(ratio, k == 0 ? radius * length : radius * length / 2);
    return {earlier_ratio * ratio, length};
  }

private:
  PolynomialType type;
  double lower, upper;
  unsigned n_steps = 0;
  double ratio = 0; ///< Of the last two Chebyshev polynomials' values at zero.
};

/// One step on one entry, given A x. Absent vectors are zero.
template <typename Number>
struct Step
{
  Number *next;
  const Number *b;
  Pointwise<Number> P;
  Number length = 1;
  Number momentum = 0;
  const Number *x = nullptr;
  const Number *earlier_x = nullptr;

  FELA_HOST_DEVICE void operator()(std::size_t i, Number product = 0) const
  {
    const Number now = x == nullptr ? 0 : x[i], earlier = earlier_x == nullptr ? 0 : earlier_x[i];
    next[i] = now + momentum * (now - earlier) + length * (P[i] * (b[i] - product));
  }
};

unsigned degree_for_reduction(double reduction, double condition_number)
{
  const double rate = std::acosh((condition_number + 1) / (condition_number - 1));
  return 1 + static_cast<unsigned>(std::min(std::acosh(1 / reduction) / rate, 1e9));
}
} // namespace

template <typename Number>
ChebyshevIteration<Number>::ChebyshevIteration(const ChebyshevSettings &chosen) : settings(chosen)
{
  const double range = settings.smoothing_range;
  const bool is_first_kind = settings.polynomial_type == PolynomialType::first_kind;
  require(settings.degree > 0, "the degree of a Chebyshev polynomial cannot be 0");
  require(range >= 0 && std::isfinite(range), "the smoothing range cannot be ", range);
  if (settings.degree == ChebyshevSettings::automatic_degree)
    require(
        is_first_kind && range > 0 && range < 1,
        "an automatic degree needs the first kind, and a smoothing range between 0 and 1 as the tolerance");
  if (settings.eig_cg_n_iterations > 0)
    return;
  require(settings.max_eigenvalue > 0 && std::isfinite(settings.max_eigenvalue),
          "the largest eigenvalue cannot be ", settings.max_eigenvalue);
  require(range >= 1 || !is_first_kind,
          "without an estimate of the eigenvalues, the smoothing range must be at least 1, not ", range);
}

template <typename Number>
const ChebyshevEigenvalues &ChebyshevIteration<Number>::eigenvalues(const OperatorRef<Number> &A,
                                                                    const OperatorRef<Number> &P,
                                                                    const Vector &model)
{
  if (estimate)
    return *estimate;
  const double range = settings.smoothing_range;
  ChebyshevEigenvalues found{settings.max_eigenvalue / std::max(range, 1.0), settings.max_eigenvalue, 0,
                             settings.degree};
  if (settings.eig_cg_n_iterations > 0)
  {
    const SpectrumEstimate spectrum = estimate_spectrum(A, P, model, settings.eig_cg_n_iterations);
    // A smoother needs only the upper end, so it may serve a singular matrix.
    const bool is_smoother = range > 1 || settings.polynomial_type == PolynomialType::fourth_kind;
    require(spectrum.smallest > (is_smoother ? -std::sqrt(epsilon<Number>) * spectrum.largest : 0),
            "Chebyshev iteration needs a positive definite matrix, but an eigenvalue after preconditioning "
            "is at most ",
            spectrum.smallest);
    found = {spectrum.smallest, spectrum.upper_bound(), spectrum.steps, settings.degree};
  }
  lower_end = range > 1 ? found.max_eigenvalue_estimate / range : found.min_eigenvalue_estimate;
  if (settings.degree == ChebyshevSettings::automatic_degree)
    found.degree = degree_for_reduction(range, found.max_eigenvalue_estimate / lower_end);
  return estimate.emplace(found);
}

template <typename Number>
void ChebyshevIteration<Number>::run(const OperatorRef<Number> &A, const OperatorRef<Number> &P, Vector &x,
                                     const Vector &b, bool starts_from_zero)
{
  x.require_layout(b.size(), b.executor(), "the preconditioner's result");
  require(x.size() == 0 || x.data() != b.data(), "Chebyshev iteration cannot overwrite its argument");
  const unsigned degree = eigenvalues(A, P, b).degree;
  Recurrence recurrence(settings.polynomial_type, lower_end, estimate->max_eigenvalue_estimate);
  const Pointwise<Number> pointwise(P, b);
  other_x.reinit(b, true);
  if (A.matrix == nullptr || !pointwise.is_complete)
    residual.reinit(b, true);
  if (!pointwise.is_complete)
    correction.reinit(b, true);

  // Each iterate takes the place of the one before last. From zero, they start so that they end in x.
  Vector *now = &x, *next = &other_x;
  if (starts_from_zero && degree % 2 == 1)
    std::swap(now, next);
  for (unsigned k = 0; k < degree; ++k, std::swap(now, next))
  {
    const auto [momentum, length] = recurrence.next();
    const bool is_zero = starts_from_zero && k == 0, has_earlier = k > (starts_from_zero ? 1 : 0);
    Step<Number> step{next->data(),
                      b.data(),
                      pointwise,
                      static_cast<Number>(length),
                      static_cast<Number>(momentum),
                      is_zero ? nullptr : now->data(),
                      has_earlier ? next->data() : nullptr};
    if (pointwise.is_complete && !is_zero)
    {
      apply(A, A.matrix == nullptr ? residual : *next, *now, step);
      continue;
    }
    if (!pointwise.is_complete)
    {
      if (!is_zero)
        apply(A, residual, *now, Step<Number>{residual.data(), b.data(), {}});
      apply_plainly(P, correction, is_zero ? b : residual);
      step.b = correction.data();
    }
    parallel_for(b.executor(), b.size(), step);
  }
  if (now != &x)
    x = *now;
}

template class ChebyshevIteration<float>;
template class ChebyshevIteration<double>;
} // namespace fela::internal
