#pragma once

#include <fela/lac/sparse_matrix.h>

#include <cstdint>
#include <filesystem>
#include <vector>

/// Matrices on the host, with plain loops as the independent answer to what the library computes.
namespace fela::test
{
using Values = std::vector<double>;
using DenseMatrix = std::vector<Values>; ///< Row by row.

/// Compressed sparse rows, filled row by row.
struct HostMatrix
{
  std::size_t n_columns = 0;
  std::vector<Offset> row_starts{0};
  std::vector<Index> columns{};
  Values values{};

  void add(std::size_t column, double value);
  void end_row() { row_starts.push_back(static_cast<Offset>(columns.size())); }

  std::size_t n_rows() const { return row_starts.size() - 1; }

  /// The entry must be stored.
  double &operator()(std::size_t row, std::size_t column);

  Values operator*(const Values &x) const;
  HostMatrix scaled(double factor) const;
  HostMatrix transposed() const;
  DenseMatrix dense() const;

  /// Moves row and column i to `new_index[i]`.
  HostMatrix renumbered(const std::vector<Index> &new_index) const;

  /// ‖b - A x‖ / ‖b‖.
  double relative_residual(const Values &x, const Values &b) const;

  template <typename Number = double>
  CUDAWrappers::SparseMatrix<Number> on_device(const Executor &executor = default_executor()) const
  {
    return {n_rows(), n_columns, row_starts, columns, values, executor};
  }
};

/// Stores the entries that are not zero.
HostMatrix from_dense(const DenseMatrix &rows);

/// Tn: 2 on the diagonal and -1 beside it.
HostMatrix tridiagonal(std::size_t n);

/// 4 and -1 on side × side unknowns, numbered row by row. A wind moves weight from the right neighbour to the
/// left one, which makes the matrix nonsymmetric.
HostMatrix five_point(std::size_t side, double wind = 0);

/// The 27-point pattern of trilinear elements on side³ interior nodes, with 26 and -1 as values. It is
/// positive definite. With several components, each entry becomes a full block.
HostMatrix poisson_3d(std::size_t side, std::size_t components = 1);

/// Rows of the given lengths, with seeded columns and values in [-1, 1) that float holds exactly.
HostMatrix random_matrix(std::size_t n_columns, const std::vector<std::size_t> &row_lengths,
                         std::uint64_t seed = 1);

/// Seeded values in [-1, 1) that float holds exactly.
Values random_values(std::size_t n, std::uint64_t seed = 1);

/// A seeded permutation that moves blocks of consecutive indices as a whole.
std::vector<Index> random_permutation(std::size_t n, std::size_t block_size = 1, std::uint64_t seed = 1);

/// Gaussian elimination with partial pivoting.
Values solve_dense(DenseMatrix A, Values b);

double norm(const Values &v);

template <typename Number = double>
DeviceVector<Number> to_device(const Values &values, const Executor &executor = default_executor())
{
  return DeviceVector<Number>(std::vector<Number>(values.begin(), values.end()), executor);
}

template <typename Number>
Values to_host(const DeviceVector<Number> &v)
{
  const std::vector<Number> values = v.to_host();
  return {values.begin(), values.end()};
}

/// The largest difference between entries: NaN if one is, and infinite if the sizes differ.
double distance(const Values &u, const Values &v);

template <typename Number>
double distance(const DeviceVector<Number> &u, const Values &v)
{
  return distance(to_host(u), v);
}

/// Reads a Matrix Market file.
CUDAWrappers::SparseMatrix<double> read_matrix(const std::filesystem::path &path);
} // namespace fela::test
