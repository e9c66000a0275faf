#include "multigrid/level_matrix_on_host.h"

#include "lac/row_sums_on_host.h"
#include "lac/tile_layout_on_host.h"
#include "multigrid/combine.h"

#include <fela/lac/strip_product.h>
#include <fela/lac/tile_product.h>

#include <vector>

namespace fela::multigrid
{
namespace
{
using internal::call_widest;

/// Calls `work(first, end)` on chunks of nodes that repay a thread, and do not depend on their number.
template <typename Work>
void for_chunks_of_nodes(const CsrPattern &nodes, int height, int width, const Work &work)
{
  const std::size_t n = nodes.n_rows;
  const auto chunk = static_cast<std::size_t>(16384 / (nodes.mean_row_length() * width + 8) / height) + 1;
  internal::for_each_chunk(nodes.executor().n_threads(), (n + chunk - 1) / chunk, [&](std::size_t c) {
    work(static_cast<Index>(c * chunk), static_cast<Index>(std::min(n, (c + 1) * chunk)));
  });
}

/// The epilogue for consecutive rows, in vector instructions.
template <typename Epilogue, typename Number>
void finish_rows(const Epilogue &epilogue, Index first, Index n, const Number *sums)
{
  call_widest([=](auto) {
    const Epilogue local = epilogue;
#pragma omp simd
    for (Index i = 0; i < n; ++i)
      local(first + i, sums[i]);
  });
}

/// Calls `fill(values)` to write n values of an array: directly, or as floats that are then rounded together.
template <typename Processor, typename Stored, typename Fill>
void write_rounded(Processor, Stored *target, Offset n, const Fill &fill)
{
  if constexpr (std::is_same_v<Stored, Half>)
  {
    thread_local std::vector<float> floats;
    floats.resize(std::max<std::size_t>(floats.size(), n));
    const float *from = floats.data();
    fill(floats.data());
    Offset k = 0;
    for (; k + internal::wide_lanes<float> <= n; k += internal::wide_lanes<float>)
      Processor::convert(target + k, from + k);
    for (; k < n; ++k)
      target[k] = Half(from[k]);
  }
  else
    fill(target);
}

Buffer<double> tabulate(Scaling scaling, std::size_t n, const Executor &executor)
{
  Buffer<double> factors(n, executor);
  internal::reduce_chunks(
      executor, n, 16384,
      [scaling, table = factors.data()](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i)
          table[i] = scaling(static_cast<Index>(i));
        return NoReduction::identity();
      },
      NoReduction{}, [](auto) {});
  return factors;
}

/// Writes the scaled values of the nodes from `first` to `end`.
template <typename Number>
void scale_rows(const BlockView<const double> &A, Scaling rows, const double *column_factors, Index first,
                Index end, Number *__restrict scaled)
{
  double *factors = A.width > 1 ? internal::scratch_for_rows<double>(A, first, end) : nullptr;
  for (Index node = first; node < end; ++node)
  {
    const Index *columns = A.columns + A.begin(node);
    if (A.width == 3)
      internal::line_up<3>(A, node, column_factors, factors);
    else if (A.width > 1)
      internal::line_up<0>(A, node, column_factors, factors);
    const Index length = A.length(node) * A.width;
    for (int r = 0; r < A.height; ++r, scaled += length)
    {
      const double *values = A.row(node, r);
      const double row_factor = rows(node * A.height + r);
      if (A.width > 1)
        for (Index j = 0; j < length; ++j)
          scaled[j] = static_cast<Number>(row_factor * values[j] * factors[j]);
      else
        for (Index j = 0; j < length; ++j)
          scaled[j] = static_cast<Number>(row_factor * values[j] * column_factors[columns[j]]);
    }
  }
}

/// Picks the loop for the size of the blocks: scalars, and those of elasticity, have their own.
template <typename Stored, typename Number>
void sum_rows(const BlockView<const Stored> &A, Index n_columns, Index first, Index end, const Number *x,
              Number *sums)
{
  const auto sum_blocks = [&]<int width, int together>() {
    call_widest([&](auto processor) {
      internal::sum_block_rows<width, together>(processor, A, first, end, x, sums);
    });
  };
  if (A.width == 1 && A.height == 1)
    internal::sum_rows_on_host(CsrView<Stored>{A, A.values}, first, end, x, n_columns, sums);
  else if (A.width == 3 && A.height % 3 == 0)
    sum_blocks.template operator()<3, 3>();
  else if (A.width == 6 && A.height % 3 == 0)
    sum_blocks.template operator()<6, 3>();
  else if (A.width == 3)
    sum_blocks.template operator()<3, 1>();
  else if (A.width == 2)
    sum_blocks.template operator()<2, 1>();
  else
    sum_blocks.template operator()<0, 1>();
}

template <typename Stored, typename Number>
class HostOperator : public LevelOperator<Number>
{
public:
  HostOperator(const BlockCsr &A, Scaling rows, Scaling columns)
      : pattern(A.pattern), values(A.values.size(), A.executor()),
        view(pattern->view(), values.data(), A.height, A.width)
  {
    const Buffer<double> factors = tabulate(columns, A.n_columns(), A.executor());
    const int block_values = A.height * A.width;
    for_chunks_of_nodes(*pattern, A.height, A.width, [&](Index first, Index end) {
      call_widest([&](auto processor) {
        write_rounded(processor, values.data() + view.begin(first) * block_values,
                      (view.begin(end) - view.begin(first)) * block_values,
                      [&](auto *scaled) { scale_rows(A.view(), rows, factors.data(), first, end, scaled); });
      });
    });
  }

