#include "multigrid/combine.h"
#include "multigrid/level_matrix.h"

#include <fela/base/half.h>
#include <fela/lac/product.h>

#include <algorithm>

// Operators in a ProductLayout: the finest matrix, and large ones with short rows.

namespace fela::multigrid
{
namespace
{
struct ScaledValue
{
  const Index *column_of;
  const double *values;
  Scaling rows;
  Scaling columns;
  FELA_HOST_DEVICE double operator()(Index row, Offset k) const
  {
    return rows(row) * values[k] * columns(column_of[k]);
  }
};

struct Reciprocal
{
  FELA_HOST_DEVICE void operator()(double &result, double scale) const { result = 1 / std::abs(scale); }
};

/// Compares the rounded and the exact matrix on the constant vector, which is 1 / |scale| in scaled unknowns.
struct FindLoss
{
  const double *scale;
  const double *row_sums;
  float *loss;

  FELA_HOST_DEVICE void operator()(Index row, double rounded) const
  {
    // More than rounding explains comes from a neighbour that a penalty fixes, whose coupling is rightly
    // lost.
    const auto difference = static_cast<float>((scale[row] * row_sums[row] - rounded) * std::abs(scale[row]));
    loss[row] = std::abs(difference) < 2e-3F ? difference : 0;
  }
};

template <typename Stored, typename Number>
class LayoutOperator : public LevelOperator<Number>
{
public:
  LayoutOperator(const std::shared_ptr<const ProductLayout> &layout, const double *values, Scaling rows,
                 Scaling columns)
      : matrix(layout)
  {
    fill_values(matrix, ScaledValue{layout->pattern->columns.data(), values, rows, columns});
  }

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    multiply(matrix, x, Combine<Number>{y, x, combination, extra_diagonal.data()});
  }

  std::size_t memory_consumption() const override { return matrix.values.bytes() + extra_diagonal.bytes(); }

  ProductMatrix<Stored> matrix;
  Buffer<Number> extra_diagonal;
};
} // namespace

template <typename Number>
std::unique_ptr<const LevelOperator<Number>>
scaled_operator(const std::shared_ptr<const ProductLayout> &layout, const double *values, Scaling rows,
                Scaling columns)
{
  return std::make_unique<LayoutOperator<Number, Number>>(layout, values, rows, columns);
}

std::unique_ptr<const LevelOperator<float>>
half_precision_operator(const std::shared_ptr<const ProductLayout> &layout, const double *values,
                        const Buffer<double> &scale, const Buffer<double> &row_sums)
{
  const Executor &executor = scale.executor();
  auto op = std::make_unique<LayoutOperator<Half, float>>(layout, values, Scaling{scale.data(), true, false},
                                                          Scaling{scale.data(), false, false});
  Buffer<double> constant(scale.size(), executor);
  parallel_for(executor, scale.size(), entrywise(Reciprocal{}, constant.data(), scale.data()));
  op->extra_diagonal = Buffer<float>(scale.size(), executor);
  multiply(op->matrix, constant.const_data(),
           FindLoss{scale.data(), row_sums.data(), op->extra_diagonal.data()});
  return op;
}

template std::unique_ptr<const LevelOperator<float>>
scaled_operator(const std::shared_ptr<const ProductLayout> &, const double *, Scaling, Scaling);
template std::unique_ptr<const LevelOperator<double>>
scaled_operator(const std::shared_ptr<const ProductLayout> &, const double *, Scaling, Scaling);
} // namespace fela::multigrid
