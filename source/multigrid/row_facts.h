#pragma once

#include "multigrid/ghosts.h"

#include <fela/lac/block_csr.h>

namespace fela::multigrid
{
/// What the set-up needs to know of each plain row of a level's matrix.
struct RowFacts
{
  /// sign(d) / √|d| for the diagonal entry d. The scaled matrix has the entries scale[i] a[i][j] |scale[j]|,
  /// so a unit diagonal whatever the units and the sign. It is 0 for an unknown that has no energy and is
  /// left out. It alone has entries for the ghosts too.
  Buffer<double> scale;

  Buffer<double> row_sum;

  /// The sum of magnitudes in the scaled row, without the diagonal.
  Buffer<float> radius;

  double largest_radius = 0; ///< Of all ranks, as is the softness.

  /// The largest mass / |d|: a lower bound on the inverse of the finest scaled matrix.
  double softness = 0;

  /// For each node, the blocks of its row up to and including the diagonal one.
  Buffer<Index> lower_lengths = {};

  /// Smoothing alone solves a row with a smaller radius: an identity or penalty row, for one.
  static constexpr float least_coupled_radius = 0.05F;
};

/// `mass` is each unknown's squared length, measured by the finest level's diagonal, and is empty on that
/// level. A diagonal entry below `noise` times the mass counts as zero. Throws InvalidInput naming the row if
/// one is zero on the finest level, or if an entry is not finite.
RowFacts examine_rows(const BlockCsr &A, const Partitioner &nodes, const Buffer<double> &mass, double noise);

Buffer<double> sum_rows(const BlockCsr &A);

/// The masses of the next level's unknowns, lumped.
Buffer<double> restrict_mass(const BlockCsr &restriction, const Partitioner &aggregates,
                             const Buffer<double> &mass, const RowFacts &facts);

/// A scale, with ghosts, by which Richardson's iteration is the l1-Jacobi method.
Buffer<double> l1_scale(const RowFacts &facts, const Partitioner &nodes, int block_size);
} // namespace fela::multigrid
