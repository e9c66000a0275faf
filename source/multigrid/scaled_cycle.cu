#include "multigrid/scaled_cycle.h"
#include "solvers/global_sums.h"

#include <cmath>

namespace fela::multigrid
{
namespace
{
struct ScaledSize
{
  FELA_HOST_DEVICE double operator()(double value, double scale) const { return std::abs(value * scale); }
};

/// Unlike Max it may lose a NaN, which no unit would help, and so needs no branch.
struct Larger : Max<double>
{
  FELA_HOST_DEVICE double operator()(double a, double b) const { return a > b ? a : b; }
};

struct ChooseUnit
{
  double *unit;
  FELA_HOST_DEVICE void operator()(double largest) const
  {
    *unit = largest > 0x1p-1000 && largest < 0x1p1000 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  }
};

struct Enter
{
  const double *unit;
  template <typename Inner>
  FELA_HOST_DEVICE void operator()(Inner &inner, double value, double scale) const
  {
    inner = static_cast<Inner>(value * scale * (1 / *unit));
  }
};

struct Leave
{
  const double *unit;
  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &value, double inner, double scale = 1) const
  {
    value = static_cast<Number>(inner * *unit * std::abs(scale));
  }
};
} // namespace

template <typename Inner, typename Scale, typename Number>
const Inner *ScaledCycle::enter(const Scale *scale, const Number *src)
{
  const Executor &executor = unit.executor();
  const std::size_t n = right_side.size();
  auto *b = reinterpret_cast<Inner *>(right_side.data());
  internal::GlobalSums(ranks, executor)
      .reduce(n, entrywise(ScaledSize{}, src, scale), Larger{}, ChooseUnit{unit.data()});
  parallel_for(executor, n, entrywise(Enter{unit.data()}, b, src, scale));
  return b;
}

template <typename Inner, typename Number>
void ScaledCycle::apply(const Cycle<Inner> &cycle, const Buffer<double> &scale, Number *dst,
                        const Number *src)
{
  const Inner *x = cycle.apply(enter<Inner>(scale.data(), src));
  parallel_for(unit.executor(), right_side.size(), entrywise(Leave{unit.data()}, dst, x, scale.data()));
}

template <typename Number>
void ScaledCycle::apply_to_scaled_rows(const Cycle<float> &cycle, const Buffer<float> &scale, Number *dst,
                                       const Number *src)
{
  const float *x = cycle.apply(enter<float>(scale.data(), src));
  parallel_for(unit.executor(), right_side.size(), entrywise(Leave{unit.data()}, dst, x));
}

template void ScaledCycle::apply(const Cycle<float> &, const Buffer<double> &, float *, const float *);
template void ScaledCycle::apply(const Cycle<float> &, const Buffer<double> &, double *, const double *);
template void ScaledCycle::apply(const Cycle<double> &, const Buffer<double> &, float *, const float *);
template void ScaledCycle::apply(const Cycle<double> &, const Buffer<double> &, double *, const double *);
template void ScaledCycle::apply_to_scaled_rows(const Cycle<float> &, const Buffer<float> &, float *,
                                                const float *);
template void ScaledCycle::apply_to_scaled_rows(const Cycle<float> &, const Buffer<float> &, double *,
                                                const double *);
} // namespace fela::multigrid
