#include "multigrid/coarsening.h"

#include "lac/host_stretches.h"
#include "multigrid/aggregation.h"
#include "multigrid/lower_triangle.h"
#include "multigrid/prolongation.h"

#include <algorithm>

namespace fela::multigrid
{
namespace
{
/// A row far longer than the rest, such as a constraint on the mean, would make every coarse level dense.
Index longest_coarsened_row(const BlockCsr &A, const Partitioner &nodes)
{
  return static_cast<Index>(std::min(1000 + 20 * mean_row_length(*A.pattern, nodes), 1e9));
}

/// The owned rows of the transpose, cut to the matrix's own pattern.
BlockCsr mirror(const BlockCsr &A, const Nodes &nodes)
{
  return transpose(RowExchange::for_transposing({A.pattern, nodes})(A), A.pattern);
}

/// With fewer values, adding the transpose costs more than the upper triangle would.
std::size_t least_values_for_half_product(const Executor &executor)
{
  return internal::is_plain_host(executor) ? 2'000'000 : 10'000'000;
}

double prolongation_damping(std::optional<double> largest_eigenvalue, bool constant_mode)
{
  // A filtered matrix is divided by at least its row's couplings, so its eigenvalues are at most 2.
  if (!largest_eigenvalue)
    return 0.67;
  return 1.4 / (constant_mode ? std::min(*largest_eigenvalue, 2.0) : *largest_eigenvalue);
}
} // namespace

std::optional<Coarsening> Coarsening::find(const BlockCsr &A, const Nodes &nodes, const RowFacts &facts,
                                           std::optional<double> largest_eigenvalue, Modes &modes,
                                           std::size_t fewest_rows_per_rank)
{
  const bool is_symmetric = largest_eigenvalue.has_value();
  const Index longest_row = longest_coarsened_row(A, *nodes);
  Coarsening result;
  result.part_of_A.longest_row = longest_row;
  {
    BlockCsr mirrored = is_symmetric ? BlockCsr() : mirror(A, nodes);
    const OwnedRows aggregates = aggregate(*A.pattern, *nodes,
                                           measure_couplings(A, *nodes, is_symmetric ? nullptr : &mirrored,
                                                             facts, modes.is_constant, longest_row),
                                           fewest_rows_per_rank / modes.count + 1);
    // Unknowns may grow once, when the nodes get as many as there are modes.
    const std::size_t n_coarse_rows = aggregates.columns->size() * modes.count;
    if (n_coarse_rows == 0 || (n_coarse_rows >= nodes->size() * A.height && A.height >= modes.count))
      return std::nullopt;

    Tentative tentative = tentative_prolongation(aggregates, *nodes, A.height, modes, facts);
    const double damping = prolongation_damping(largest_eigenvalue, modes.is_constant);
    // Without symmetry, the restriction must lean upwind as far as the prolongation leans downwind.
    if (!is_symmetric)
      result.R_transposed =
          smooth_prolongation(mirrored, facts, sum_rows(mirrored), tentative, damping, longest_row);
    mirrored = {};
    result.P = smooth_prolongation(A, facts, facts.row_sum, tentative, damping, longest_row);
    result.P_columns = tentative.aggregates;
    modes = std::move(tentative.coarse_modes);
  }
  result.plan_product(A, *nodes, facts);
  return result;
}

void Coarsening::plan_product(const BlockCsr &A, const Partitioner &nodes, const RowFacts &facts)
{
  if (!R_transposed.pattern && !is_distributed(nodes) &&
      A.values.size() >= least_values_for_half_product(A.executor()))
    lower_lengths = lower_lengths_if_symmetric(A, facts, part_of_A.longest_row);
  part_of_A.lower_lengths = lower_lengths.data();

  R_pattern = transpose_pattern_alone(R_transposed.pattern ? *R_transposed.pattern : *P.pattern);
  ghost_rows_of_P = RowExchange::to_ghosts({P.pattern, P_columns}, nodes);
  const OwnedRows &whole_P = ghost_rows_of_P.result();
  AP_pattern = multiply_patterns(*A.pattern, *whole_P.pattern,
                                 std::max(3 * P.pattern->mean_row_length(), A.pattern->mean_row_length() / 2),
                                 part_of_A);
  const CsrPattern &AP = *AP_pattern.pattern;
  RAP_pattern = multiply_patterns(*R_pattern, AP, (lower_lengths.empty() ? 5 : 8) * AP.mean_row_length());
  coarse_rows =
      RowSum({lower_lengths.empty() ? RAP_pattern.pattern : join_with_transpose(*RAP_pattern.pattern),
              whole_P.columns},
             *P_columns);
}

BlockCsr Coarsening::restriction() const
{
  return transpose(R_transposed.pattern ? R_transposed : P, R_pattern);
}

BlockCsr Coarsening::galerkin_product(const BlockCsr &R, const BlockCsr &A) const
{
  BlockCsr product = multiply_values(A, ghost_rows_of_P(P), AP_pattern, part_of_A);
  product = multiply_values(R, product, RAP_pattern);
  return lower_lengths.empty() ? coarse_rows(std::move(product))
                               : add_transpose(product, coarse_rows.result().pattern);
}

std::size_t Coarsening::memory_consumption() const
{
  // The cycle counts the patterns that it shares.
  return P.values.bytes() + AP_pattern.pattern->bytes() + ghost_rows_of_P.memory_consumption() +
         coarse_rows.memory_consumption() + lower_lengths.bytes() +
         (RAP_pattern.pattern != coarse_rows.result().pattern ? RAP_pattern.pattern->bytes() : 0) +
         (R_transposed.pattern ? R_transposed.values.bytes() + R_transposed.pattern->bytes() : 0);
}
} // namespace fela::multigrid
