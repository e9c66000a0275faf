#pragma once

#include "multigrid/near_null_space.h"
#include "multigrid/row_exchange.h"

#include <optional>

namespace fela::multigrid
{
/// The way from one level to the next: transfers, and the patterns of the Galerkin product R A P. They are
/// found from one matrix's values, and also serve later values in its pattern.
class Coarsening
{
public:
  /// None if nothing is worth coarsening. A symmetric matrix comes with its scaled form's largest eigenvalue.
  /// `modes` become those of the next level. Ranks that would own fewer of its rows than
  /// `fewest_rows_per_rank` pool them.
  static std::optional<Coarsening> find(const BlockCsr &A, const Nodes &nodes, const RowFacts &facts,
                                        std::optional<double> largest_eigenvalue, Modes &modes,
                                        std::size_t fewest_rows_per_rank);

  const BlockCsr &prolongation() const { return P; }

  /// The prolongation's columns and the restriction's rows: the next level's nodes, with the ghosts that the
  /// rank's own nodes on this level reach.
  const Nodes &aggregates() const { return P_columns; }

  /// The same nodes with the ghosts of the next level's matrix.
  const Nodes &coarse_nodes() const { return coarse_rows.result().columns; }

  /// Made anew each time: that is quick, and keeping it would raise the peak of memory.
  BlockCsr restriction() const;

  BlockCsr galerkin_product(const BlockCsr &R, const BlockCsr &A) const;

  std::size_t memory_consumption() const;

private:
  void plan_product(const BlockCsr &A, const Partitioner &nodes, const RowFacts &facts);

  BlockCsr P;
  BlockCsr R_transposed; ///< Empty if it is P.
  std::shared_ptr<const CsrPattern> R_pattern;
  Nodes P_columns;
  EntryFilter part_of_A;
  Buffer<Index> lower_lengths; ///< Empty unless the product is made from the lower triangle of A.
  RowExchange ghost_rows_of_P;
  ProductPattern AP_pattern;
  ProductPattern RAP_pattern; ///< What this rank's rows of A give to the coarse matrix.
  RowSum coarse_rows;
};
} // namespace fela::multigrid
