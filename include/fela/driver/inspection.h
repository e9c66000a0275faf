#pragma once

#include <fela/lac/distributed/sparse_matrix.h>

#include <string>

namespace fela
{
/// What LinearSolver bases its choice on.
struct MatrixFacts
{
  std::size_t rows = 0;
  std::size_t entries = 0;

  /// Up to round-off, by a seeded random test. SparseMatrix::is_symmetric() compares entry by entry.
  bool symmetric = false;

  std::size_t zero_diagonals = 0; ///< Absent ones too.
  std::size_t negative_diagonals = 0;

  /// Rows in which nothing but the diagonal counts: identity and penalty rows.
  std::size_t decoupled_rows = 0;

  double scale_ratio = 1;  ///< Of the largest row scale to the smallest.
  unsigned block_size = 1; ///< The number of consecutive unknowns that belong to one node.

  /// Whether the matrix may be positive or negative definite.
  bool looks_definite() const
  {
    return symmetric && zero_diagonals == 0 && (negative_diagonals == 0 || negative_diagonals == rows);
  }
};

/// For people, as in "symmetric, positive diagonal, 3 unknowns a node".
std::string describe(const MatrixFacts &facts);

/// What inspect() finds.
template <typename Number>
struct Inspection
{
  MatrixFacts facts;

  /// The magnitude of each diagonal entry; if any of them is weak, that of each row's largest entry.
  DeviceVector<Number> row_scales;
};

/// Looks at a square matrix, for the price of about three products. A block size of 0 is found from the
/// pattern. Throws InvalidInput naming a row with an entry that is not finite.
template <typename Number>
Inspection<Number> inspect(const CUDAWrappers::SparseMatrix<Number> &A, unsigned block_size = 0);

/// Collective. All ranks get the same facts, and the scales of their own rows.
template <typename Number>
Inspection<Number> inspect(const DistributedMatrix<Number> &A, unsigned block_size = 0);

namespace internal
{
/// The same matrix as the case of one process, without a copy.
template <typename Number>
DistributedMatrix<Number> on_one_process(const CUDAWrappers::SparseMatrix<Number> &A)
{
  return {A.share(), std::make_shared<Partitioner>(A.n(), A.executor())};
}
} // namespace internal
} // namespace fela
