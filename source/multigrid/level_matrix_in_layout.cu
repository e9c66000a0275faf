#include "lac/host_stretches.h"
#include "multigrid/combine.h"
#include "multigrid/ghost_operators.h"
#include "multigrid/ghost_terms.h"
#include "multigrid/level_matrix.h"
#include "multigrid/level_matrix_on_host.h"

#include <fela/base/half.h>
#include <fela/lac/product.h>

#include <algorithm>
#include <optional>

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

template <typename Stored, typename Number>
class LayoutOperator : public LevelOperator<Number>
{
public:
  LayoutOperator(const SquareMatrix &A, const Buffer<double> &scale) : matrix(A.layout)
  {
    const ScaledValue value_of{matrix.pattern().columns.data(), A.values, of_right_side(scale),
                               of_unknowns(scale)};
    if (has_tiles_on_host())
      fill_scaled_tiles_on_host(matrix, A.values, scale);
    else
      fill_values(matrix, value_of);
    // Tiles mean many rows, of which few reach ghosts. Only then does hiding the exchange repay a second
    // pass.
    if (A.layout->tiles && has_neighbours(*A.nodes))
      ghost_terms.emplace(matrix.pattern(), value_of, A.nodes, A.block_size);
  }

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    const Combine<Number> combine{y, x, combination, extra_diagonal.data()};
    if (!ghost_terms)
      return multiply_columns(matrix.pattern().n_columns, combine);
    auto exchange = ghost_terms->fetch_ghosts(x);
    multiply_columns(ghost_terms->n_owned(), combine);
    exchange.finish();
    ghost_terms->add_to(y, combination.product);
  }

  std::size_t memory_consumption() const override
  {
    return matrix.values.bytes() + extra_diagonal.bytes() + (ghost_terms ? ghost_terms->bytes() : 0);
  }

  ProductMatrix<Stored> matrix;
  Buffer<Number> extra_diagonal;
  std::optional<GhostTerms<Stored, Number>> ghost_terms;

private:
  bool has_tiles_on_host() const
  {
    return matrix.layout->tiles && internal::is_plain_host(matrix.pattern().executor());
  }

  void multiply_columns(std::size_t n_leading, const Combine<Number> &combine) const
  {
    if (has_tiles_on_host())
      multiply_tiles_on_host(matrix, n_leading, combine);
    else
      multiply_leading(matrix, combine.x, n_leading, combine);
  }
};

template <typename Stored, typename Number>
std::unique_ptr<const LevelOperator<Number>>
on_owned_nodes(std::unique_ptr<LayoutOperator<Stored, Number>> op, const SquareMatrix &A)
{
  if (op->ghost_terms)
    return op;
  return reading_ghosts<Number>(std::move(op), A.nodes, A.block_size);
}
} // namespace

template <typename Number>
std::unique_ptr<const LevelOperator<Number>> scaled_operator(const SquareMatrix &A,
                                                             const Buffer<double> &scale)
{
  return on_owned_nodes(std::make_unique<LayoutOperator<Number, Number>>(A, scale), A);
}

std::unique_ptr<const LevelOperator<float>>
half_precision_operator(const SquareMatrix &A, const Buffer<double> &scale, const Buffer<double> &row_sums)
{
  const Executor &executor = scale.executor();
  auto op = std::make_unique<LayoutOperator<Half, float>>(A, scale);
  Buffer<double> constant(scale.size(), executor);
  parallel_for(executor, scale.size(), entrywise(Reciprocal{}, constant.data(), scale.data()));
  op->extra_diagonal = Buffer<float>(row_sums.size(), executor);
  multiply(op->matrix, constant.const_data(),
           FindLoss{scale.data(), row_sums.data(), op->extra_diagonal.data()});
  return on_owned_nodes(std::move(op), A);
}

template std::unique_ptr<const LevelOperator<float>> scaled_operator(const SquareMatrix &,
                                                                     const Buffer<double> &);
template std::unique_ptr<const LevelOperator<double>> scaled_operator(const SquareMatrix &,
                                                                      const Buffer<double> &);
} // namespace fela::multigrid
