#include "multigrid/coarsening.h"

#include "multigrid/aggregation.h"
#include "multigrid/prolongation.h"

#include <algorithm>

namespace fela::multigrid
{
namespace
{
/// A row far longer than the rest, such as a constraint on the mean, would make every coarse level dense.
Index longest_coarsened_row(const BlockCsr &A)
{
  return static_cast<Index>(std::min(1000 + 20 * A.pattern->mean_row_length(), 1e9));
}

double prolongation_damping(std::optional<double> largest_eigenvalue, bool constant_mode)
{
  // A filtered matrix is divided by at least its row's couplings, so its eigenvalues are at most 2.
  if (!largest_eigenvalue)
    return 0.67;
  return 1.4 / (constant_mode ? std::min(*largest_eigenvalue, 2.0) : *largest_eigenvalue);
}
} // namespace

std::optional<Coarsening> Coarsening::find(const BlockCsr &A, const RowFacts &facts,
                                           std::optional<double> largest_eigenvalue, Modes &modes)
{
  const bool is_symmetric = largest_eigenvalue.has_value();
  const Index longest_row = longest_coarsened_row(A);
  Coarsening result;
  {
    BlockCsr mirrored = is_symmetric ? BlockCsr() : mirror(A);
    const auto aggregates = aggregate(*A.pattern, measure_couplings(A, is_symmetric ? nullptr : &mirrored,
                                                                    facts, modes.is_constant(), longest_row));
    // Unknowns may grow once, when the nodes get as many as there are modes.
    if (aggregates->n_columns == 0 ||
        (aggregates->n_columns * modes.count >= A.n_rows() && A.height >= modes.count))
      return std::nullopt;

    Tentative tentative = tentative_prolongation(aggregates, A.height, modes, facts);
    const double damping = prolongation_damping(largest_eigenvalue, modes.is_constant());
    // Without symmetry, the restriction must lean upwind as far as the prolongation leans downwind.
    if (!is_symmetric)
      result.R_transposed =
          smooth_prolongation(mirrored, facts, sum_rows(mirrored), tentative, damping, longest_row);
    mirrored = {};
    result.P = smooth_prolongation(A, facts, facts.row_sum, tentative, damping, longest_row);
    modes = std::move(tentative.coarse_modes);
  }

  const CsrPattern &P_pattern = *result.P.pattern;
  result.R_pattern = transpose_pattern_alone(is_symmetric ? P_pattern : *result.R_transposed.pattern);
  result.AP_pattern = multiply_patterns(
      *A.pattern, P_pattern, std::max(3 * P_pattern.mean_row_length(), A.pattern->mean_row_length() / 2),
      {nullptr, longest_row});
  const CsrPattern &AP = *result.AP_pattern.pattern;
  result.coarse_pattern = multiply_patterns(*result.R_pattern, AP, 5 * AP.mean_row_length());
  return result;
}

BlockCsr Coarsening::restriction() const
{
  return transpose(R_transposed.pattern ? R_transposed : P, R_pattern);
}

BlockCsr Coarsening::galerkin_product(const BlockCsr &R, const BlockCsr &A) const
{
  return multiply_values(R, multiply_values(A, P, AP_pattern, {nullptr, longest_coarsened_row(A)}),
                         coarse_pattern);
}

std::size_t Coarsening::memory_consumption() const
{
  // The cycle counts the patterns that it shares.
  return P.values.bytes() + AP_pattern.pattern->bytes() +
         (R_transposed.pattern ? R_transposed.values.bytes() + R_transposed.pattern->bytes() : 0);
}
} // namespace fela::multigrid
