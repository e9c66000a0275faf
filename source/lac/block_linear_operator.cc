#include <fela/lac/block_linear_operator.h>

namespace fela
{
namespace
{
template <typename Number>
using Table = typename BlockLinearOperator<Number>::Table;

template <typename Number>
using WholeOperator = LinearOperator<BlockVector<Number>>;

/// Sets dst to block row i of the table, or of its transpose, times src; or adds that.
template <typename Number>
void multiply_row(const Table<Number> &blocks, unsigned i, DeviceVector<Number> &dst,
                  const BlockVector<Number> &src, bool transposed, bool adds)
{
  for (unsigned j = 0; j < src.n_blocks(); ++j)
    if (const auto &part = transposed ? blocks[j][i] : blocks[i][j])
      part->apply(dst, src.block(j), transposed, std::exchange(adds, true));
  if (!adds)
    dst = 0;
}

template <typename Number>
bool all_are_replayable(const Table<Number> &blocks)
{
  for (const auto &row : blocks)
    for (const auto &part : row)
      if (part && !part->is_replayable())
        return false;
  return true;
}

template <typename Number>
WholeOperator<Number> join(const Table<Number> &blocks)
{
  const std::size_t n_columns = blocks.empty() ? 0 : blocks[0].size();
  for (const auto &row : blocks)
    require(row.size() == n_columns, "one row of a block operator has ", n_columns, " blocks, and another ",
            row.size());
  const auto sizes = [&](bool of_columns) {
    return internal::common_sizes(
        blocks.size(), n_columns, of_columns, [&](unsigned i, unsigned j) -> std::size_t {
          return !blocks[i][j] ? 0 : of_columns ? blocks[i][j]->n() : blocks[i][j]->m();
        });
  };
  return {sizes(false), sizes(true), all_are_replayable<Number>(blocks),
          [blocks](auto &dst, const auto &src, bool transposed, bool adds) {
            for (unsigned i = 0; i < dst.n_blocks(); ++i)
              multiply_row(blocks, i, dst.block(i), src, transposed, adds);
          }};
}

template <typename Number>
WholeOperator<Number> substitution(const BlockLinearOperator<Number> &A,
                                   const BlockLinearOperator<Number> &inverse, bool is_lower)
{
  require(A.n_block_rows() == A.n_block_cols() && inverse.range() == inverse.domain() &&
              inverse.n_block_rows() == A.n_block_rows(),
          "substitution needs square operators with the same number of blocks");
  const unsigned n = A.n_block_rows();
  Table<Number> triangle = A.table(), combined = triangle;
  std::vector<LinearOperator<DeviceVector<Number>>> diagonal;
  for (unsigned i = 0; i < n; ++i)
  {
    for (unsigned j = 0; j < n; ++j)
      if (is_lower ? j >= i : j <= i)
        triangle[i][j] = combined[i][j] = std::nullopt;
    combined[i][i] = diagonal.emplace_back(inverse.block(i, i));
  }
  const bool replayable = join<Number>(combined).is_replayable(); // which also checks the sizes

  return WholeOperator<Number>::overwriting(
      inverse.range(), inverse.range(), replayable,
      [=, work = typename WholeOperator<Number>::Work(), shape = inverse.range()](auto &x, const auto &b,
                                                                                  bool transposed) {
        BlockVector<Number> &rest = work.get(false, shape, b.executor());
        for (unsigned k = 0; k < n; ++k)
        {
          const unsigned i = is_lower != transposed ? k : n - 1 - k;
          if (k > 0)
          {
            multiply_row(triangle, i, rest.block(i), x, transposed, false);
            rest.block(i).sadd(-1, b.block(i));
          }
          diagonal[i].apply(x.block(i), k > 0 ? rest.block(i) : b.block(i), transposed, false);
        }
      });
}
} // namespace

template <typename Number>
BlockLinearOperator<Number>::BlockLinearOperator(const Table &blocks)
    : LinearOperator<BlockVector<Number>>(join<Number>(blocks)), parts(blocks)
{}

template <typename Number>
auto BlockLinearOperator<Number>::block(unsigned row, unsigned column) const -> BlockType
{
  require(row < n_block_rows() && column < n_block_cols(), "there is no block (", row, ", ", column,
          ") in an operator of ", n_block_rows(), " x ", n_block_cols(), " blocks");
  return parts[row][column].value_or(
      null_operator(BlockType({this->range()[row]}, {this->domain()[column]}, true, {})));
}

template <typename Number>
BlockLinearOperator<Number> block_operator(const BlockSparseMatrix<Number> &A)
{
  Table<Number> blocks(A.n_block_rows(), typename Table<Number>::value_type(A.n_block_cols()));
  for (unsigned i = 0; i < A.n_block_rows(); ++i)
    for (unsigned j = 0; j < A.n_block_cols(); ++j)
      if (A.block(i, j).m() > 0 || A.block(i, j).n() > 0)
        blocks[i][j] = linear_operator(A.block(i, j).share());
  return BlockLinearOperator<Number>(blocks);
}

template <typename Number>
BlockLinearOperator<Number>
block_diagonal_operator(const std::vector<typename BlockLinearOperator<Number>::BlockType> &diagonal)
{
  Table<Number> blocks(diagonal.size(), typename Table<Number>::value_type(diagonal.size()));
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    blocks[i][i] = diagonal[i];
  return BlockLinearOperator<Number>(blocks);
}

template <typename Number>
WholeOperator<Number> block_forward_substitution(const BlockLinearOperator<Number> &A,
                                                 const BlockLinearOperator<Number> &diagonal_inverse)
{
  return substitution(A, diagonal_inverse, true);
}

template <typename Number>
WholeOperator<Number> block_back_substitution(const BlockLinearOperator<Number> &A,
                                              const BlockLinearOperator<Number> &diagonal_inverse)
{
  return substitution(A, diagonal_inverse, false);
}

template class BlockLinearOperator<float>;
template BlockLinearOperator<float> block_operator(const BlockSparseMatrix<float> &);
template BlockLinearOperator<float>
block_diagonal_operator<float>(const std::vector<LinearOperator<DeviceVector<float>>> &);
template WholeOperator<float> block_forward_substitution(const BlockLinearOperator<float> &,
                                                         const BlockLinearOperator<float> &);
template WholeOperator<float> block_back_substitution(const BlockLinearOperator<float> &,
                                                      const BlockLinearOperator<float> &);
template class BlockLinearOperator<double>;
template BlockLinearOperator<double> block_operator(const BlockSparseMatrix<double> &);
template BlockLinearOperator<double>
block_diagonal_operator<double>(const std::vector<LinearOperator<DeviceVector<double>>> &);
template WholeOperator<double> block_forward_substitution(const BlockLinearOperator<double> &,
                                                          const BlockLinearOperator<double> &);
template WholeOperator<double> block_back_substitution(const BlockLinearOperator<double> &,
                                                       const BlockLinearOperator<double> &);
} // namespace fela
