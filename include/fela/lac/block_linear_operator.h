#pragma once

#include <fela/lac/block_sparse_matrix.h>
#include <fela/lac/linear_operator.h>

#include <optional>
#include <vector>

namespace fela
{
/// A table of operators that acts on block vectors.
template <typename Number = double>
class BlockLinearOperator : public LinearOperator<BlockVector<Number>>
{
public:
  using BlockType = LinearOperator<DeviceVector<Number>>;

  /// Row by row, with std::nullopt for a block of zeros.
  using Table = std::vector<std::vector<std::optional<BlockType>>>;

  /// Throws InvalidInput if the blocks do not fit.
  explicit BlockLinearOperator(const Table &blocks);

  /// The size of the table.
  /// @{
  unsigned n_block_rows() const { return this->range().size(); }
  unsigned n_block_cols() const { return this->domain().size(); }
  /// @}

  /// Zeros are returned as a null operator.
  BlockType block(unsigned row, unsigned column) const;
  /// The blocks as they were given.
  const Table &table() const { return parts; }

private:
  Table parts;
};

/// As in `block_operator({{A, B}, {C, std::nullopt}})`.
template <typename Number = double>
BlockLinearOperator<Number> block_operator(const typename BlockLinearOperator<Number>::Table &blocks)
{
  return BlockLinearOperator<Number>(blocks);
}

/// Keeps the matrix's present blocks alive, and sees changes of their values.
template <typename Number>
BlockLinearOperator<Number> block_operator(const BlockSparseMatrix<Number> &A);

/// These operators on the diagonal, and zeros elsewhere.
template <typename Number = double>
BlockLinearOperator<Number>
block_diagonal_operator(const std::vector<typename BlockLinearOperator<Number>::BlockType> &diagonal);

/// The inverse of the block triangular matrix that has A's blocks below the diagonal, and on it the inverses
/// of `diagonal_inverse`'s.
template <typename Number>
LinearOperator<BlockVector<Number>>
block_forward_substitution(const BlockLinearOperator<Number> &A,
                           const BlockLinearOperator<Number> &diagonal_inverse);

/// The same with A's blocks above the diagonal.
template <typename Number>
LinearOperator<BlockVector<Number>>
block_back_substitution(const BlockLinearOperator<Number> &A,
                        const BlockLinearOperator<Number> &diagonal_inverse);
} // namespace fela
