#include "lac/csr_checks.h"

#include <fela/base/parallel.h>

#include <algorithm>
#include <limits>

namespace fela::internal
{
namespace
{
struct FirstDecrease
{
  const Offset *starts;
  FELA_HOST_DEVICE Offset operator()(std::size_t i) const
  {
    const bool is_bad = i == 0 ? starts[0] != 0 : starts[i] < starts[i - 1];
    return is_bad ? static_cast<Offset>(i) : nowhere;
  }
};

struct FirstOutside
{
  const Index *indices;
  std::size_t bound;
  FELA_HOST_DEVICE Offset operator()(std::size_t k) const
  {
    return static_cast<unsigned>(indices[k]) >= bound ? static_cast<Offset>(k) : nowhere;
  }
};

struct ColumnCounts
{
  Offset outside;
  Offset descents;
  FELA_HOST_DEVICE friend ColumnCounts operator+(ColumnCounts a, ColumnCounts b)
  {
    return {a.outside + b.outside, a.descents + b.descents};
  }
};

struct InspectNeighbours
{
  unsigned n_columns;
  FELA_HOST_DEVICE ColumnCounts operator()(Index column, Index next) const
  {
    return {std::max<unsigned>(column, next) >= n_columns, next <= column};
  }
};

struct DescentAtRowStart
{
  PatternView pattern;
  FELA_HOST_DEVICE Offset operator()(std::size_t row) const
  {
    const Offset k = pattern.begin(row);
    return k > 0 && k < pattern.end(row) && pattern.columns[k] <= pattern.columns[k - 1];
  }
};

struct Differ
{
  template <typename T>
  FELA_HOST_DEVICE int operator()(T a, T b) const
  {
    return a != b;
  }
};

std::string describe_outside(Index index, std::size_t bound, const char *kind)
{
  const bool was_clamped =
      index == std::numeric_limits<Index>::max() || index == std::numeric_limits<Index>::min();
  return concatenate(" has ", kind, ' ', index, was_clamped ? " or beyond" : "", ", but the matrix has ",
                     bound, ' ', kind, "s, counted from 0");
}
} // namespace

template <typename T>
bool are_equal(const Buffer<T> &a, const Buffer<T> &b)
{
  return a.size() == b.size() &&
         parallel_reduce(a.executor(), a.size(), entrywise(Differ{}, a.data(), b.data()), Max<int>{}) <= 0;
}

template bool are_equal(const Buffer<Index> &, const Buffer<Index> &);

Offset first_outside(const Buffer<Index> &indices, std::size_t bound)
{
  return parallel_reduce(indices.executor(), indices.size(), FirstOutside{indices.data(), bound},
                         Min<Offset>{});
}

void check_shape(std::size_t n_rows, std::size_t n_columns)
{
  require(n_rows <= max_rows && n_columns <= max_rows, "a ", n_rows, " x ", n_columns,
          " matrix is too large: one process holds at most ", max_rows, " rows and columns");
}

std::size_t check_row_starts(const Buffer<Offset> &row_starts, std::optional<std::size_t> expected)
{
  const Offset bad = parallel_reduce(row_starts.executor(), row_starts.size(),
                                     FirstDecrease{row_starts.data()}, Min<Offset>{});
  if (bad == 0)
    throw InvalidInput(
        concatenate("the row starts begin with ", row_starts.read(0), ", not 0: indices count from 0"));
  if (bad != nowhere)
    throw InvalidInput(concatenate("row ", bad - 1, " starts at ", row_starts.read(bad - 1), " but ends at ",
                                   row_starts.read(bad)));
  const std::size_t n_entries = row_starts.read(row_starts.size() - 1);
  require(expected.value_or(n_entries) == n_entries, "the row starts end at ", n_entries, ", but there are ",
          expected.value_or(0), " column indices");
  return n_entries;
}

// Going over entries, not rows, keeps the work balanced even if one row is dense.
bool check_columns(const CsrPattern &pattern)
{
  const Executor &executor = pattern.executor();
  const Index *columns = pattern.columns.data();
  ColumnCounts counts{};
  if (pattern.n_entries() > 1)
    counts = parallel_reduce(
        executor, pattern.n_entries() - 1,
        entrywise(InspectNeighbours{static_cast<unsigned>(pattern.n_columns)}, columns, columns + 1),
        Sum<ColumnCounts>{});
  if (counts.outside > 0 || pattern.n_entries() == 1)
    if (const Offset k = first_outside(pattern.columns, pattern.n_columns); k != nowhere)
    {
      const std::vector<Offset> starts = pattern.row_starts.to_host();
      throw InvalidInput(concatenate("row ", std::ranges::upper_bound(starts, k) - starts.begin() - 1,
                                     describe_outside(pattern.columns.read(k), pattern.n_columns, "column")));
    }
  return counts.descents ==
         parallel_reduce(executor, pattern.n_rows, DescentAtRowStart{pattern.view()}, Sum<Offset>{});
}

void check_coordinates(const Buffer<Index> &indices, std::size_t bound, const char *kind)
{
  if (const Offset k = first_outside(indices, bound); k != nowhere)
    throw InvalidInput(concatenate("entry ", k, describe_outside(indices.read(k), bound, kind)));
}
} // namespace fela::internal

bool fela::have_same_pattern(const CsrPattern &a, const CsrPattern &b)
{
  return &a == &b ||
         (a.executor() == b.executor() && a.n_columns == b.n_columns &&
          internal::are_equal(a.row_starts, b.row_starts) && internal::are_equal(a.columns, b.columns));
}
