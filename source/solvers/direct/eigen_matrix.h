#pragma once

#include <fela/lac/csr.h>

#include <Eigen/SparseCore>

#include <limits>
#include <vector>

namespace fela::internal
{
/// A copy on the host, stored by columns as Eigen's factorisations want it.
inline Eigen::SparseMatrix<double> to_eigen(const CsrPattern &pattern, const std::vector<double> &values)
{
  require(pattern.n_entries() <= std::numeric_limits<int>::max(), "a matrix of ", pattern.n_entries(),
          " entries is too large to factorise on the host");
  const std::vector<Offset> wide_starts = pattern.row_starts.to_host();
  const std::vector<int> starts(wide_starts.begin(), wide_starts.end()), columns = pattern.columns.to_host();
  return Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>(
      pattern.n_rows, pattern.n_columns, values.size(), starts.data(), columns.data(), values.data());
}
} // namespace fela::internal
