#pragma once

#include <fela/interop/foreign.h>
#include <fela/lac/csr.h>

namespace fela::internal
{
/// Reads a row and moves its first entry to where it belongs, which sorts a row that had its diagonal first.
/// Returns its length.
template <typename Number>
std::size_t read_row(const ForeignRows<Number> &rows, std::size_t row, Index *columns, Number *values)
{
  const std::size_t length = rows.length(row);
  if (length == 0)
    return 0;
  rows.read(row, columns, values);
  const Index first_column = columns[0];
  const Number first_value = values[0];
  std::size_t k = 0;
  for (; k + 1 < length && columns[k + 1] < first_column; ++k)
  {
    columns[k] = columns[k + 1];
    values[k] = values[k + 1];
  }
  columns[k] = first_column;
  values[k] = first_value;
  return length;
}

/// Collective.
template <typename Number>
std::vector<Owner> owners_of_columns(const ForeignRows<Number> &rows)
{
  if (rows.column_owners)
    return rows.column_owners();
  std::vector<Owner> owners(rows.n_columns, {rows.communicator.rank(), 0});
  for (Index place = 0; Owner & owner : owners)
    owner.place = place++;
  return owners;
}

/// What to take from a matrix. Empty lists leave the numbers as they are.
struct RowSelection
{
  std::span<const Index> row_order;
  std::span<const Index> new_columns;
  bool needs_pattern;
};

template <typename Number>
struct UploadedRows
{
  Buffer<Offset> row_starts;
  Buffer<Index> columns;
  Buffer<Number> values;
  std::uint64_t pattern_digest = 0; ///< Of the columns as they were read.
};

/// Several threads read the rows into pinned memory while earlier rows cross the bus.
template <typename Number>
UploadedRows<Number> upload_rows(const ForeignRows<Number> &rows, const RowSelection &selection,
                                 const Executor &executor);
} // namespace fela::internal
