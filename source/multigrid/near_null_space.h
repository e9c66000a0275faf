#pragma once

#include "multigrid/row_facts.h"

#include <fela/lac/vector.h>

namespace fela::multigrid
{
/// Vectors of low energy, which the coarse levels must be able to represent. The `count` values of each
/// unknown lie together. No values stand for the single constant of a scalar problem.
struct Modes
{
  int count = 1;
  Buffer<double> values;

  bool is_constant() const { return values.empty(); }
};

/// A constant for each component and, if there are coordinates and a node has one unknown for each of its two
/// or three, the rotations.
Modes standard_modes(std::size_t n_rows, int block_size, const DeviceVector<double> &coordinates,
                     const Executor &executor);

Modes given_modes(const std::vector<DeviceVector<double>> &vectors);

/// The modes cut into aggregates, and what combinations of those pieces give the modes again.
struct Tentative
{
  BlockCsr prolongation;
  Modes coarse_modes;
};

Tentative tentative_prolongation(const std::shared_ptr<const CsrPattern> &aggregates, int block_size,
                                 const Modes &modes, const RowFacts &facts);
} // namespace fela::multigrid
