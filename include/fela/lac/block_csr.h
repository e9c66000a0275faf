#pragma once

#include <fela/lac/csr.h>
#include <fela/lac/csr_import.h>

namespace fela
{
/// A BlockCsr as a kernel sees it. The pattern's rows and columns are nodes.
template <typename Number>
struct BlockView : PatternView
{
  Number *values;
  int height;
  int width;
  std::uint64_t width_reciprocal; ///< 2³² / width, rounded up: a GPU divides slowly.

  BlockView(const PatternView &nodes, Number *block_values, int block_height, int block_width)
      : PatternView(nodes), values(block_values), height(block_height), width(block_width),
        width_reciprocal(((std::uint64_t{1} << 32) + block_width - 1) / block_width)
  {}

  /// The block that holds value `j` of a row.
  FELA_HOST_DEVICE Index block_of(unsigned j) const { return static_cast<Index>(j * width_reciprocal >> 32); }

  /// The `length(node) * width` values of row `r` of a node.
  FELA_HOST_DEVICE Number *row(Index node, int r) const
  {
    return values + (begin(node) * height + Offset{r} * length(node)) * width;
  }

  /// The unknown that value `j` of such a row multiplies; `node_columns` is `columns + begin(node)`.
  FELA_HOST_DEVICE Index column_of(const Index *node_columns, Index j) const
  {
    return (node_columns[block_of(j)] - block_of(j)) * width + j;
  }
};

/// A sparse matrix of dense blocks, one index for each block. The values lie as they would in plain CSR, row
/// by row, so a plain matrix is the case of 1 × 1 blocks and a blocked one needs no copy of its values.
struct BlockCsr
{
  BlockCsr() = default;

  /// With uninitialised values.
  BlockCsr(const std::shared_ptr<const CsrPattern> &node_pattern, int block_height, int block_width)
      : BlockCsr(
            node_pattern, block_height, block_width,
            Buffer<double>(node_pattern->n_entries() * block_height * block_width, node_pattern->executor()))
  {}

  BlockCsr(std::shared_ptr<const CsrPattern> node_pattern, int block_height, int block_width,
           Buffer<double> block_values)
      : pattern(std::move(node_pattern)), height(block_height), width(block_width),
        values(std::move(block_values))
  {}

  std::size_t n_rows() const { return pattern->n_rows * height; }      ///< Plain rows, not nodes.
  std::size_t n_columns() const { return pattern->n_columns * width; } ///< Likewise.
  /// The values in a plain row.
  double mean_row_length() const { return pattern->mean_row_length() * width; }
  bool is_scalar() const { return height == 1 && width == 1; }
  const Executor &executor() const { return pattern->executor(); }

  BlockView<double> view() { return {pattern->view(), values.data(), height, width}; }
  BlockView<const double> view() const { return {pattern->view(), values.data(), height, width}; }

  std::shared_ptr<const CsrPattern> pattern;
  int height = 1;
  int width = 1;
  Buffer<double> values;
};

/// Whether a GPU needs a whole block of threads for each plain row in order to have enough to do.
inline bool few_long_rows(const CsrPattern &nodes, int height = 1, int width = 1)
{
  return nodes.n_rows * height < 3000 && nodes.mean_row_length() * width > 64;
}

/// The pattern of nodes, each of `block_size` neighbouring unknowns, that covers a plain pattern.
std::shared_ptr<const CsrPattern> node_pattern(const std::shared_ptr<const CsrPattern> &pattern,
                                               int block_size);

/// A plain matrix on its node pattern. If its blocks are full, the result refers to its values.
BlockCsr as_blocks(const CsrMatrix<double> &A, std::shared_ptr<const CsrPattern> nodes, int block_size);

/// The transpose, cut or padded with zeros to the given pattern. Each block is searched for in its row of A.
BlockCsr transpose(const BlockCsr &A, const std::shared_ptr<const CsrPattern> &pattern);

/// The transpose of a square matrix, cut to the matrix's own pattern.
inline BlockCsr mirror(const BlockCsr &A)
{
  return transpose(A, A.pattern);
}
} // namespace fela
