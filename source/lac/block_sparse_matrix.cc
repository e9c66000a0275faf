#include <fela/lac/block_sparse_matrix.h>

#include <algorithm>

namespace fela
{
std::vector<std::size_t> internal::common_sizes(unsigned n_rows, unsigned n_columns, bool of_columns,
                                                FunctionRef<std::size_t(unsigned, unsigned)> size_of)
{
  std::vector<std::size_t> sizes(of_columns ? n_columns : n_rows);
  for (unsigned row = 0; row < n_rows; ++row)
    for (unsigned column = 0; column < n_columns; ++column)
    {
      const std::size_t size = size_of(row, column);
      std::size_t &common = sizes[of_columns ? column : row];
      require(size == 0 || common == 0 || size == common, "block (", row, ", ", column, ") has ", size,
              of_columns ? " columns, but one above it has " : " rows, but one beside it has ", common);
      common = std::max(common, size);
    }
  return sizes;
}

template <typename Number>
BlockSparseMatrix<Number>::BlockSparseMatrix(unsigned n_block_rows, unsigned n_block_columns)
    : n_rows(n_block_rows), n_columns(n_block_columns), blocks(size_type{n_rows} * n_columns)
{}

template <typename Number>
std::size_t BlockSparseMatrix<Number>::place(unsigned row, unsigned column) const
{
  const size_type position = size_type{row} * n_columns + column;
  require(column < n_columns && position < blocks.size(), "there is no block (", row, ", ", column,
          ") in a matrix of ", n_rows, " x ", n_columns, " blocks");
  return position;
}

template <typename Number>
std::vector<std::size_t> BlockSparseMatrix<Number>::sizes(bool of_columns) const
{
  return internal::common_sizes(n_rows, n_columns, of_columns, [&](unsigned row, unsigned column) {
    return of_columns ? block(row, column).n() : block(row, column).m();
  });
}

template <typename Number>
void BlockSparseMatrix<Number>::collect_sizes() const
{
  row_sizes();
  column_sizes();
}

template <typename Number>
void BlockSparseMatrix<Number>::multiply(Vector &dst, const Vector &src, bool transposed, bool adds) const
{
  dst.require_blocks(sizes(transposed), "the product's result");
  src.require_blocks(sizes(!transposed), "the multiplied vector");
  require(dst.size() == 0 || dst.whole().data() != src.whole().data(),
          "a product cannot overwrite its argument");
  const auto overwrite = transposed ? &BlockType::Tvmult : &BlockType::vmult;
  const auto add = transposed ? &BlockType::Tvmult_add : &BlockType::vmult_add;

  for (unsigned i = 0; i < dst.n_blocks(); ++i)
  {
    bool is_set = adds;
    for (unsigned j = 0; j < src.n_blocks(); ++j)
      if (const BlockType &part = transposed ? block(j, i) : block(i, j); part.m() > 0 && part.n() > 0)
        (part.*(std::exchange(is_set, true) ? add : overwrite))(dst.block(i), src.block(j));
    if (!is_set)
      dst.block(i) = 0;
  }
}

template <typename Number>
DeviceVector<Number> BlockSparseMatrix<Number>::diagonal() const
{
  require(row_sizes() == column_sizes(),
          "a block matrix has a diagonal only if its diagonal blocks are square");
  const auto stored = std::ranges::find_if(blocks, [](const BlockType &part) { return part.m() > 0; });
  DeviceVector<Number> whole(m(), stored == blocks.end() ? default_executor() : stored->executor());
  Vector result(row_sizes(), DeviceVector<Number>::part_of(whole, 0, whole.size()));
  for (unsigned i = 0; i < n_rows; ++i)
    if (block(i, i).m() > 0)
      result.block(i) = block(i, i).diagonal();
  return whole;
}

template class BlockSparseMatrix<float>;
template class BlockSparseMatrix<double>;
} // namespace fela
