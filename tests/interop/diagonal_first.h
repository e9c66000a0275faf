#pragma once

#include <fela/interop/foreign.h>

#include <algorithm>
#include <vector>

namespace fela::test
{
/// CSR arrays on the host in deal.II's layout: a row's diagonal entry comes first.
struct DiagonalFirst
{
  DiagonalFirst(std::size_t width, const std::vector<Offset> &starts,
                const std::vector<Index> &sorted_columns, std::vector<double> sorted_values)
      : n_columns(width), row_starts(starts.begin(), starts.end()),
        columns(sorted_columns.begin(), sorted_columns.end()), values(std::move(sorted_values))
  {
    for (std::size_t row = 0; row + 1 < row_starts.size(); ++row)
      for (std::size_t first = row_starts[row], k = first; k < row_starts[row + 1]; ++k)
        if (columns[k] == row)
        {
          std::rotate(&columns[first], &columns[k], &columns[k] + 1);
          std::rotate(&values[first], &values[k], &values[k] + 1);
        }
  }

  std::size_t n_columns;
  std::vector<std::size_t> row_starts;
  std::vector<unsigned> columns;
  std::vector<double> values;
};
} // namespace fela::test

template <>
struct fela::Foreign<fela::test::DiagonalFirst>
{
  static ForeignRows<double> rows(const test::DiagonalFirst &A)
  {
    const auto read = [&A](std::size_t row, Index *columns, double *values) {
      for (std::size_t k = A.row_starts[row], end = A.row_starts[row + 1]; k < end; ++k)
      {
        *columns++ = static_cast<Index>(A.columns[k]);
        *values++ = A.values[k];
      }
    };
    return {A.row_starts.size() - 1, A.n_columns,
            [&A](std::size_t row) { return A.row_starts[row + 1] - A.row_starts[row]; }, read};
  }
};
