#pragma once

#include "multigrid/coarsening.h"

#include <fela/lac/product_matrix.h>
#include <fela/multigrid/amg.h>
#include <fela/multigrid/cycle.h>

#include <deque>
#include <optional>
#include <variant>

namespace fela::multigrid
{
/// The algebraic levels below one matrix pattern, and the cycle for its latest values.
class Hierarchy
{
public:
  struct Settings
  {
    int block_size;
    bool symmetric;
    bool cautious;
    double input_epsilon; ///< Of the precision in which the matrix was given.
  };

  Hierarchy(std::shared_ptr<const ProductLayout> finest_layout, Modes modes, const Settings &settings);

  /// Builds the cycle in the lowest precision that these values allow. The first values also decide the
  /// transfers. If it throws, there is no cycle.
  void compute(const CsrMatrix<double> &A);

  const std::shared_ptr<const CsrPattern> &pattern() const { return plans.front().matrix_layout->pattern; }
  std::size_t memory_consumption() const;

  std::variant<std::monostate, Cycle<float>, Cycle<double>> cycle;
  Buffer<double> scale; ///< Of the finest level; see RowFacts.
  AMGStatistics statistics;

private:
  /// What a level keeps for new values.
  struct Plan
  {
    std::shared_ptr<const ProductLayout> matrix_layout;
    bool is_settled = false;
    std::optional<Coarsening> coarsening; ///< None on the last level.
  };

  /// Returns false, having raised `statistics.precision`, if the levels turn out to need more.
  template <typename Number>
  bool build_cycle(const CsrMatrix<double> &A);

  bool precision_suffices(double softness);

  Settings settings;
  std::shared_ptr<const CsrPattern> nodes;
  bool constant_mode;
  Modes unused_modes; ///< Of the first level that is not settled.
  std::deque<Plan> plans;
};
} // namespace fela::multigrid
