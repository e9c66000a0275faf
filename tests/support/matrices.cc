#include "support/matrices.h"

#include <fela/base/hash.h>
#include <fela/io/matrix_market.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

namespace fela::test
{
namespace
{
/// Entries by row, in any order.
using Rows = std::vector<std::vector<std::pair<Index, double>>>;

HostMatrix compress(Rows rows, std::size_t n_columns)
{
  HostMatrix A{n_columns};
  for (auto &row : rows)
  {
    std::ranges::sort(row);
    for (const auto &[column, value] : row)
      A.add(column, value);
    A.end_row();
  }
  return A;
}

template <typename Visit>
void for_each_entry(const HostMatrix &A, const Visit &visit)
{
  for (std::size_t row = 0; row < A.n_rows(); ++row)
    for (Offset k = A.row_starts[row]; k < A.row_starts[row + 1]; ++k)
      visit(static_cast<Index>(row), A.columns[k], A.values[k]);
}

/// A node of a cube of side³ and those around it, in ascending order.
std::vector<std::size_t> nodes_around(std::size_t node, std::size_t side)
{
  std::vector<std::size_t> nodes{0};
  for (const std::size_t stride : {side * side, side, std::size_t{1}})
  {
    const std::size_t position = node / stride % side;
    std::vector<std::size_t> extended;
    for (const std::size_t partial : nodes)
      for (std::size_t i = position > 0 ? position - 1 : 0; i < std::min(position + 2, side); ++i)
        extended.push_back(partial + i * stride);
    nodes = extended;
  }
  return nodes;
}
} // namespace

void HostMatrix::add(std::size_t column, double value)
{
  columns.push_back(static_cast<Index>(column));
  values.push_back(value);
}

double &HostMatrix::operator()(std::size_t row, std::size_t column)
{
  const auto end = columns.begin() + row_starts[row + 1];
  const auto entry = std::find(columns.begin() + row_starts[row], end, static_cast<Index>(column));
  require(entry != end, "entry (", row, ',', column, ") is not stored");
  return values[entry - columns.begin()];
}

Values HostMatrix::operator*(const Values &x) const
{
  Values y(n_rows());
  for_each_entry(*this, [&](Index row, Index column, double value) { y[row] += value * x.at(column); });
  return y;
}

HostMatrix HostMatrix::scaled(double factor) const
{
  HostMatrix A = *this;
  for (double &value : A.values)
    value *= factor;
  return A;
}

HostMatrix HostMatrix::transposed() const
{
  Rows rows(n_columns);
  for_each_entry(*this,
                 [&](Index row, Index column, double value) { rows[column].emplace_back(row, value); });
  return compress(rows, n_rows());
}

DenseMatrix HostMatrix::dense() const
{
  DenseMatrix rows(n_rows(), Values(n_columns));
  for_each_entry(*this, [&](Index row, Index column, double value) { rows[row][column] += value; });
  return rows;
}

HostMatrix HostMatrix::renumbered(const std::vector<Index> &new_index) const
{
  Rows rows(n_rows());
  for_each_entry(*this, [&](Index row, Index column, double value) {
    rows[new_index[row]].emplace_back(new_index[column], value);
  });
  return compress(rows, n_columns);
}

double HostMatrix::relative_residual(const Values &x, const Values &b) const
{
  Values r = *this * x;
  std::ranges::transform(b, r, r.begin(), std::minus{});
  return norm(r) / norm(b);
}

HostMatrix from_dense(const DenseMatrix &rows)
{
  HostMatrix A{rows.at(0).size()};
  for (const Values &row : rows)
  {
    for (std::size_t column = 0; column < row.size(); ++column)
      if (row[column] != 0)
        A.add(column, row[column]);
    A.end_row();
  }
  return A;
}

HostMatrix tridiagonal(std::size_t n)
{
  HostMatrix A{n};
  for (std::size_t row = 0; row < n; ++row)
  {
    for (std::size_t column = row > 0 ? row - 1 : 0; column < std::min(row + 2, n); ++column)
      A.add(column, column == row ? 2 : -1);
    A.end_row();
  }
  return A;
}

HostMatrix five_point(std::size_t side, double wind)
{
  HostMatrix A{side * side};
  for (std::size_t row = 0; row < A.n_columns; ++row)
  {
    if (row >= side)
      A.add(row - side, -1);
    if (row % side > 0)
      A.add(row - 1, -1 - wind);
    A.add(row, 4);
    if (row % side + 1 < side)
      A.add(row + 1, -1 + wind);
    if (row + side < A.n_columns)
      A.add(row + side, -1);
    A.end_row();
  }
  return A;
}

HostMatrix poisson_3d(std::size_t side, std::size_t components)
{
  HostMatrix A{side * side * side * components};
  for (std::size_t row = 0; row < A.n_columns; ++row)
  {
    for (const std::size_t node : nodes_around(row / components, side))
      for (std::size_t c = 0; c < components; ++c)
        A.add(node * components + c,
              (node == row / components ? 26 : -1) * (c == row % components ? 1 : 0.25));
    A.end_row();
  }
  return A;
}

HostMatrix random_matrix(std::size_t n_columns, const std::vector<std::size_t> &row_lengths,
                         std::uint64_t seed)
{
  HostMatrix A{n_columns};
  std::uint64_t counter = hash(seed);
  for (const std::size_t length : row_lengths)
  {
    require(length <= n_columns, "a row cannot have ", length, " of ", n_columns, " columns");
    std::set<Index> chosen;
    while (chosen.size() < length)
      chosen.insert(static_cast<Index>(hash(++counter) % n_columns));
    A.columns.insert(A.columns.end(), chosen.begin(), chosen.end());
    A.end_row();
  }
  A.values = random_values(A.columns.size(), counter);
  return A;
}

Values random_values(std::size_t n, std::uint64_t seed)
{
  Values values(n);
  std::uint64_t counter = hash(seed);
  for (double &value : values)
    value = std::floor(hash_to_unit_interval(++counter) * 0x1p20) * 0x1p-20;
  return values;
}

std::vector<Index> random_permutation(std::size_t n, std::size_t block_size, std::uint64_t seed)
{
  std::vector<Index> indices(n);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::sort(indices, {}, [&](Index i) { return std::pair(hash(hash(seed) + i / block_size), i); });
  return indices;
}

Values solve_dense(DenseMatrix A, Values b)
{
  const std::size_t n = b.size();
  for (std::size_t k = 0; k < n; ++k)
  {
    const auto pivot = std::ranges::max_element(A.begin() + k, A.end(), {},
                                                [k](const Values &row) { return std::abs(row[k]); });
    std::swap(b[k], b[pivot - A.begin()]);
    A[k].swap(*pivot);
    for (std::size_t i = k + 1; i < n; ++i)
    {
      const double factor = A[i][k] / A[k][k];
      for (std::size_t j = k; j < n; ++j)
        A[i][j] -= factor * A[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t k = n; k-- > 0;)
    b[k] = (b[k] - std::inner_product(A[k].begin() + k + 1, A[k].end(), b.begin() + k + 1, 0.0)) / A[k][k];
  return b;
}

double norm(const Values &v)
{
  return std::accumulate(v.begin(), v.end(), 0.0, [](double a, double b) { return std::hypot(a, b); });
}

double distance(const Values &u, const Values &v)
{
  if (u.size() != v.size())
    return std::numeric_limits<double>::infinity();
  double largest = 0;
  for (std::size_t i = 0; i < u.size(); ++i)
    if (const double difference = std::abs(u[i] - v[i]); difference > largest || std::isnan(difference))
      largest = difference;
  return largest;
}

CUDAWrappers::SparseMatrix<double> read_matrix(const std::filesystem::path &path)
{
  return MatrixMarket::read_matrix(path);
}
} // namespace fela::test
