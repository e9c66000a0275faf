#include "fe/elimination.h"

#include <fela/lac/rows.h>

#include <cmath>

namespace fela::internal
{
namespace
{
struct SubtractPrescribed
{
  CsrView<double> A;
  const std::uint8_t *is_constrained;
  const double *inhomogeneities;
  double *b;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    double sum = 0;
    for (Offset k = A.begin(row) + team.rank, end = A.end(row); k < end; k += team.size)
      if (const Index column = A.columns[k]; is_constrained[column] != 0)
        sum += A.values[k] * inhomogeneities[column];
    sum = team.reduce(sum, Sum<double>{});
    if (team.is_leader())
      b[row] -= sum;
  }
};

struct CopyConstrainedDiagonal
{
  CsrView<double> A;
  const std::uint8_t *is_constrained;
  double *diagonal;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const auto row = static_cast<Index>(i);
    diagonal[row] = is_constrained[row] != 0 ? entry_or_zero(A, row, row) : 0;
  }
};

struct ClearConstrained
{
  PatternView pattern;
  double *values;
  const std::uint8_t *row_is_constrained;
  const std::uint8_t *column_is_constrained;
  const double *diagonal;
  std::size_t n_diagonal;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const bool clears_row = row_is_constrained[row] != 0;
    for (Offset k = pattern.begin(row) + team.rank, end = pattern.end(row); k < end; k += team.size)
      if (const Index column = pattern.columns[k]; clears_row || column_is_constrained[column] != 0)
        values[k] = column == static_cast<Index>(row) && row < n_diagonal ? stand_in(row) : 0;
  }

  FELA_HOST_DEVICE double stand_in(std::size_t row) const
  {
    const double entry = std::abs(diagonal[row]);
    return entry > 0 ? entry : 1;
  }
};
} // namespace

BlockCsr as_scalar_blocks(const AffineConstraints::Matrix &A)
{
  return as_blocks(A.csr(), A.csr().pattern, 1);
}

Elimination::Elimination(std::shared_ptr<const CsrPattern> given_pattern, Constraints row_constraints,
                         Constraints column_constraints)
    : is_square(column_constraints == nullptr), rows(std::move(row_constraints)),
      columns(is_square ? rows : std::move(column_constraints)), given(std::move(given_pattern)),
      times_weights{given}
{
  const double length = given->mean_row_length();
  if (columns->has_entries())
    times_weights = multiply_patterns(*given, *columns->weights.csr().pattern, length);
  result = times_weights;
  if (rows->has_entries())
  {
    transposed_weights = rows->weights.transpose();
    result = multiply_patterns(*transposed_weights.csr().pattern, *times_weights.pattern, length);
  }
}

void Elimination::apply(FunctionRef<void(Buffer<double> &)> fill, Buffer<double> &values,
                        DeviceVector<double> *b) const
{
  const Executor &executor = given->executor();
  const bool in_place = pattern() == given;
  BlockCsr A = in_place ? BlockCsr(given, 1, 1, Buffer<double>::wrap(values.data(), values.size(), executor))
                        : BlockCsr(given, 1, 1);
  fill(A.values);
  const CsrView<double> unconstrained{given->view(), A.values.data()};
  if (b != nullptr && !columns->is_homogeneous)
    for_each_row(*given, SubtractPrescribed{unconstrained, columns->is_constrained.data(),
                                            columns->inhomogeneities.data(), b->data()});
  if (!in_place)
  {
    BlockCsr product;
    if (columns->has_entries())
      product = multiply_values(A, as_scalar_blocks(columns->weights), times_weights);
    if (rows->has_entries())
      product =
          multiply_values(as_scalar_blocks(transposed_weights), columns->has_entries() ? product : A, result);
    executor.copy(values.data(), product.values.data(), values.bytes());
  }
  if (rows->n_constraints + columns->n_constraints == 0)
    return;

  // The owner of a constrained row keeps the diagonal entry of all ranks.
  Buffer<double> diagonal(is_square ? given->n_rows : 0, executor);
  parallel_for(executor, diagonal.size(),
               CopyConstrainedDiagonal{unconstrained, rows->is_constrained.data(), diagonal.data()});
  if (is_square)
    rows->partitioner->compress(VectorOperation::add, diagonal.data());
  for_each_row(*pattern(),
               ClearConstrained{pattern()->view(), values.data(), rows->is_constrained_in_reach.data(),
                                columns->is_constrained_in_reach.data(), diagonal.data(),
                                is_square ? rows->partitioner->locally_owned_size() : 0});
}
} // namespace fela::internal
