#pragma once

#include <fela/lac/csr.h>

namespace fela
{
/// A partition of plain CSR arrays that keeps a product balanced whatever the rows look like.
///
/// Rows and entries both count as work. A strip holds the rows that start within one stretch of `strip_work`,
/// and covers the first `strip_work` entries of each. What remains of a longer row is summed beforehand in
/// pieces, one for each of the strips that the row leaves empty.
struct StripLayout
{
  /// Where a strip begins.
  struct alignas(16) Start
  {
    Offset entry;
    Index row;
    int n_terms; ///< The entries that the strip covers.
  };

  /// Cuts a pattern whose longest row is known.
  static StripLayout build(const CsrPattern &pattern, Index longest_row);

  std::size_t n_strips() const { return starts.size() - 1; }
  std::size_t bytes() const { return starts.bytes() + piece_sums.bytes(); }

  int strip_work = 0;
  int most_entries = 0;
  Buffer<Start> starts;

  /// Empty without long rows. A product holds the executor's lock while it uses them.
  mutable Buffer<double> piece_sums;
};
} // namespace fela
