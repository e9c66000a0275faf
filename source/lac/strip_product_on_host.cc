#include "lac/row_sums_on_host.h"

#include <fela/lac/strip_product.h>

namespace fela::internal
{
template <typename Stored, typename Number>
void sum_rows_on_host(const CsrView<Stored> &matrix, Index first, Index end, const Number *x, Index n_columns,
                      Number *sums)
{
  call_widest([=](auto processor) { sum_rows(processor, matrix, first, end, x, n_columns, sums); });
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
