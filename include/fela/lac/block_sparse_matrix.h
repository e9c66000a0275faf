#pragma once

#include <fela/lac/block_vector.h>
#include <fela/lac/sparse_matrix.h>

#include <vector>

namespace fela
{
/// A table of sparse matrices that acts on block vectors. A block that is left 0 × 0 stands for zeros.
template <typename Number>
class BlockSparseMatrix
{
public:
  using value_type = Number;
  using size_type = std::size_t;
  using BlockType = CUDAWrappers::SparseMatrix<Number>;
  using Vector = BlockVector<Number>;

  BlockSparseMatrix() = default;
  /// A table of empty blocks.
  /// @{
  BlockSparseMatrix(unsigned n_block_rows, unsigned n_block_columns);
  void reinit(unsigned n_block_rows, unsigned n_block_columns) { *this = {n_block_rows, n_block_columns}; }
  /// @}

  /// The size of the table.
  /// @{
  unsigned n_block_rows() const { return n_rows; }
  unsigned n_block_cols() const { return n_columns; }
  /// @}
  /// A block, to read or to assign to.
  /// @{
  BlockType &block(unsigned row, unsigned column) { return blocks[place(row, column)]; }
  const BlockType &block(unsigned row, unsigned column) const { return blocks[place(row, column)]; }
  /// @}

  /// The blocks of the vectors that products return. Throws InvalidInput if the blocks do not fit.
  std::vector<size_type> row_sizes() const { return sizes(false); }
  /// Likewise, of the vectors that they take.
  std::vector<size_type> column_sizes() const { return sizes(true); }

  /// Only checks the sizes, since they are always read from the blocks.
  void collect_sizes() const;

  size_type m() const { return internal::total_size(row_sizes()); }    ///< Rows in all.
  size_type n() const { return internal::total_size(column_sizes()); } ///< Columns in all.

  /// dst = A src, dst += A src, and the same with the transpose.
  /// @{
  void vmult(Vector &dst, const Vector &src) const { multiply(dst, src, false, false); }
  void vmult_add(Vector &dst, const Vector &src) const { multiply(dst, src, false, true); }
  void Tvmult(Vector &dst, const Vector &src) const { multiply(dst, src, true, false); }
  void Tvmult_add(Vector &dst, const Vector &src) const { multiply(dst, src, true, true); }
  /// @}

  /// Of the whole matrix, whose diagonal blocks must be square.
  DeviceVector<Number> diagonal() const;

  /// Solvers may record this matrix's products and replay them.
  static constexpr bool is_replayable() { return true; }

private:
  size_type place(unsigned row, unsigned column) const;
  std::vector<size_type> sizes(bool of_columns) const;
  void multiply(Vector &dst, const Vector &src, bool transposed, bool adds) const;

  unsigned n_rows = 0, n_columns = 0;
  std::vector<BlockType> blocks;
};

namespace internal
{
/// The size of each block row, given the heights of a table's blocks; or the same for columns. A height of 0
/// fits any. Throws InvalidInput naming a block that does not fit.
std::vector<std::size_t> common_sizes(unsigned n_rows, unsigned n_columns, bool of_columns,
                                      FunctionRef<std::size_t(unsigned row, unsigned column)> size_of);
} // namespace internal
} // namespace fela
