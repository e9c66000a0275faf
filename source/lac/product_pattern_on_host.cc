#include "base/wide_vectors.h"
#include "lac/host_stretches.h"
#include "lac/product_on_host.h"

#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <array>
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

  /// Adds `index_of(k)` for the rows `rows_at(k)`, which may be none, for k from `first` to `end`.
  template <typename IndexOf, typename RowsAt>
  void add(Offset first, Offset end, IndexOf index_of, RowsAt rows_at)
  {
    RowBits *table = &rows_of[0];
    Index *next = &list[count];
    for (Offset k = first; k < end; ++k)
    {
      const Index i = index_of(k);
      const RowBits earlier = table[i], rows = rows_at(k);
      table[i] = earlier | rows;
      if (earlier == 0) [[unlikely]]
      {
        *next = i;
        next += rows != 0;
      }
    }
    count = next - &list[0];
  }

  std::span<const Index> indices() const { return {&list[0], static_cast<std::size_t>(count)}; }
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

std::array<std::uint32_t, band_rows> count_in_rows(std::span<const BandColumn> columns)
{
  std::array<std::uint32_t, band_rows> counts{};
  call_widest([&](auto) {
    constexpr int lanes = wide_lanes<std::uint32_t>;
    Wide<std::uint32_t> sums[band_rows / lanes]{};
    for (const BandColumn &column : columns)
      for (int v = 0; v < band_rows / lanes; ++v)
        sums[v] += static_cast<std::uint32_t>(column.rows >> v * lanes) >>
                       Wide<std::uint32_t>{0, 1, 2, 3, 4, 5, 6, 7} &
                   1;
    std::memcpy(counts.data(), sums, sizeof sums);
  });
  return counts;
}

/// Returns the bands' columns, ascending within each, and writes the rows' lengths.
[[gnu::flatten]] std::vector<BandColumn> find_bands(PatternView A, const CsrPattern &right,
                                                    const Index *single_columns, EntryFilter filter,
                                                    Index first, Index end, Offset *lengths)
{
  const PatternView B = right.view();
  Reached rows_of_B(right.n_rows), columns(right.n_columns + 1);
  std::vector<BandColumn> bands;
  bands.reserve(2 * static_cast<std::size_t>(end - first));
  for (Index band = first; band < end; band += band_rows)
  {
    for (Index row = band; row < std::min(end, band + band_rows); ++row)
    {
      const Offset begin = A.begin(row), stop = begin + filter.length(A, row);
      const RowBits bit = RowBits{1} << (row - band);
      const auto admitted = [=](Offset k) { return bit & -RowBits{filter.admits(k)}; };
      if (single_columns == nullptr)
        rows_of_B.add(begin, stop, [=](Offset k) { return A.columns[k]; }, admitted);
      else
        columns.add(begin, stop, [=](Offset k) { return single_columns[A.columns[k]]; }, admitted);
    }
    for (const Index other : rows_of_B.indices())
      read_ahead(B.columns, B.begin(other));
    rows_of_B.drain([&](Index other, RowBits rows) {
      columns.add(
          B.begin(other), B.end(other), [=](Offset k) { return B.columns[k]; }, [=](Offset) { return rows; });
    });
    columns.sort();
    const std::size_t n_earlier = bands.size();
    columns.drain([&](Index column, RowBits rows) {
      if (static_cast<std::size_t>(column) < right.n_columns)
        bands.push_back({rows, band, column});
    });
    std::copy_n(count_in_rows(std::span(bands).subspan(n_earlier)).begin(), std::min(band_rows, end - band),
                lengths + band);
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
    columns.data()[row] =
        rows.length(row) > 0 ? rows.columns[rows.begin(row)] : static_cast<Index>(B.n_columns);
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
