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
/// The algebraic levels below one matrix pattern, and the cycle for its latest values. All ranks take every
/// decision alike, and keep every level, if need be without rows.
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

  /// The layout holds the rank's rows, and has a column for each unknown of the local nodes.
  Hierarchy(std::shared_ptr<const ProductLayout> finest_layout, Nodes finest_nodes, Modes modes,
            const Settings &settings);

  /// Builds the cycle in the lowest precision that these values allow. The first values also decide the
  /// transfers. If it throws, there is no cycle.
  void compute(Buffer<double> values);

  /// Of the finest level; see RowFacts.
  const Buffer<double> &scale() const { return plans.front().scale; }

  std::size_t memory_consumption() const;

  std::variant<std::monostate, Cycle<float>, Cycle<double>> cycle;
  AMGStatistics statistics;

private:
  /// What a level keeps beside its part of the cycle. All but the scale also serves new values.
  struct Plan
  {
    Nodes nodes;
    std::shared_ptr<const ProductLayout> matrix_layout = {};
    Buffer<double> scale = {};
    bool is_settled = false;
    std::optional<Coarsening> coarsening = {}; ///< None on the last level.
  };

  /// What is needed of a level only while the set-up is at it.
  struct Stage
  {
    BlockCsr matrix;
    std::size_t depth = 0;
    BlockCsr restriction = {}; ///< Onto this level.
    Buffer<double> mass = {};  ///< See examine_rows().
    RowFacts facts = {};
  };

  /// These return false, having raised `statistics.precision`, if the levels turn out to need more.
  /// @{
  template <typename Number>
  bool build_cycle(const CsrMatrix<double> &A);
  bool examine(Stage &stage);
  template <typename Number>
  bool add_inverse(Level<Number> &level, const Stage &stage);
  bool precision_suffices(double softness);
  /// @}

  template <typename Number>
  void add_transfers(Level<Number> &finer, Stage &stage);
  template <typename Number>
  void add_matrix(Level<Number> &level, const Stage &stage, const CsrMatrix<double> &finest);

  /// Returns the largest eigenvalue of a symmetric level.
  template <typename Number>
  std::optional<double> add_smoother(Level<Number> &level, const Stage &stage);

  /// Moves on to the next level, if there is one.
  bool descend(Stage &stage, std::optional<double> largest_eigenvalue);

  bool is_inverted(const Stage &stage) const;
  const Communicator &communicator() const { return plans.front().nodes->get_mpi_communicator(); }
  double noise() const { return 4 * settings.input_epsilon; }

  Settings settings;
  std::shared_ptr<const CsrPattern> finest_blocks;
  bool constant_mode;
  Modes unused_modes; ///< Of the first level that is not settled.
  std::deque<Plan> plans;
};
} // namespace fela::multigrid
