#pragma once

#include "fe/sparsity_pattern.h"

#include <fela/fe/dof_handler.h>
#include <fela/fe/point_set.h>
#include <fela/lac/csr.h>

#include <cstdint>

namespace fela::internal
{
/// A run of cells or faces whose element matrices are in memory together, and the way from them into the
/// global ones. Each row collects its own terms in the order of the cells, which needs no atomics.
class CellBatch
{
public:
  CellBatch(const DoFHandler &test_dofs, const PointSet &points, Index first, Index count);

  /// `values` lie as in plain CSR, with a full block for each entry of the node pattern.
  void add_matrices(const double *matrices, const DoFHandler &trial_dofs, const SparsityPattern &pattern,
                    double *values);
  void add_vectors(const double *vectors, double *values) const;

  Index first_item() const { return items.first; }
  Index n_items() const { return items.count; }

  /// @name For its kernels
  /// @{
  struct Items
  {
    Index first;
    Index count;
    const BoundaryFace *faces;

    FELA_HOST_DEVICE Index cell(Index i) const
    {
      return faces == nullptr ? first + i : faces[first + i].cell;
    }
  };

  /// A test node that the batch touches, and the range of `slots` that hold it.
  struct Visit
  {
    Index node;
    Index begin;
    Index end;
  };
  /// @}

private:
  Items items;
  DoFView test;
  Buffer<Index> slots; ///< Counted from the batch's first item, and sorted by node.
  Buffer<Visit> visits;
  Buffer<std::uint8_t> places; ///< By position in `slots`, and trial node. Not always kept.
};
} // namespace fela::internal
