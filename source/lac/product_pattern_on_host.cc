#include "lac/host_stretches.h"
#include "lac/product_on_host.h"

#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

// Neighbouring rows of A reach mostly the same rows of B. So a band of 64 rows, each a bit in a word, visits
// each of those only once, and sorts its columns only once.

namespace fela::internal
{
namespace
{
using RowBits = std::uint64_t;
constexpr Index band_rows = 64;

/// The indices that a band reaches, and which of its rows reach each.
class Reached
{
public:
  explicit Reached(std::size_t bound) : rows_of(bound), list(bound + 1) {}

  void add(Index i, RowBits rows)
  {
    const RowBits earlier = rows_of[i];
    rows_of[i] = earlier | rows;
    if (earlier == 0) [[unlikely]]
    {
      // Which entries a filter leaves out cannot be predicted, so this is no branch.
      list[count] = i;
      count += rows != 0;
    }
  }

  void sort() { std::sort(&list[0], &list[count]); }

  /// Calls `use(index, rows)` and forgets them.
  template <typename Use>
  void drain(const Use &use)
  {
    for (const Index i : std::span(&list[0], std::exchange(count, 0)))
      use(i, std::exchange(rows_of[i], 0));
  }

private:
  ZeroedTable<RowBits> rows_of;
  ZeroedTable<Index> list;
  Offset count = 0;
};

/// A column of the product within one band.
struct BandColumn
{
  RowBits rows;
  Index first_row;
  Index column;

  template <typename Use>
  void for_each_row(const Use &use) const
  {
    for (RowBits rest = rows; rest != 0; rest &= rest - 1)
      use(first_row + std::countr_zero(rest));
  }
};

/// Returns the bands' columns, ascending within each, and writes the rows' lengths.
std::vector<BandColumn> find_bands(PatternView A, const CsrPattern &right, const Index *single_columns,
                                   EntryFilter filter, Index first, Index end, Offset *lengths)
{
  const PatternView B = right.view();
  Reached rows_of_B(right.n_rows), columns(right.n_columns);
  std::vector<BandColumn> bands;
  bands.reserve(2 * static_cast<std::size_t>(end - first));
  std::fill(lengths + first, lengths + end, 0);
  for (Index band = first; band < end; band += band_rows)
  {
    const auto for_each_entry = [&](const auto &use) {
      for (Index row = band; row < std::min(end, band + band_rows); ++row)
        for (Offset k = A.begin(row), row_end = k + filter.length(A, row); k < row_end; ++k)
          use(A.columns[k], RowBits{filter.admits(k)} << (row - band));
    };
    if (single_columns != nullptr)
      for_each_entry([&](Index other, RowBits rows) {
        if (const Index column = single_columns[other]; column >= 0)
          columns.add(column, rows);
      });
    else
      for_each_entry([&](Index other, RowBits rows) { rows_of_B.add(other, rows); });
    rows_of_B.drain([&](Index other, RowBits rows) {
      for (const Index column : std::span(B.columns + B.begin(other), B.length(other)))
        columns.add(column, rows);
    });
    columns.sort();
    columns.drain([&](Index column, RowBits rows) {
      bands.push_back({rows, band, column});
      bands.back().for_each_row([&](Index row) { ++lengths[row]; });
    });
  }
  return bands;
}
} // namespace

Buffer<Index> find_single_columns(const CsrPattern &B)
{
  if (B.n_entries() > B.n_rows)
    return {};
  const PatternView rows = B.view();
  Buffer<Index> columns(B.n_rows, B.executor());
  for (std::size_t row = 0; row < B.n_rows; ++row)
  {
    if (rows.length(row) > 1)
      return {};
    columns.data()[row] = rows.length(row) > 0 ? rows.columns[rows.begin(row)] : -1;
  }
  return columns;
}

ProductPattern multiply_patterns_on_host(const CsrPattern &A, const CsrPattern &B, const EntryFilter &filter)
{
  const auto C = std::make_shared<CsrPattern>(
      CsrPattern{A.n_rows, B.n_columns, Buffer<Offset>(A.n_rows + 1, A.executor()), {}});
  Offset *starts = C->row_starts.data();
  const Buffer<Index> single_columns = find_single_columns(B);
  const Stretches stretches(A);
  std::vector<std::vector<BandColumn>> bands(stretches.size());
  stretches.for_each([&](std::size_t s, Index first, Index end) {
    bands[s] = find_bands(A.view(), B, single_columns.data(), filter, first, end, starts);
  });
  const Offset longest_row = A.n_rows > 0 ? *std::max_element(starts, starts + A.n_rows) : 0;
  counts_to_starts(C->row_starts);
  C->columns = Buffer<Index>(starts[A.n_rows], A.executor());
  Buffer<Offset> cursors = C->row_starts.clone();
  stretches.for_each([&, columns = C->columns.data(), next = cursors.data()](std::size_t s, Index, Index) {
    for (const BandColumn entry : bands[s])
      entry.for_each_row([&](Index row) { columns[next[row]++] = entry.column; });
  });
  return {C, static_cast<Index>(longest_row)};
}
} // namespace fela::internal
