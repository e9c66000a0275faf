#include <fela/base/atomics.h>
#include <fela/lac/rows.h>
#include <fela/preconditioners/block_jacobi.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fela::internal
{
namespace
{
constexpr std::size_t largest_block = 256;

struct Blocks
{
  Index n_rows;
  int full_size;

  FELA_HOST_DEVICE int size(Index block) const { return std::min(full_size, n_rows - block * full_size); }

  template <typename T>
  FELA_HOST_DEVICE View<T, 2> of(T *entries, Index block) const
  {
    const auto n = static_cast<std::size_t>(size(block));
    return {entries + Offset{block} * full_size * full_size, {n, n}, {1, full_size}};
  }
};

/// Gauss-Jordan elimination: the row operations that turn a block into I turn I into its inverse.
template <typename Number>
struct InvertBlock
{
  using Dense = View<Number, 2>;

  CsrView<Number> A;
  Blocks blocks;
  Number relaxation;
  Number *work;
  Number *inverses;
  Index *failed_block;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    const auto block = static_cast<Index>(number);
    if (!invert(team, block * blocks.full_size, blocks.size(block), blocks.of(work, block),
                blocks.of(inverses, block)))
      atomic_min(*failed_block, block);
  }

  FELA_HOST_DEVICE bool invert(const Team &team, Index first, int n, const Dense &a,
                               const Dense &inverse) const
  {
    for (int i = team.rank; i < n; i += team.size)
      load_scaled_row(first, i, n, a, inverse);
    team.sync();
    Number *round_off = team.scratch<Number>();
    for (int j = team.rank; j < n; j += team.size)
      round_off[j] = 4 * std::numeric_limits<Number>::epsilon() * std::abs(a(largest_below(a, 0, j, n), j));
    team.sync();

    for (int k = 0; k < n; ++k)
    {
      const int pivot_row = largest_below(a, k, k, n);
      const Number pivot = a(pivot_row, k);
      if (!(std::abs(pivot) > round_off[k]))
        return false;
      team.sync();
      for (int j = team.rank; j < 2 * n; j += team.size)
      {
        Number *column = j < n ? &a(0, j) : &inverse(0, j - n);
        const Number scaled = column[pivot_row] / pivot;
        column[pivot_row] = column[k];
        column[k] = scaled;
      }
      team.sync();
      for (int i = team.rank; i < n; i += team.size)
        if (i != k)
          clear_entry(i, k, n, a, inverse);
      team.sync();
    }

    bool is_finite = true;
    for (int i = team.rank; i < n; i += team.size)
      for (int j = 0; j < n; ++j)
        is_finite = is_finite && std::isfinite(inverse(i, j));
    return is_finite;
  }

  /// Pivoting compares rows, so each is brought to a largest entry of 1.
  FELA_HOST_DEVICE void load_scaled_row(Index first, int i, int n, const Dense &a, const Dense &inverse) const
  {
    Number largest = 0;
    for (int j = 0; j < n; ++j)
    {
      a(i, j) = entry_or_zero(A, first + i, first + j);
      largest = Max<Number>{}(largest, std::abs(a(i, j)));
    }
    for (int j = 0; j < n; ++j)
    {
      a(i, j) /= largest;
      inverse(i, j) = i == j ? relaxation / largest : 0;
    }
  }

  /// The row from `top` on with the largest entry in a column.
  FELA_HOST_DEVICE static int largest_below(const Dense &a, int top, int column, int n)
  {
    int best = top;
    for (int i = top + 1; i < n; ++i)
      if (std::abs(a(i, column)) > std::abs(a(best, column)))
        best = i;
    return best;
  }

  FELA_HOST_DEVICE static void clear_entry(int i, int k, int n, const Dense &a, const Dense &inverse)
  {
    const Number factor = a(i, k);
    for (int j = k + 1; j < n; ++j)
      a(i, j) -= factor * a(k, j);
    for (int j = 0; j < n; ++j)
      inverse(i, j) -= factor * inverse(k, j);
  }
};

template <typename Number>
struct MultiplyByBlock
{
  Blocks blocks;
  const Number *inverses;
  bool transposed;
  const Number *src;
  Number *dst;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    const Index block = static_cast<Index>(row) / blocks.full_size, first = block * blocks.full_size;
    const Index i = static_cast<Index>(row) - first;
    const View<const Number, 2> inverse = blocks.of(inverses, block);
    Number sum = 0;
    for (int j = 0; j < blocks.size(block); ++j)
      sum += (transposed ? inverse(j, i) : inverse(i, j)) * src[first + j];
    dst[row] = sum;
  }
};
} // namespace

template <typename Number>
InverseBlocks<Number>::InverseBlocks(const CUDAWrappers::SparseMatrix<Number> &A, std::size_t block_size,
                                     double relaxation)
    : rows(A.m()), size(static_cast<int>(block_size))
{
  require(A.m() == A.n(), "block Jacobi preconditioning needs a square matrix, not ", A.m(), " x ", A.n());
  require(block_size >= 1 && block_size <= largest_block, "blocks can have 1 to ", largest_block,
          " rows, not ", block_size);
  require(std::isfinite(relaxation) && relaxation != 0, "the relaxation factor cannot be ", relaxation);

  const Executor &executor = A.executor();
  const auto n_blocks = static_cast<Index>((rows + block_size - 1) / block_size);
  entries = Buffer<Number>(n_blocks * block_size * block_size, executor);
  Buffer<Number> work(entries.size(), executor);
  Buffer<Index> failed_block(std::span(&n_blocks, 1), executor);
  parallel_teams(executor, n_blocks, Lanes{Lanes::for_items(size, 1).size, block_size * sizeof(Number)},
                 InvertBlock<Number>{A.csr().view(),
                                     {static_cast<Index>(rows), size},
                                     static_cast<Number>(relaxation),
                                     work.data(),
                                     entries.data(),
                                     failed_block.data()});
  const Index block = failed_block.read();
  require(block == n_blocks, "cannot invert diagonal block ", block, ", in rows ", block * block_size, " to ",
          std::min(rows, (block + 1) * block_size) - 1, " (counted from 0): it is singular or not finite");
}

template <typename Number>
void InverseBlocks<Number>::multiply(DeviceVector<Number> &dst, const DeviceVector<Number> &src,
                                     bool transposed) const
{
  src.require_layout(rows, entries.executor(), "the preconditioned vector");
  dst.require_layout(rows, entries.executor(), "the preconditioner's result");
  require(rows == 0 || dst.data() != src.data(), "block Jacobi cannot overwrite the vector that it reads");
  parallel_for(entries.executor(), rows,
               MultiplyByBlock<Number>{
                   {static_cast<Index>(rows), size}, entries.data(), transposed, src.data(), dst.data()});
}

template class InverseBlocks<float>;
template class InverseBlocks<double>;
} // namespace fela::internal
