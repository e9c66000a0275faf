#include "lac/csr_checks.h"
#include "lac/host_stretches.h"
#include "lac/transpose_on_host.h"

#include <fela/lac/csr_import.h>
#include <fela/lac/kernels.h>
#include <fela/lac/rows.h>

#include <cstdint>

namespace fela
{
namespace
{
using Key = std::uint64_t;

struct WriteRowNumber
{
  PatternView pattern;
  Index *rows;
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = pattern.begin(row) + team.rank, end = pattern.end(row); k < end; k += team.size)
      rows[k] = static_cast<Index>(row);
  }
};

struct MakeKey
{
  int column_bits;
  FELA_HOST_DEVICE void operator()(Key &key, Index row, Index column) const
  {
    key = static_cast<Key>(row) << column_bits | static_cast<Key>(column);
  }
};

struct DiffersFromNext
{
  FELA_HOST_DEVICE bool operator()(Key key, Key next) const { return key != next; }
  FELA_HOST_DEVICE void operator()(Offset &flag, Key key, Key next) const { flag = key != next; }
};

/// Writes the column and the first source of each distinct key.
struct WriteDistinct
{
  const Key *keys;
  const Offset *distinct_before; // none if all keys differ
  Key column_mask;
  Index *columns;
  Offset *group_starts;

  FELA_HOST_DEVICE void operator()(std::size_t k) const
  {
    if (distinct_before == nullptr)
      columns[k] = static_cast<Index>(keys[k] & column_mask);
    else if (k == 0 || keys[k] != keys[k - 1])
    {
      columns[distinct_before[k]] = static_cast<Index>(keys[k] & column_mask);
      group_starts[distinct_before[k]] = static_cast<Offset>(k);
    }
  }
};

template <typename RowKey>
struct FindRowStart
{
  const RowKey *sorted_keys;
  Offset n_keys;
  int row_shift;
  const Offset *distinct_before; // none if all keys differ
  Offset n_distinct;
  Offset *row_starts;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    const Offset k = lower_bound(sorted_keys, n_keys, static_cast<RowKey>(row << row_shift));
    row_starts[row] = k == n_keys ? n_distinct : distinct_before == nullptr ? k : distinct_before[k];
  }
};

template <typename Number>
struct SumGroup
{
  const Offset *group_starts;
  const Offset *sources;
  const Number *given;
  Number *sorted;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    Number sum = 0;
    for (Offset k = group_starts[i]; k < group_starts[i + 1]; ++k)
      sum += given[sources[k]];
    sorted[i] = sum;
  }
};

std::shared_ptr<CsrPattern> uninitialised_pattern(std::size_t n_rows, std::size_t n_columns,
                                                  std::size_t n_entries, const Executor &executor)
{
  return std::make_shared<CsrPattern>(CsrPattern{n_rows, n_columns, Buffer<Offset>(n_rows + 1, executor),
                                                 Buffer<Index>(n_entries, executor)});
}

MappedPattern sort_coordinates(std::size_t n_rows, std::size_t n_columns, Buffer<Index> rows,
                               const Buffer<Index> &columns)
{
  const Executor executor = rows.executor();
  const std::size_t n = rows.size(), n_pairs = n > 0 ? n - 1 : 0;
  const int column_bits = bits_below(n_columns);
  Buffer<Key> key_buffer(n, executor);
  parallel_for(executor, n,
               entrywise(MakeKey{column_bits}, key_buffer.data(), rows.const_data(), columns.data()));
  rows = {};
  EntryMap map{sequence<Offset>(n, executor), {}};
  sort_by_key(key_buffer, map.sources, column_bits + bits_below(n_rows));

  const Key *keys = key_buffer.data(), *next_keys = keys + (n - n_pairs);
  const std::size_t n_distinct =
      n - n_pairs +
      parallel_reduce(executor, n_pairs, entrywise(DiffersFromNext{}, keys, next_keys), Sum<Offset>{});
  Buffer<Offset> distinct_before;
  if (n_distinct < n)
  {
    distinct_before = Buffer<Offset>(n, executor);
    parallel_for(executor, n_pairs, entrywise(DiffersFromNext{}, distinct_before.data(), keys, next_keys));
    counts_to_starts(distinct_before);
    map.group_starts = Buffer<Offset>(n_distinct + 1, executor);
    LinearAlgebra::CUDAWrappers::kernel::set(map.group_starts.data() + n_distinct, static_cast<Offset>(n), 1,
                                             executor);
  }

  const auto pattern = uninitialised_pattern(n_rows, n_columns, n_distinct, executor);
  parallel_for(executor, n,
               WriteDistinct{keys, distinct_before.data(), (Key{1} << column_bits) - 1,
                             pattern->columns.data(), map.group_starts.data()});
  parallel_for(executor, n_rows + 1,
               FindRowStart<Key>{keys, static_cast<Offset>(n), column_bits, distinct_before.data(),
                                 static_cast<Offset>(n_distinct), pattern->row_starts.data()});
  return {pattern, std::move(map)};
}

