#pragma once

#include <fela/lac/array_argument.h>
#include <fela/lac/csr.h>

namespace fela
{
/// Leads from entries in some other order, perhaps with repeats, to those of a sorted pattern.
struct EntryMap
{
  Buffer<Offset> sources;      ///< The given entries in sorted order; empty if that is their order.
  Buffer<Offset> group_starts; ///< Where each sorted entry's sources start; empty if none repeats.

  bool is_identity() const { return sources.empty(); }
  /// The number of entries before repeats are summed.
  std::size_t n_given(const CsrPattern &sorted) const
  {
    return is_identity() ? sorted.n_entries() : sources.size();
  }
  std::size_t bytes() const { return sources.bytes() + group_starts.bytes(); }

  /// Puts the given values in sorted order, and sums repeats in the order given.
  template <typename Number>
  void gather(Buffer<Number> &sorted, const Number *given) const;
};

/// A valid, sorted pattern, and how to fill it from values in their original order.
struct MappedPattern
{
  std::shared_ptr<const CsrPattern> pattern;
  EntryMap map;

  /// The matrix, from values in their original order.
  template <typename Number>
  CsrMatrix<Number> with_values(Buffer<Number> given) const
  {
    if (map.is_identity())
      return {pattern, std::move(given)};
    CsrMatrix<Number> matrix{pattern, Buffer<Number>(pattern->n_entries(), pattern->executor())};
    map.gather(matrix.values, given.data());
    return matrix;
  }
};

/// These check their input and throw InvalidInput naming the fault. Indices count from 0.
/// @{
MappedPattern import_pattern(std::shared_ptr<const CsrPattern> unchecked);
MappedPattern import_pattern(std::size_t n_rows, std::size_t n_columns, const IndexArray &row_starts,
                             const IndexArray &columns, const Executor &executor);
MappedPattern import_coordinates(std::size_t n_rows, std::size_t n_columns, std::size_t n_entries,
                                 const IndexArray &rows, const IndexArray &columns, const Executor &executor);
/// @}

/// The transposed pattern, with the map from the original's entries.
MappedPattern transpose_pattern(const CsrPattern &pattern);

/// The same without the map, for less.
std::shared_ptr<const CsrPattern> transpose_pattern_alone(const CsrPattern &pattern);

/// The row of each entry.
Buffer<Index> rows_of_entries(const CsrPattern &pattern);
} // namespace fela
