#pragma once

#include <fela/lac/product_matrix.h>
#include <fela/lac/rows.h>
#include <fela/lac/strip_product.h>
#include <fela/lac/tile_product.h>

/// @file
/// Sparse products with the caller's own arithmetic fused in. This header launches kernels.

namespace fela
{
namespace internal
{
template <typename Stored, typename ValueOf>
struct FillTileValues
{
  TileLayout::View layout;
  PatternView pattern;
  std::size_t n_rows;
  Stored *values;
  ValueOf value_of;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t tile) const
  {
    fill_tile(team, tile, layout, pattern, n_rows, values, value_of);
  }
};

template <typename Stored, typename ValueOf>
struct FillRowValues
{
  PatternView pattern;
  Stored *values;
  ValueOf value_of;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = pattern.begin(row) + team.rank, end = pattern.end(row); k < end; k += team.size)
      values[k] = static_cast<Stored>(value_of(static_cast<Index>(row), k));
  }
};
} // namespace internal

/// For fill_values(): takes the values as they are.
template <typename Number>
struct CsrValue
{
  const Number *values;
  FELA_HOST_DEVICE Number operator()(Index, Offset k) const { return values[k]; }
};

/// Sets entry k of the CSR pattern, which lies in `row`, to `value_of(row, k)`.
template <typename Stored, typename ValueOf>
void fill_values(ProductMatrix<Stored> &A, const ValueOf &value_of)
{
  const CsrPattern &pattern = A.pattern();
  if (const auto &tiles = A.layout->tiles)
    parallel_teams(pattern.executor(), tiles->n_tiles(), Block<TileLayout::tile_rows>{},
                   internal::FillTileValues<Stored, ValueOf>{tiles->view(), pattern.view(), pattern.n_rows,
                                                             A.values.data(), value_of});
  else
    for_each_row(pattern,
                 internal::FillRowValues<Stored, ValueOf>{pattern.view(), A.values.data(), value_of});
}

/// As multiply(), for an x that has only its first `n_leading` entries: the others count as zero. Across
/// ranks this is the part of a product that needs no ghosts.
template <typename Stored, typename Number, typename Epilogue, typename Operator = NoReduction,
          typename Finish = internal::Discard>
void multiply_leading(const ProductMatrix<Stored> &A, const Number *x, std::size_t n_leading,
                      const Epilogue &epilogue, const Operator &op = {}, const Finish &finish = {})
{
  const CsrPattern &pattern = A.pattern();
  const Executor &executor = pattern.executor();
  if (const auto &tiles = A.layout->tiles)
  {
    using Product = internal::TileProduct<Stored, Number, Epilogue, Operator>;
    const Product product{tiles->view(),
                          A.values.data(),
                          x,
                          static_cast<Index>(pattern.n_rows),
                          static_cast<Index>(n_leading),
                          epilogue,
                          op,
                          executor.kind() == Executor::Kind::host};
    return parallel_teams(executor, tiles->n_tiles(),
                          Block<TileLayout::tile_rows>{Product::scratch_bytes(*tiles)}, product, op, finish);
  }

  const StripLayout &strips = A.layout->strips;
  const internal::StripOperands<Stored, Number> operands{
      {pattern.view(), A.values.data()}, strips.starts.data(), strips.strip_work, strips.piece_sums.data(), x,
      static_cast<Index>(n_leading)};
  const bool sums_whole_rows = executor.kind() == Executor::Kind::host && strips.piece_sums.empty();
  const auto keep_together = executor.lock();
  parallel_teams(executor, strips.piece_sums.size(), Lanes{32},
                 internal::LongRowPiece<Stored, Number>{operands});
  parallel_teams(
      executor, strips.n_strips(), Block<256>{strips.most_entries * sizeof(Number)},
      internal::StripProduct<Stored, Number, Epilogue, Operator>{operands, epilogue, op, sums_whole_rows}, op,
      finish);
}

/// Queues `epilogue(row, (A x)[row])` for each row, which must not write to x. With an operator, what the
/// epilogue returns is reduced and given to `finish`, as in parallel_reduce.
template <typename Stored, typename Number, typename Epilogue, typename Operator = NoReduction,
          typename Finish = internal::Discard>
void multiply(const ProductMatrix<Stored> &A, const Number *x, const Epilogue &epilogue,
              const Operator &op = {}, const Finish &finish = {})
{
  multiply_leading(A, x, A.pattern().n_columns, epilogue, op, finish);
}

/// Epilogues that many callers need.
namespace epilogue
{
/// y = A x.
template <typename Number>
struct Store
{
  Number *y;
  FELA_HOST_DEVICE void operator()(Index row, Number product) const { y[row] = product; }
};

/// y += A x.
template <typename Number>
struct Add
{
  Number *y;
  FELA_HOST_DEVICE void operator()(Index row, Number product) const { y[row] += product; }
};

/// r = b - A x. Reduce with `Sum<Squares>`.
template <typename Number>
struct Residual
{
  Number *r;
  const Number *b;
  FELA_HOST_DEVICE Squares operator()(Index row, Number product) const
  {
    return Squares::of(r[row] = b[row] - product);
  }
};
} // namespace epilogue
} // namespace fela
