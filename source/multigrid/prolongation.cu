#include "lac/host_stretches.h"
#include "multigrid/prolongation.h"
#include "multigrid/strength.h"
#include "multigrid/truncation.h"

#include <fela/lac/block_rows.h>
#include <fela/lac/matrix_product.h>

#include <cmath>

namespace fela::multigrid
{
namespace
{
/// Turns a row of A T, in place, into that of the prolongation.
struct JacobiStep
{
  BlockView<double> P;
  BlockView<const double> T;
  const double *scale;
  double damping;

  FELA_HOST_DEVICE Index aggregate_of(Index node) const
  {
    return T.length(node) > 0 ? T.columns[T.begin(node)] : -1;
  }
};

struct BlockJacobiStep : JacobiStep
{
  const float *radius;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const PlainRow row(P, i);
    const Index own = aggregate_of(row.node);
    const double factor =
        radius[i] >= RowFacts::least_coupled_radius ? -damping * scale[i] * std::abs(scale[i]) : 0;
    for (Index j = team.rank; j < row.length; j += team.size)
      row.values[j] =
          factor * row.values[j] +
          (row.node_columns[P.block_of(j)] == own ? T.row(row.node, row.r)[j - P.block_of(j) * P.width] : 0);
  }
};

/// With T all ones, a row of the filtered A T sums to what the filter kept, and so tells what it dropped.
struct FilteredJacobiStep : JacobiStep
{
  const double *row_sums;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const PlainRow row(P, i);
    const Index own = aggregate_of(row.node);
    const double inverse_diagonal = scale[i] * std::abs(scale[i]);
    const auto pull_of = [&](Index j) {
      return (row.node_columns[j] == own ? 1 : 0) - inverse_diagonal * row.values[j];
    };

    double total_pull = 0;
    for (Index j = 0; j < row.length; ++j)
      total_pull += pull_of(j);
    const double lumped_diagonal = inverse_diagonal * row_sums[i] + total_pull;
    const double weight =
        total_pull > 1e-8 && scale[i] != 0 ? damping / std::max(lumped_diagonal, total_pull) : 0;
    for (Index j = 0; j < row.length; ++j)
      row.values[j] = weight * pull_of(j) + (row.node_columns[j] == own ? 1 - weight * lumped_diagonal : 0);
  }
};
} // namespace

BlockCsr smooth_prolongation(const BlockCsr &A, const RowFacts &facts, const Buffer<double> &row_sums,
                             const Tentative &tentative, double damping, Index longest_row)
{
  const BlockCsr &T = tentative.prolongation;
  const bool constant_mode = tentative.coarse_modes.is_constant;
  const auto times_T = [&](const BlockCsr &left, const Buffer<std::uint8_t> &keeps) {
    const EntryFilter filter{keeps.data(), longest_row};
    const double expected_length = std::sqrt(A.pattern->mean_row_length());
    return multiply_values(left, T, multiply_patterns(*left.pattern, *T.pattern, expected_length, filter),
                           filter);
  };
  // Long rows keep few entries, and a GPU's teams would be sized for them all.
  const bool copying_pays =
      A.mean_row_length() > 40 && A.values.size() > 10'000'000 && !internal::is_plain_host(A.executor());
  BlockCsr P = !constant_mode ? times_T(A, {})
               : copying_pays ? times_T(filtered_copy(A, facts, longest_row), {})
                              : times_T(A, filter_couplings(A, facts));

  const JacobiStep step{P.view(), T.view(), facts.scale.data(), damping};
  if (constant_mode)
  {
    parallel_for(P.executor(), P.n_rows(), FilteredJacobiStep{step, row_sums.data()});
    return P;
  }
  for_each_row(P, BlockJacobiStep{step, facts.radius.data()});
  return truncate(P, tentative, facts);
}
} // namespace fela::multigrid
