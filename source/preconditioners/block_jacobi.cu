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

/// Reduce with `Sum<Pivot>`, to the first of the largest.
struct Pivot
{
  double size = 0;
  int row = 0;

  FELA_HOST_DEVICE friend Pivot operator+(const Pivot &a, const Pivot &b)
  {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  }
};

/// Gauss-Jordan elimination in place: each column that is cleared makes room for one of the inverse.
template <typename Number>
struct InvertBlock
{
  using Dense = View<Number, 2>;

  /// In a team's scratch memory, for each row or column.
  struct Notes
  {
    Number row_scale;
    Number round_off;
    Number in_pivot_row;
    Number in_pivot_column;
    int swapped_with;
  };

  CsrView<Number> A;
  Blocks blocks;
  Number relaxation;
  bool works_in_scratch;
  Number *inverses;
  Index *failed_block;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    const auto block = static_cast<Index>(number);
    const int n = blocks.size(block);
    const Dense inverse = blocks.of(inverses, block);
    const Dense a =
        works_in_scratch ? blocks.of(team.scratch<Number>(blocks.full_size * sizeof(Notes)), 0) : inverse;
    auto *notes = team.scratch<Notes>();

    load(team, block * blocks.full_size, n, a, notes);
    for (int k = 0; k < n; ++k)
      if (!eliminate(team, k, n, a, notes))
        return atomic_min(*failed_block, block);

    for (int i = team.rank; i < n; i += team.size)
    {
      for (int k = n - 1; k >= 0; --k)
        std::swap(a(i, k), a(i, notes[k].swapped_with));
      for (int j = 0; j < n; ++j)
      {
        inverse(i, j) = a(i, j) * relaxation / notes[j].row_scale;
        if (!std::isfinite(inverse(i, j)))
          atomic_min(*failed_block, block);
      }
    }
  }

  /// Pivoting compares rows, so each is brought to a largest entry of 1.
  FELA_HOST_DEVICE void load(const Team &team, Index first, int n, const Dense &a, Notes *notes) const
  {
    for (int i = team.rank; i < n; i += team.size)
    {
      const Index row = first + i;
      for (int j = 0; j < n; ++j)
        a(i, j) = 0;
      Number largest = 0;
      for (Offset k = A.begin(row) + lower_bound(A.columns + A.begin(row), A.length(row), first);
           k < A.end(row) && A.columns[k] - first < n; ++k)
        largest = Max<Number>{}(largest, std::abs(a(i, A.columns[k] - first) = A.values[k]));
      for (int j = 0; j < n; ++j)
        a(i, j) /= largest;
      notes[i].row_scale = largest;
    }
    team.sync();
    for (int j = team.rank; j < n; j += team.size)
    {
      Number largest = 0;
      for (int i = 0; i < n; ++i)
        largest = Max<Number>{}(largest, std::abs(a(i, j)));
      notes[j].round_off = 4 * std::numeric_limits<Number>::epsilon() * largest;
    }
    team.sync();
  }

  /// False if column k has no pivot.
  FELA_HOST_DEVICE static bool eliminate(const Team &team, int k, int n, const Dense &a, Notes *notes)
  {
    Pivot best;
    for (int i = k + team.rank; i < n; i += team.size)
      best = best + Pivot{std::abs(a(i, k)), i};
    best = team.reduce(best, Sum<Pivot>{});
    if (!(best.size > notes[k].round_off))
      return false;

    const Number pivot = a(best.row, k);
    for (int i = team.rank; i < n; i += team.size)
    {
      notes[i].in_pivot_row = (i == k ? 1 : a(best.row, i)) / pivot;
      notes[i].in_pivot_column = i == k ? 0 : a(i == best.row ? k : i, k);
    }
    team.sync();
    for (int j = team.rank; j < n; j += team.size)
    {
      a(best.row, j) = a(k, j);
      a(k, j) = notes[j].in_pivot_row;
    }
    if (team.is_leader())
      notes[k].swapped_with = best.row;
    team.sync();

    const Team part = team.split(32);
    for (int j = team.rank / part.size; j < n; j += team.size / part.size)
    {
      const Number factor = notes[j].in_pivot_row;
      for (int i = part.rank; i < n; i += part.size)
        a(i, j) = (j == k && i != k ? 0 : a(i, j)) - notes[i].in_pivot_column * factor;
    }
    team.sync();
    return true;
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

  Buffer<Index> failed_block(std::span(&n_blocks, 1), executor);
  const std::size_t notes = block_size * sizeof(typename InvertBlock<Number>::Notes),
                    with_block = notes + block_size * block_size * sizeof(Number);
  const bool fits = with_block <= max_scratch_bytes;
  const InvertBlock<Number> invert{A.csr().view(),
                                   {static_cast<Index>(rows), size},
                                   static_cast<Number>(relaxation),
                                   fits,
                                   entries.data(),
                                   failed_block.data()};
  if (size <= 32)
    parallel_teams(executor, n_blocks, Lanes{Lanes::for_items(size, 1).size, with_block}, invert);
  else
    parallel_teams(executor, n_blocks, Block<256>{fits ? with_block : notes}, invert);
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
