#pragma once

#include "preconditioners/incomplete/work_order.h"

#include <fela/lac/csr.h>
#include <fela/preconditioners/incomplete_factorisation.h>

namespace fela::internal
{
/// A level or a colour for each row, counted from 0, such that no entry joins two rows of the same one.
/// Eliminating level after level gives the same factors as the natural order.
Buffer<Index> assign_stages(const CsrPattern &pattern, EliminationOrder order);

/// The rows of a square matrix, placed in slots stage after stage. Each stage is padded with empty slots to
/// whole slices, and a slice is what one warp takes in a sweep.
struct Stages
{
  Stages(const CsrPattern &pattern, EliminationOrder order);

  Index count = 0;
  int lanes = 1;             ///< The threads that share a row in a sweep.
  int slice_height = 1;      ///< A power of two up to 32 / lanes.
  Buffer<Index> starts;      ///< The first slot of each stage, and the end.
  Buffer<Index> row_of_slot; ///< -1 where a slot is empty.
  Buffer<Index> slot_of_row;

  std::size_t n_slots() const { return row_of_slot.size(); }
  std::size_t bytes() const { return starts.bytes() + row_of_slot.bytes() + slot_of_row.bytes(); }
  const Executor &executor() const { return starts.executor(); }

  /// The slots for run_in_order(), with teams of `team_size` that run up to `stages_ahead` of their inputs.
  WorkOrder work_order(int team_size, std::size_t stages_ahead, bool backward = false) const;
};
} // namespace fela::internal
