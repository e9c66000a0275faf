#pragma once

#include <fela/lac/block_csr.h>

#include <cstdint>
#include <limits>

/// @file
/// Sparse matrix-matrix products, in two stages so that new values can reuse the pattern.
/// In a product A B, each row of B must be sorted by column.

namespace fela
{
/// Which entries of the left factor take part.
struct EntryFilter
{
  const std::uint8_t *keeps = nullptr;                   ///< A flag for each entry; none keeps all.
  Index longest_row = std::numeric_limits<Index>::max(); ///< Longer rows count as empty.

  /// If given, each row ends after this many entries, and the last counts half: a lower triangle with half
  /// the diagonal.
  const Index *lower_lengths = nullptr;

  FELA_HOST_DEVICE bool admits(Offset k) const { return keeps == nullptr || keeps[k] != 0; }
  FELA_HOST_DEVICE Index length(const PatternView &pattern, std::size_t row) const
  {
    if (lower_lengths != nullptr)
      return lower_lengths[row];
    return pattern.length(row) > longest_row ? 0 : pattern.length(row);
  }

  /// The factor on entry `i` of a row that has the length above.
  FELA_HOST_DEVICE double weight(Index i, Index row_length) const
  {
    return lower_lengths != nullptr && i == row_length - 1 ? 0.5 : 1;
  }

  double mean_length(const CsrPattern &pattern) const
  {
    return pattern.mean_row_length() / (lower_lengths != nullptr ? 2 : 1);
  }
};

/// The pattern of a product, with the length of its longest row.
struct ProductPattern
{
  std::shared_ptr<const CsrPattern> pattern;
  Index longest_row = 0;
};

/// The pattern of A B. Only the speed depends on `expected_length`, a guess at its usual row's.
ProductPattern multiply_patterns(const CsrPattern &A, const CsrPattern &B, double expected_length,
                                 const EntryFilter &filter = {});

/// A B on the pattern found with the same filter. Each entry is summed in a fixed order.
BlockCsr multiply_values(const BlockCsr &A, const BlockCsr &B, const ProductPattern &product,
                         const EntryFilter &filter = {});
} // namespace fela
