#pragma once

#include <fela/base/buffer.h>
#include <fela/base/types.h>

#include <memory>

namespace fela
{
/// A sparsity pattern as a kernel sees it.
struct PatternView
{
  const Offset *row_starts;
  const Index *columns;

  /// Where a row's entries lie, and how many they are.
  /// @{
  FELA_HOST_DEVICE Offset begin(std::size_t row) const { return row_starts[row]; }
  FELA_HOST_DEVICE Offset end(std::size_t row) const { return row_starts[row + 1]; }
  FELA_HOST_DEVICE Index length(std::size_t row) const { return static_cast<Index>(end(row) - begin(row)); }
  /// @}
};

/// A matrix as a kernel sees it.
template <typename Number>
struct CsrView : PatternView
{
  const Number *values;
};

/// Compressed sparse rows on the device. Within Fela, the columns of a row ascend and do not repeat.
struct CsrPattern
{
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  Buffer<Offset> row_starts; ///< n_rows + 1 of them.
  Buffer<Index> columns;

  std::size_t n_entries() const { return columns.size(); }
  double mean_row_length() const
  {
    return n_rows == 0 ? 0 : static_cast<double>(n_entries()) / static_cast<double>(n_rows);
  }
  std::size_t bytes() const { return row_starts.bytes() + columns.bytes(); }
  const Executor &executor() const { return row_starts.executor(); }
  PatternView view() const { return {row_starts.data(), columns.data()}; }
};

/// Whether two patterns are equal and on one executor. It waits, unless they are the same object.
bool have_same_pattern(const CsrPattern &a, const CsrPattern &b);

/// The format of exchange and assembly. Matrices may share a pattern.
template <typename Number>
struct CsrMatrix
{
  std::shared_ptr<const CsrPattern> pattern;
  Buffer<Number> values;

  const Executor &executor() const { return pattern->executor(); }
  CsrView<Number> view() const { return {pattern->view(), values.data()}; }
};
} // namespace fela