/// Orders one value for each entry by columns, and returns where each column starts. The entries are in row
/// order already, so a stable sort by column alone is enough.
template <typename T>
Buffer<Offset> sort_by_column(const CsrPattern &pattern, Buffer<T> &values)
{
  const Executor &executor = pattern.executor();
  const auto n = static_cast<Offset>(pattern.n_entries());
  Buffer<std::uint32_t> keys(n, executor);
  executor.copy(keys.data(), pattern.columns.data(), keys.bytes());
  sort_by_key(keys, values, bits_below(pattern.n_columns));
  Buffer<Offset> starts(pattern.n_columns + 1, executor);
  parallel_for(executor, starts.size(),
               FindRowStart<std::uint32_t>{keys.data(), n, 0, nullptr, n, starts.data()});
  return starts;
}

MappedPattern sort_if_needed(std::shared_ptr<const CsrPattern> pattern)
{
  if (internal::check_columns(*pattern))
    return {std::move(pattern), {}};
  return sort_coordinates(pattern->n_rows, pattern->n_columns, rows_of_entries(*pattern), pattern->columns);
}
} // namespace

template <typename Number>
void EntryMap::gather(Buffer<Number> &sorted, const Number *given) const
{
  const Executor &executor = sorted.executor();
  if (is_identity())
    executor.copy(sorted.data(), given, sorted.bytes());
  else if (group_starts.empty())
    LinearAlgebra::CUDAWrappers::kernel::gather(sorted.data(), sources.data(), given, sorted.size(),
                                                executor);
  else
    parallel_for(executor, sorted.size(),
                 SumGroup<Number>{group_starts.data(), sources.data(), given, sorted.data()});
}

template void EntryMap::gather(Buffer<float> &, const float *) const;
template void EntryMap::gather(Buffer<double> &, const double *) const;

Buffer<Index> rows_of_entries(const CsrPattern &pattern)
{
  Buffer<Index> rows(pattern.n_entries(), pattern.executor());
  for_each_row(pattern, WriteRowNumber{pattern.view(), rows.data()});
  return rows;
}

MappedPattern import_pattern(std::shared_ptr<const CsrPattern> unchecked)
{
  require(unchecked != nullptr, "the matrix has no pattern");
  internal::check_shape(unchecked->n_rows, unchecked->n_columns);
  require(unchecked->row_starts.size() == unchecked->n_rows + 1, "there are ", unchecked->row_starts.size(),
          " row starts where ", unchecked->n_rows + 1, " are needed");
  if (unchecked->n_entries() > 0)
    require_same_executor(unchecked->executor(), unchecked->columns.executor());
  internal::check_row_starts(unchecked->row_starts, unchecked->n_entries());
  return sort_if_needed(std::move(unchecked));
}

MappedPattern import_pattern(std::size_t n_rows, std::size_t n_columns, const IndexArray &row_starts,
                             const IndexArray &columns, const Executor &executor)
{
  internal::check_shape(n_rows, n_columns);
  CsrPattern pattern{n_rows, n_columns, row_starts.to_device<Offset>(n_rows + 1, executor, "row starts"), {}};
  pattern.columns = columns.to_device<Index>(internal::check_row_starts(pattern.row_starts, columns.size),
                                             executor, "column indices");
  return sort_if_needed(std::make_shared<CsrPattern>(std::move(pattern)));
}

MappedPattern import_coordinates(std::size_t n_rows, std::size_t n_columns, std::size_t n_entries,
                                 const IndexArray &rows, const IndexArray &columns, const Executor &executor)
{
  internal::check_shape(n_rows, n_columns);
  Buffer<Index> device_rows = rows.to_device<Index>(n_entries, executor, "row indices");
  const Buffer<Index> device_columns = columns.to_device<Index>(n_entries, executor, "column indices");
  internal::check_coordinates(device_rows, n_rows, "row");
  internal::check_coordinates(device_columns, n_columns, "column");
  return sort_coordinates(n_rows, n_columns, std::move(device_rows), device_columns);
}

MappedPattern transpose_pattern(const CsrPattern &pattern)
{
  const Executor &executor = pattern.executor();
  const std::size_t n = pattern.n_entries();
  EntryMap map{sequence<Offset>(n, executor), {}};
  CsrPattern transposed{pattern.n_columns, pattern.n_rows, sort_by_column(pattern, map.sources),
                        Buffer<Index>(n, executor)};
  const Buffer<Index> rows = rows_of_entries(pattern);
  LinearAlgebra::CUDAWrappers::kernel::gather(transposed.columns.data(), map.sources.const_data(),
                                              rows.data(), n, executor);
  return {std::make_shared<CsrPattern>(std::move(transposed)), std::move(map)};
}

std::shared_ptr<const CsrPattern> transpose_pattern_alone(const CsrPattern &pattern)
{
  if (internal::is_plain_host(pattern.executor()))
    return internal::transpose_pattern_on_host(pattern);
  Buffer<Index> rows = rows_of_entries(pattern);
  Buffer<Offset> starts = sort_by_column(pattern, rows);
  return std::make_shared<CsrPattern>(
      CsrPattern{pattern.n_columns, pattern.n_rows, std::move(starts), std::move(rows)});
}
} // namespace fela
