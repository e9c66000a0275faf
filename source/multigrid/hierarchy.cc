#include "multigrid/hierarchy.h"

#include "lac/host_stretches.h"
#include "multigrid/coarse_inverse.h"
#include "multigrid/ghost_operators.h"
#include "multigrid/level_matrix.h"
#include "multigrid/level_matrix_on_host.h"
#include "multigrid/smoother.h"

#include <algorithm>
#include <cmath>

namespace fela::multigrid
{
namespace
{
using Precision = AMGStatistics::Precision;

constexpr std::size_t most_levels = 25;

/// Smoothed aggregation's coarse corrections fall a little short; more so for high-order elements, whose long
/// rows the filter thins most.
double over_correction(const AMGStatistics::Level &finest, bool is_first, bool constant_mode)
{
  return is_first && constant_mode && finest.entries > 40 * finest.rows ? 1.2 : 1.1;
}

/// A rank with fewer rows of a level waits for messages longer than it works. Pooling them must not give any
/// rank much beside its share of the finest level.
std::size_t fewest_rows_per_rank(const AMGStatistics::Level &finest)
{
  return std::clamp<std::size_t>(finest.rows / finest.ranks / 64, most_inverted_rows, 20'000);
}

/// From one coarse level to the next, a solid gets about 4 times as soft, and a plate that bends 10 to 30
/// times.
bool shows_bending(const std::vector<double> &softness)
{
  for (std::size_t depth = 2; depth < softness.size(); ++depth)
    if (softness[depth] > 10 * softness[depth - 1])
      return true;
  return false;
}

/// With bending, a V-cycle loses on every level. Coarse levels correct twice where that costs little.
template <typename Number>
void add_second_corrections(std::vector<Level<Number>> &levels,
                            const std::vector<AMGStatistics::Level> &sizes)
{
  for (std::size_t depth = 1; depth + 1 < levels.size(); ++depth)
    if (!levels[depth + 1].inverse && 6 * sizes[depth + 1].entries <= sizes[depth].entries)
      levels[depth].n_corrections = 2;
}

/// Finds tiles, once, for a matrix large enough to repay them.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> coarse_operator(const BlockCsr &A, const Nodes &nodes,
                                                             std::shared_ptr<const ProductLayout> &layout,
                                                             const Buffer<double> &scale)
{
  constexpr std::size_t least_tiled_entries = 3'000'000;
  if (!layout && A.is_scalar() && A.values.size() >= least_tiled_entries)
    layout = std::make_shared<ProductLayout>(A.pattern);
  if (layout && layout->tiles)
    return scaled_operator<Number>({layout, A.values.data(), nodes, 1}, scale);
  return reading_ghosts(scaled_operator<Number>(A, of_right_side(scale), of_unknowns(scale)), nodes, A.width);
}

template <typename Number>
std::unique_ptr<const LevelOperator<Number>> finest_operator(const SquareMatrix &A, const BlockCsr &blocks,
                                                             const Buffer<double> &scale,
                                                             const RowFacts &facts, Precision precision)
{
  if constexpr (std::is_same_v<Number, float>)
    if (precision == Precision::half)
    {
      const bool has_full_blocks = A.block_size > 1 && blocks.values.data() == A.values;
      if (internal::is_plain_host(blocks.executor()) && has_full_blocks)
        return reading_ghosts(half_precision_blocks_on_host(blocks, scale, facts.row_sum), A.nodes,
                              A.block_size);
      return half_precision_operator(A, scale, facts.row_sum);
    }
  return scaled_operator<Number>(A, scale);
}
} // namespace

Hierarchy::Hierarchy(std::shared_ptr<const ProductLayout> finest_layout, Nodes finest_nodes, Modes modes,
                     const Settings &chosen_settings)
    : settings(chosen_settings), finest_blocks(node_pattern(finest_layout->pattern, settings.block_size)),
      constant_mode(modes.is_constant), unused_modes(std::move(modes))
{
  plans.push_back({std::move(finest_nodes), std::move(finest_layout)});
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

void Hierarchy::compute(Buffer<double> values)
{
  const CsrMatrix<double> A{plans.front().matrix_layout->pattern, std::move(values)};
  cycle = {};
  statistics.precision = settings.cautious ? Precision::full : statistics.precision;
  while (!(statistics.precision == Precision::full ? build_cycle<double>(A) : build_cycle<float>(A)))
    ;
}

template <typename Number>
bool Hierarchy::build_cycle(const CsrMatrix<double> &A)
{
  std::vector<Level<Number>> levels;
  std::vector<double> softness;
  statistics.levels.clear();
  for (Stage stage{as_blocks(A, finest_blocks, settings.block_size)};;)
  {
    if (!examine(stage))
      return false;
    softness.push_back(stage.facts.softness);
    if (stage.depth > 0)
      add_transfers(levels.back(), stage);
    Level<Number> &level = levels.emplace_back();
    level.size = stage.matrix.n_rows();
    if (is_inverted(stage))
    {
      if (!add_inverse(level, stage))
        return false;
      break;
    }
    add_matrix(level, stage, A);
    if (!descend(stage, add_smoother(level, stage)))
      break;
  }
  if (settings.symmetric && !constant_mode && shows_bending(softness))
    add_second_corrections(levels, statistics.levels);
  cycle.emplace<Cycle<Number>>(std::move(levels), A.executor());
  return true;
}

bool Hierarchy::is_inverted(const Stage &stage) const
{
  return statistics.levels[stage.depth].rows <= most_inverted_rows;
}

bool Hierarchy::examine(Stage &stage)
{
  Plan &plan = plans[stage.depth];
  const BlockCsr &A = stage.matrix;
  std::size_t counts[] = {stage.depth == 0 ? plan.matrix_layout->pattern->n_entries() : A.values.size(),
                          stage.depth == 0 ? 0
                                           : plans[stage.depth - 1].coarsening->prolongation().values.size(),
                          A.n_rows() > 0 ? 1U : 0U};
  communicator().reduce_each(std::span<std::size_t>(counts), Sum<std::size_t>{});
  statistics.levels.push_back({plan.nodes->size() * A.height, counts[0], counts[1], 0, counts[2]});

  const RowFacts &facts = stage.facts = examine_rows(A, *plan.nodes, stage.mass, noise());
  plan.scale =
      settings.symmetric || is_inverted(stage) ? facts.scale.clone() : l1_scale(facts, *plan.nodes, A.height);
  // Entries far above the diagonal would leave the range of a lower precision.
  return precision_suffices(facts.largest_radius < 1e4 ? facts.softness : HUGE_VAL);
}

template <typename Number>
void Hierarchy::add_transfers(Level<Number> &finer, Stage &stage)
{
  const Plan &plan = plans[stage.depth - 1];
  const Nodes &aggregates = plan.coarsening->aggregates();
  const int width = stage.matrix.height;
  const Buffer<double> coarse_scale = with_ghosts(plans[stage.depth].scale, *aggregates, width);
  finer.restriction =
      adding_ghosts(scaled_operator<Number>(std::exchange(stage.restriction, {}), of_right_side(coarse_scale),
                                            of_right_side(plan.scale, true)),
                    aggregates, width);
  finer.prolongation =
      reading_ghosts(scaled_operator<Number>(plan.coarsening->prolongation(), of_unknowns(plan.scale, true),
                                             of_unknowns(coarse_scale)),
                     aggregates, width);
  finer.correction_factor =
      settings.symmetric ? over_correction(statistics.levels.front(), stage.depth == 1, constant_mode) : 1;
}

template <typename Number>
bool Hierarchy::add_inverse(Level<Number> &level, const Stage &stage)
{
  auto [inverse, softness] =
      invert<Number>(stage.matrix, plans[stage.depth].nodes, stage.facts, stage.mass, noise());
  level.inverse = std::move(inverse);
  return precision_suffices(softness);
}

template <typename Number>
void Hierarchy::add_matrix(Level<Number> &level, const Stage &stage, const CsrMatrix<double> &finest)
{
  Plan &plan = plans[stage.depth];
  if (stage.depth == 0)
    level.matrix =
        finest_operator<Number>({plan.matrix_layout, finest.values.data(), plan.nodes, settings.block_size},
                                stage.matrix, plan.scale, stage.facts, statistics.precision);
  else
    level.matrix = coarse_operator<Number>(stage.matrix, plan.nodes, plan.matrix_layout, plan.scale);
}

template <typename Number>
std::optional<double> Hierarchy::add_smoother(Level<Number> &level, const Stage &stage)
{
  const Smoother smoother = settings.symmetric
                                ? chebyshev_smoother(*level.matrix, stage.facts, stage.depth == 0,
                                                     constant_mode, settings.cautious, communicator())
                                : l1_jacobi_smoother(settings.cautious);
  level.weights = smoother.weights;
  statistics.levels.back().smoothing_steps = smoother.weights.size();
  return smoother.largest_eigenvalue;
}

bool Hierarchy::descend(Stage &stage, std::optional<double> largest_eigenvalue)
{
  Plan &plan = plans[stage.depth];
  if (!plan.is_settled && stage.depth + 1 < most_levels)
  {
    plan.coarsening = Coarsening::find(stage.matrix, plan.nodes, stage.facts, largest_eigenvalue,
                                       unused_modes, fewest_rows_per_rank(statistics.levels.front()));
    if (plan.coarsening)
      plans.push_back({plan.coarsening->coarse_nodes()});
  }
  plan.is_settled = true;
  if (!plan.coarsening)
    return false;

  stage.restriction = plan.coarsening->restriction();
  stage.mass = restrict_mass(stage.restriction, *plan.coarsening->aggregates(), stage.mass, stage.facts);
  stage.facts = {}; // the product has the peak of memory
  stage.matrix = plan.coarsening->galerkin_product(stage.restriction, stage.matrix);
  ++stage.depth;
  return true;
}

std::size_t Hierarchy::memory_consumption() const
{
  std::size_t bytes = unused_modes.values.bytes() + (settings.block_size > 1 ? finest_blocks->bytes() : 0);
  if (const auto *low = std::get_if<Cycle<float>>(&cycle))
    bytes += low->memory_consumption();
  if (const auto *full = std::get_if<Cycle<double>>(&cycle))
    bytes += full->memory_consumption();
  for (const Plan &plan : plans)
  {
    bytes += plan.scale.bytes() + (plan.coarsening ? plan.coarsening->memory_consumption() : 0);
    if (plan.matrix_layout && &plan != &plans.front() && plan.matrix_layout->tiles)
      bytes += plan.matrix_layout->bytes() + plan.matrix_layout->pattern->bytes();
  }
  return bytes;
}
} // namespace fela::multigrid
