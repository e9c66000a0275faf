#pragma once

#include <fela/base/parallel_teams.h>
#include <fela/base/scan_and_sort.h>
#include <fela/lac/csr.h>

namespace fela
{
/// Queues `body(team, row)` for each row, with teams that suit the rows' lengths.
template <typename Body>
void for_each_row(const CsrPattern &pattern, const Body &body)
{
  parallel_teams(pattern.executor(), pattern.n_rows, Lanes::for_items(pattern.mean_row_length()), body);
}

/// The position of an entry, or -1 if the pattern lacks it.
FELA_HOST_DEVICE inline Offset find_entry(const PatternView &pattern, Index row, Index column)
{
  const Offset begin = pattern.begin(row);
  const Index length = pattern.length(row);
  const Index k = lower_bound(pattern.columns + begin, length, column);
  return k < length && pattern.columns[begin + k] == column ? begin + k : -1;
}

/// The value of an entry, or 0 if the pattern lacks it.
template <typename Number>
FELA_HOST_DEVICE Number entry_or_zero(const CsrView<Number> &matrix, Index row, Index column)
{
  const Offset k = find_entry(matrix, row, column);
  return k < 0 ? Number{0} : matrix.values[k];
}
} // namespace fela
