#include <fela/base/half.h>
#include <fela/lac/strip_product.h>

namespace fela::internal
{
template <typename Stored, typename Number>
void sum_rows_on_host(const CsrView<Stored> &matrix, Index first, Index end, const Number *x, Index n_columns,
                      Number *sums)
{
  for (Index row = first; row < end; ++row)
  {
    Number sum = 0;
    for (Offset k = matrix.begin(row); k < matrix.end(row) && matrix.columns[k] < n_columns; ++k)
      sum += static_cast<Number>(matrix.values[k]) * x[matrix.columns[k]];
    sums[row - first] = sum;
  }
}

#define FELA_INSTANTIATE(Stored, Number)                                                                     \
  template void sum_rows_on_host(const CsrView<Stored> &, Index, Index, const Number *, Index,               \
                                 std::add_pointer_t<Number>);
FELA_INSTANTIATE(Half, float)
FELA_INSTANTIATE(Half, double)
FELA_INSTANTIATE(float, float)
FELA_INSTANTIATE(float, double)
FELA_INSTANTIATE(double, float)
FELA_INSTANTIATE(double, double)
} // namespace fela::internal
