#pragma once

#include "multigrid/row_facts.h"

#include <vector>

namespace fela::multigrid
{
/// Vectors of low energy, which the coarse levels must be able to represent. The `count` values of each
/// unknown lie together.
struct Modes
{
  int count = 1;
  Buffer<double> values;
  bool is_constant = false; ///< The single constant of a scalar problem, which needs no values.
};

/// A constant for each component and, if a node has one unknown for each of its two or three coordinates, the
/// rotations. `dimension` is 0 without coordinates.
Modes standard_modes(const Partitioner &nodes, int block_size, const Buffer<double> &coordinates,
                     int dimension);

Modes given_modes(const std::vector<Buffer<double>> &vectors, const Executor &executor);

/// The modes cut into aggregates, and what combinations of those pieces give the modes again. Both parts
/// include the ghosts, of the nodes and of the aggregates.
struct Tentative
{
  BlockCsr prolongation;
  Nodes aggregates;
  Modes coarse_modes;
};

Tentative tentative_prolongation(const OwnedRows &aggregates, const Partitioner &nodes, int block_size,
                                 const Modes &modes, const RowFacts &facts);
} // namespace fela::multigrid
