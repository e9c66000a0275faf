#include "multigrid/hierarchy.h"

#include "multigrid/coarse_inverse.h"
#include "multigrid/level_matrix.h"
#include "multigrid/smoother.h"

#include <cmath>

namespace fela::multigrid
{
namespace
{
using Precision = AMGStatistics::Precision;

constexpr std::size_t most_levels = 25;

/// Smoothed aggregation's coarse corrections fall a little short; more so for high-order elements, whose long
/// rows the filter thins most.
double over_correction(const CsrPattern &finest, bool is_first, bool constant_mode)
{
  return is_first && constant_mode && finest.mean_row_length() > 40 ? 1.2 : 1.1;
}

Scaling of_right_side(const Buffer<double> &scale, bool is_inverse = false)
{
  return {scale.data(), true, is_inverse};
}

Scaling of_unknowns(const Buffer<double> &scale, bool is_inverse = false)
{
  return {scale.data(), false, is_inverse};
}

/// Finds tiles, once, for a matrix large enough to repay them.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>>
coarse_operator(const BlockCsr &A, std::shared_ptr<const ProductLayout> &layout, const Buffer<double> &scale)
{
  constexpr std::size_t least_tiled_entries = 3'000'000;
  if (!layout && A.is_scalar() && A.values.size() >= least_tiled_entries)
    layout = std::make_shared<ProductLayout>(A.pattern);
  if (layout && layout->tiles)
    return scaled_operator<Number>(layout, A.values.data(), of_right_side(scale), of_unknowns(scale));
  return scaled_operator<Number>(A, of_right_side(scale), of_unknowns(scale));
}

template <typename Number>
std::unique_ptr<const LevelOperator<Number>>
finest_operator(const CsrMatrix<double> &A, const std::shared_ptr<const ProductLayout> &layout,
                const Buffer<double> &scale, const RowFacts &facts, Precision precision)
{
  if constexpr (std::is_same_v<Number, float>)
    if (precision == Precision::half)
      return half_precision_operator(layout, A.values.data(), scale, facts.row_sum);
  return scaled_operator<Number>(layout, A.values.data(), of_right_side(scale), of_unknowns(scale));
}
} // namespace

Hierarchy::Hierarchy(std::shared_ptr<const ProductLayout> finest_layout, Modes modes,
                     const Settings &chosen_settings)
    : settings(chosen_settings), nodes(node_pattern(finest_layout->pattern, settings.block_size)),
      constant_mode(modes.is_constant()), unused_modes(std::move(modes))
{
  plans.emplace_back().matrix_layout = std::move(finest_layout);
}

// Rounding the operators by ε spoils a mode whose energy is below about ε². Restored row sums spare a
// constant mode that limit in half precision.
bool Hierarchy::precision_suffices(double softness)
{
  const Precision needed = !(softness < 1e12)                 ? Precision::full
                           : softness > 1e6 && !constant_mode ? Precision::single
                                                              : Precision::half;
  return needed <= std::exchange(statistics.precision, std::max(needed, statistics.precision));
}

void Hierarchy::compute(const CsrMatrix<double> &A)
{
  cycle = {};
  statistics.precision = settings.cautious ? Precision::full : statistics.precision;
  while (!(statistics.precision == Precision::full ? build_cycle<double>(A) : build_cycle<float>(A)))
    ;
}

template <typename Number>
bool Hierarchy::build_cycle(const CsrMatrix<double> &A)
{
  const Executor &executor = A.executor();
  const double noise = 4 * settings.input_epsilon;
  std::vector<Level<Number>> levels;
  statistics.levels.clear();

  BlockCsr matrix = as_blocks(A, nodes, settings.block_size);
  BlockCsr restriction; // onto this level
  Buffer<double> mass;  // see examine_rows()
  Buffer<double> finer_scale;
  for (std::size_t depth = 0;; ++depth)
  {
    const std::size_t n = matrix.n_rows();
    RowFacts facts = examine_rows(matrix, mass, noise);
    // Entries far above the diagonal would leave the range of a lower precision.
    if (!precision_suffices(facts.largest_radius < 1e4 ? facts.softness : HUGE_VAL))
      return false;
    const bool is_coarsest = n <= most_inverted_rows;
    Buffer<double> level_scale = settings.symmetric || is_coarsest ? facts.scale.clone() : l1_scale(facts);
    statistics.levels.push_back({n, depth == 0 ? A.values.size() : matrix.values.size(), 0, 0});

    if (depth > 0)
    {
      const BlockCsr &prolongation = plans[depth - 1].coarsening->prolongation();
      Level<Number> &finer = levels.back();
      finer.restriction = scaled_operator<Number>(std::exchange(restriction, {}), of_right_side(level_scale),
                                                  of_right_side(finer_scale, true));
      finer.prolongation =
          scaled_operator<Number>(prolongation, of_unknowns(finer_scale, true), of_unknowns(level_scale));
      finer.correction_factor =
          settings.symmetric ? over_correction(*A.pattern, depth == 1, constant_mode) : 1;
      statistics.levels.back().prolongation_entries = prolongation.values.size();
    }
    // The finest scale is kept for the cycle's vectors.
    finer_scale = depth == 0 ? Buffer<double>::wrap((scale = std::move(level_scale)).data(), n, executor)
                             : std::move(level_scale);

    Level<Number> &level = levels.emplace_back();
    level.size = n;
    if (is_coarsest)
    {
      CoarseInverse inverse = invert(matrix, facts, mass, noise);
      if (!precision_suffices(inverse.softness))
        return false;
      level.inverse = dense_operator<Number>(std::move(inverse.values), n);
      break;
    }

    Plan &plan = depth < plans.size() ? plans[depth] : plans.emplace_back();
    level.matrix =
        depth == 0 ? finest_operator<Number>(A, plan.matrix_layout, finer_scale, facts, statistics.precision)
                   : coarse_operator<Number>(matrix, plan.matrix_layout, finer_scale);
    const Smoother smoother = settings.symmetric ? chebyshev_smoother(*level.matrix, facts, depth == 0,
                                                                      constant_mode, settings.cautious)
                                                 : l1_jacobi_smoother(settings.cautious);
    level.weights = smoother.weights;
    statistics.levels.back().smoothing_steps = smoother.weights.size();

    if (!plan.is_settled && depth + 1 < most_levels)
      plan.coarsening = Coarsening::find(matrix, facts, smoother.largest_eigenvalue, unused_modes);
    plan.is_settled = true;
    if (!plan.coarsening)
      break;
    restriction = plan.coarsening->restriction();
    mass = restrict_mass(restriction, mass, facts);
    facts = {};
    matrix = plan.coarsening->galerkin_product(restriction, matrix);
  }
  cycle.emplace<Cycle<Number>>(std::move(levels), executor);
  return true;
}

std::size_t Hierarchy::memory_consumption() const
{
  std::size_t bytes =
      scale.bytes() + unused_modes.values.bytes() + (settings.block_size > 1 ? nodes->bytes() : 0);
  if (const auto *low = std::get_if<Cycle<float>>(&cycle))
    bytes += low->memory_consumption();
  if (const auto *full = std::get_if<Cycle<double>>(&cycle))
    bytes += full->memory_consumption();
  for (const Plan &plan : plans)
  {
    bytes += plan.coarsening ? plan.coarsening->memory_consumption() : 0;
    if (plan.matrix_layout && &plan != &plans.front() && plan.matrix_layout->tiles)
      bytes += plan.matrix_layout->bytes() + plan.matrix_layout->pattern->bytes();
  }
  return bytes;
}
} // namespace fela::multigrid