  /// Calls `use(row, (A x)[row])` for each plain row.
  template <typename Given, typename Use>
  void multiply(const Given *x, const Use &use) const
  {
    for_chunks_of_nodes(*pattern, view.height, view.width, [&](Index first, Index end) {
      thread_local std::vector<Given> sums;
      sums.resize(std::max<std::size_t>(sums.size(), (end - first) * view.height));
      sum_rows(view, static_cast<Index>(pattern->n_columns), first, end, x, sums.data());
      finish_rows(use, first * view.height, (end - first) * view.height, sums.data());
    });
  }

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    multiply(x, Combine<Number>{y, x, combination, extra_diagonal.data()});
  }

  /// The hierarchy counts the finest level's pattern.
  std::size_t memory_consumption() const override
  {
    return (std::is_same_v<Stored, Half> ? 0 : pattern->bytes()) + values.bytes() + extra_diagonal.bytes();
  }

  Buffer<Number> extra_diagonal;

private:
  std::shared_ptr<const CsrPattern> pattern;
  Buffer<Stored> values;
  BlockView<const Stored> view;
};
} // namespace

template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator_on_host(const BlockCsr &A, Scaling rows,
                                                                     Scaling columns)
{
  return std::make_unique<HostOperator<Number, Number>>(A, rows, columns);
}

std::unique_ptr<const LevelOperator<float>>
half_precision_blocks_on_host(const BlockCsr &A, const Buffer<double> &scale, const Buffer<double> &row_sums)
{
  auto op = std::make_unique<HostOperator<Half, float>>(A, of_right_side(scale), of_unknowns(scale));
  const Buffer<double> constant = tabulate(of_unknowns(scale, true), scale.size(), A.executor());
  op->extra_diagonal = Buffer<float>(row_sums.size(), A.executor());
  op->multiply(constant.data(), FindLoss{scale.data(), row_sums.data(), op->extra_diagonal.data()});
  return op;
}

template <typename Stored>
void fill_scaled_tiles_on_host(ProductMatrix<Stored> &A, const double *values, const Buffer<double> &scale)
{
  const CsrPattern &pattern = A.pattern();
  const TileLayout::View layout = A.layout->tiles->view();
  const auto entries_of = [values, columns = pattern.columns.data(), factors = scale.data()](Index row) {
    return [=, row_factor = factors[row]](Offset k) {
      return static_cast<std::conditional_t<std::is_same_v<Stored, double>, double, float>>(
          row_factor * values[k] * std::abs(factors[columns[k]]));
    };
  };
  internal::for_each_chunk(pattern.executor().n_threads(), A.layout->tiles->n_tiles(), [&](std::size_t tile) {
    const Offset *starts = layout.slice_starts + tile * TileLayout::slices_per_tile;
    call_widest([&](auto processor) {
      write_rounded(
          processor, A.values.data() + starts[0], starts[TileLayout::slices_per_tile] - starts[0],
          [&](auto *array) { internal::fill_tile_on_host(pattern, layout, tile, array, entries_of); });
    });
  });
}

template <typename Stored, typename Number>
void multiply_tiles_on_host(const ProductMatrix<Stored> &A, std::size_t n_columns,
                            const Combine<Number> &combine)
{
  constexpr int tile_rows = TileLayout::tile_rows;
  const TileLayout &tiles = *A.layout->tiles;
  const std::size_t bytes =
      internal::TileProduct<Stored, Number, Combine<Number>, NoReduction>::scratch_bytes(tiles);
  internal::for_each_chunk(A.pattern().executor().n_threads(), tiles.n_tiles(), [&](std::size_t tile) {
    const auto first = static_cast<Index>(tile * tile_rows);
    for (const Number *vector :
         {combine.factors.addend, combine.extra_diagonal, static_cast<const Number *>(combine.y)})
      for (int i = 0; vector != nullptr && i < tile_rows; i += 64 / sizeof(Number))
        internal::read_ahead(vector, first + i);
    auto *sums = reinterpret_cast<Number *>(internal::thread_scratch(bytes));
    internal::sum_tile_on_host(tiles.view(), tile, A.values.data(), combine.x, static_cast<Index>(n_columns),
                               sums + tile_rows, sums);
    finish_rows(combine, first, std::min(tile_rows, static_cast<Index>(A.pattern().n_rows) - first), sums);
  });
}

template void multiply_tiles_on_host(const ProductMatrix<Half> &, std::size_t, const Combine<float> &);
template void multiply_tiles_on_host(const ProductMatrix<float> &, std::size_t, const Combine<float> &);
template void multiply_tiles_on_host(const ProductMatrix<double> &, std::size_t, const Combine<double> &);
template std::unique_ptr<const LevelOperator<float>> scaled_operator_on_host(const BlockCsr &, Scaling,
                                                                             Scaling);
template std::unique_ptr<const LevelOperator<double>> scaled_operator_on_host(const BlockCsr &, Scaling,
                                                                              Scaling);
template void fill_scaled_tiles_on_host(ProductMatrix<Half> &, const double *, const Buffer<double> &);
template void fill_scaled_tiles_on_host(ProductMatrix<float> &, const double *, const Buffer<double> &);
template void fill_scaled_tiles_on_host(ProductMatrix<double> &, const double *, const Buffer<double> &);
} // namespace fela::multigrid
