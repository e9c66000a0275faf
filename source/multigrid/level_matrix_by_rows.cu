#include "lac/host_stretches.h"
#include "multigrid/combine.h"
#include "multigrid/level_matrix.h"
#include "multigrid/level_matrix_on_host.h"

#include <fela/lac/block_rows.h>

// Operators that a team applies row by row. That needs no analysis, and suits blocks, long rows and small
// levels.

namespace fela::multigrid
{
namespace
{
template <typename Number>
struct ScaleRow
{
  BlockView<const double> A;
  Scaling rows;
  Scaling columns;
  Number *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const PlainRow row(A, i);
    const double row_factor = rows(static_cast<Index>(i));
    row.for_each(
        team, [&](Index column) { return columns.scale[column]; },
        [&](Index j, Index, double value, double column_scale) {
          values[row.values - A.values + j] =
              static_cast<Number>(row_factor * value * columns.of(column_scale));
        });
  }
};

template <typename Stored, typename Number>
struct MultiplyRow
{
  BlockView<const Stored> A;
  Combine<Number> combine;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    Stored sum = 0;
    PlainRow(A, i).for_each(
        team, [&](Index column) { return combine.x[column]; },
        [&](Index, Index, Stored value, Number x) { sum += value * x; });
    sum = team.reduce(sum, Sum<Stored>{});
    if (team.is_leader())
      combine(static_cast<Index>(i), static_cast<Number>(sum));
  }
};

template <typename Stored, typename Number>
class RowOperator : public LevelOperator<Number>
{
public:
  RowOperator(std::shared_ptr<const CsrPattern> nodes, int height, int width, Buffer<Stored> entries)
      : pattern(std::move(nodes)), values(std::move(entries)),
        view(pattern->view(), values.data(), height, width)
  {}

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    const std::size_t n = pattern->n_rows * view.height;
    const double length = pattern->mean_row_length() * view.width;
    const MultiplyRow<Stored, Number> body{view, {y, x, combination}};
    if (few_long_rows(*pattern, view.height, view.width) && length > 256)
      parallel_teams(pattern->executor(), n, Block<256>{}, body);
    else // large levels are bound by instructions, of which small teams need fewer; small ones by latency
      parallel_teams(pattern->executor(), n, Lanes::for_items(length, values.size() > 1'000'000 ? 8 : 4),
                     body);
  }

  std::size_t memory_consumption() const override { return pattern->bytes() + values.bytes(); }

private:
  std::shared_ptr<const CsrPattern> pattern;
  Buffer<Stored> values;
  BlockView<const Stored> view;
};
} // namespace

template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator(const BlockCsr &A, Scaling rows, Scaling columns)
{
  if (internal::is_plain_host(A.executor()))
    return scaled_operator_on_host<Number>(A, rows, columns);
  Buffer<Number> values(A.values.size(), A.executor());
  for_each_row(A, ScaleRow<Number>{A.view(), rows, columns, values.data()});
  return std::make_unique<RowOperator<Number, Number>>(A.pattern, A.height, A.width, std::move(values));
}

template <typename Number>
std::unique_ptr<const LevelOperator<Number>> dense_operator(Buffer<double> values, std::size_t n)
{
  const Executor executor = values.executor();
  const std::size_t n_blocks = n > 0 ? 1 : 0, size = std::max<std::size_t>(n, 1);
  auto pattern = std::make_shared<CsrPattern>(CsrPattern{
      n_blocks, n_blocks, sequence<Offset>(n_blocks + 1, executor), sequence<Index>(n_blocks, executor)});
  return std::make_unique<RowOperator<double, Number>>(std::move(pattern), size, size, std::move(values));
}

template std::unique_ptr<const LevelOperator<float>> scaled_operator(const BlockCsr &, Scaling, Scaling);
template std::unique_ptr<const LevelOperator<double>> scaled_operator(const BlockCsr &, Scaling, Scaling);
template std::unique_ptr<const LevelOperator<float>> dense_operator(Buffer<double>, std::size_t);
template std::unique_ptr<const LevelOperator<double>> dense_operator(Buffer<double>, std::size_t);
} // namespace fela::multigrid
