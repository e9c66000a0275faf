#include "multigrid/coarsening.h"

#include "multigrid/aggregation.h"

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

BlockCsr Coarsening::Improvement::apply(const BlockCsr &A, const RowFacts &facts,
                                        const Buffer<double> &row_sums, const Tentative &tentative,
                                        double damping)
{
  const bool constant_mode = tentative.coarse_modes.is_constant();
  if (!smoother)
    smoother.emplace(A, facts, *tentative.prolongation.pattern, constant_mode, longest_coarsened_row(A));
  BlockCsr P = smoother->smooth(A, facts, row_sums, tentative.prolongation, damping);
  if (constant_mode)
    return P;
  if (!truncation)
    truncation.emplace(P, tentative, facts);
  return truncation->apply(P, tentative);
}

std::optional<Transfers> Coarsening::coarsen(const AlgebraicLevel &level, const RowFacts &facts,
                                             std::optional<double> largest_eigenvalue)
{
  const BlockCsr &A = level.A;
  const bool constant_mode = level.modes.is_constant();
  const bool is_symmetric = largest_eigenvalue.has_value();
  BlockCsr mirrored = is_symmetric ? BlockCsr() : mirror(A);

  if (!aggregates)
    aggregates = aggregate(*A.pattern, measure_couplings(A, is_symmetric ? nullptr : &mirrored, facts,
                                                         constant_mode, longest_coarsened_row(A)));
  const bool has_progress =
      aggregates->n_columns * level.modes.count < A.n_rows() || A.height < level.modes.count;
  if (aggregates->n_columns == 0 || !has_progress)
    return std::nullopt;
  if (!members && !constant_mode)
    members = transpose_pattern(*aggregates).pattern;

  // Without symmetry, the restriction is smoothed by the transposed matrix: it must lean upwind as far as the
  // prolongation leans downwind.
  Tentative tentative = tentative_prolongation(aggregates, members.get(), A.height, level.modes, facts);
  const double damping = prolongation_damping(largest_eigenvalue, constant_mode);
  BlockCsr R_transposed;
  if (!is_symmetric)
    R_transposed = of_restriction.apply(mirrored, facts, sum_rows(mirrored), tentative, damping);
  mirrored = {};
  BlockCsr P = of_prolongation.apply(A, facts, facts.row_sum, tentative, damping);
  tentative.prolongation = {};

  const EntryFilter without_long_rows{nullptr, longest_coarsened_row(A)};
  if (!AP_pattern.pattern)
    AP_pattern =
        multiply_patterns(*A.pattern, *P.pattern, 3 * P.pattern->mean_row_length(), without_long_rows);
  if (!restriction_pattern.pattern)
    restriction_pattern = transpose_pattern(*(is_symmetric ? P : R_transposed).pattern);
  if (!coarse_pattern.pattern)
    coarse_pattern = multiply_patterns(*restriction_pattern.pattern, *AP_pattern.pattern,
                                       5 * AP_pattern.pattern->mean_row_length());

  BlockCsr R = transpose(is_symmetric ? P : R_transposed, restriction_pattern);
  R_transposed = {};
  AlgebraicLevel coarse{
      multiply_values(R, multiply_values(A, P, AP_pattern, without_long_rows), coarse_pattern),
      std::move(tentative.coarse_modes), restrict_mass(R, level.mass, facts)};
  return Transfers{std::move(P), std::move(R), std::move(coarse)};
}

std::size_t Coarsening::memory_consumption() const
{
  std::size_t bytes = restriction_pattern.map.bytes();
  for (const auto &pattern : {aggregates, members, AP_pattern.pattern})
    bytes += pattern ? pattern->bytes() : 0;
  for (const Improvement *improvement : {&of_prolongation, &of_restriction})
    bytes += (improvement->smoother ? improvement->smoother->memory_consumption() : 0) +
             (improvement->truncation ? improvement->truncation->memory_consumption() : 0);
  return bytes;
}
} // namespace fela::multigrid
