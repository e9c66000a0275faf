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

  /// If given, only this many leading entries of each row count, which is about `share` of all.
  const Index *lengths = nullptr;
  double share = 1;

  FELA_HOST_DEVICE bool admits(Offset k) const { return keeps == nullptr || keeps[k] != 0; }
  FELA_HOST_DEVICE Index length(const PatternView &pattern, std::size_t row) const
  {
    if (lengths != nullptr)
      return lengths[row];
    return pattern.length(row) > longest_row ? 0 : pattern.length(row);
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
