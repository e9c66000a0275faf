#pragma once

#include <fela/multigrid/cycle.h>

namespace fela::multigrid
{
/// The epilogue that completes a Combination.
template <typename Number>
struct Combine
{
  Number *y;
  const Number *x;
  Combination<Number> factors;
  const Number *extra_diagonal = nullptr;

  FELA_HOST_DEVICE void operator()(Index row, Number product) const
  {
    const Number addend = factors.addend != nullptr ? factors.addend[row] : 0;
    const Number own = factors.source != 0 || extra_diagonal != nullptr ? x[row] : 0;
    const Number extra = extra_diagonal != nullptr ? extra_diagonal[row] : 0;
    y[row] =
        factors.product * (product + extra * own) + factors.addend_factor * addend + factors.source * own;
  }
};
} // namespace fela::multigrid
