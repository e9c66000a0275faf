#pragma once

#include "matrix_free/slot_map.h"

#include <fela/matrix_free/cell_loop.h>
#include <fela/multigrid/cycle.h>

namespace fela::matrix_free
{
/// Takes vectors to the slots and the slots' results back, through constraints and across ranks. Vectors are
/// arrays of the owned entries. All calls are collective, and on one process only queue work.
template <typename Number>
class SlotTraffic
{
public:
  /// What becomes of the sums s: y = combination.product · row_scale · s + the rest of the combination.
  struct Target
  {
    Number *y;
    const Number *x = nullptr;
    multigrid::Combination<Number> combination = {};
    const Number *row_scale = nullptr;

    /// For each tie, its row's sum is this times its entry of x. Without it those sums are zero.
    const Number *tie_diagonal = nullptr;
  };

  explicit SlotTraffic(std::shared_ptr<const SlotMap> slot_map);

  /// Valid until the next call.
  Operand<Number> read(const Number *x) const;

  /// Takes constrained entries as they are. Call only one of the two on an object.
  Operand<Number> read_plain(const Number *x) const;

  /// Where a kernel leaves a number for each of the cells' slots.
  Number *results() const { return by_slot.data(); }

  /// Adds them up in a fixed order.
  void sum(const Target &target) const;

  std::size_t memory_consumption() const { return others.bytes() + by_slot.bytes() + local_sums.bytes(); }

private:
  Operand<Number> with_ghosts(const Number *x) const;
  Number *tie_values() const { return others.data() + map->partitioner->n_ghost_indices(); }

  std::shared_ptr<const SlotMap> map;
  mutable Buffer<Number> others;
  mutable Buffer<Number> by_slot;
  mutable Buffer<Number> local_sums; // only across ranks
};
} // namespace fela::matrix_free
