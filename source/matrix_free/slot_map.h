#pragma once

#include "matrix_free/slot_lists.h"

#include <fela/fe/affine_constraints.h>
#include <fela/lac/csr.h>
#include <fela/lac/partitioner.h>

namespace fela::matrix_free
{
/// Some unknowns, each as a combination of free ones. A row without entries stands for zero.
struct Ties
{
  Buffer<Index> dofs; ///< Ascending.
  CsrMatrix<double> weights;

  std::size_t size() const { return dofs.size(); }
  std::size_t n_entries() const { return weights.values.size(); }

  /// The constraints in the numbering of their `reach`.
  static Ties of(const AffineConstraints::Closed &constraints);
};

/// Ascending, as local indices of `constraints.partitioner`.
Buffer<Index> constrained_dofs(const AffineConstraints::Closed &constraints);

/// Replaces the local indices of `constraints.partitioner` by those of `constraints.reach`.
void number_in_reach(Buffer<Index> &dofs, const AffineConstraints::Closed &constraints);

/// What kernels see of a SlotMap.
struct SlotView
{
  Index n_local;
  Index n_cell_slots;
  const Index *sources;
  SlotLists::View lists;

  const Index *tied_dofs;
  CsrView<double> ties;

  FELA_HOST_DEVICE Index dof_of(Index slot) const
  {
    const Index source = sources[slot];
    return source < n_local ? source : tied_dofs[source - n_local];
  }

  /// Of the cells' slots alone.
  template <typename Number>
  FELA_HOST_DEVICE Number cell_sum(Index source, const Number *results) const
  {
    Number sum = 0;
    for (Index k = 0, n = lists.length(source); k < n; ++k)
      if (const Index slot = lists.slot(source, k); slot < n_cell_slots)
        sum += results[slot];
    return sum;
  }

  /// The first slot of a cell that has this source, or -1.
  FELA_HOST_DEVICE Index first_slot(Index source) const
  {
    const Index slot = lists.length(source) > 0 ? lists.slot(source, 0) : -1;
    return slot < n_cell_slots ? slot : -1;
  }
};

/// Where each slot reads, and which slots add up to each unknown. A source is a local unknown or, counted
/// after those, a tie. Behind the cells' slots come one for each entry of a tie, which hands the tie's sum
/// on, and one for each tie's own row. So a product ends in one plain sum for each unknown, whatever the
/// constraints.
struct SlotMap
{
  /// Takes the local unknown of each of the cells' slots.
  SlotMap(const Buffer<Index> &slot_dofs, std::shared_ptr<const Partitioner> local_unknowns,
          Ties constraints);

  std::size_t n_owned() const { return partitioner->locally_owned_size(); }
  std::size_t n_local() const { return partitioner->n_local_indices(); }
  std::size_t n_sources() const { return n_local() + ties.size(); }
  const Communicator &ranks() const { return partitioner->get_mpi_communicator(); }
  const Executor &executor() const { return partitioner->executor(); }
  SlotView view() const;
  std::size_t memory_consumption() const;

  std::shared_ptr<const Partitioner> partitioner;
  Ties ties;
  std::size_t n_cell_slots;
  Buffer<Index> sources;
  SlotLists lists;
};
} // namespace fela::matrix_free
