#include "driver/residuals.h"

#include <fela/base/hash.h>
#include <fela/base/parallel.h>

#include <cmath>
#include <limits>

namespace fela::internal
{
namespace
{
struct ThreeNorms
{
  Squares plain;
  Squares scaled;
  Squares other;

  FELA_HOST_DEVICE static ThreeNorms of(double value, double scale, double other_value)
  {
    return {Squares::of(value), Squares::of(value / scale), Squares::of(other_value)};
  }

  FELA_HOST_DEVICE friend ThreeNorms operator+(const ThreeNorms &a, const ThreeNorms &b)
  {
    return {a.plain + b.plain, a.scaled + b.scaled, a.other + b.other};
  }
};

struct MeasureStart
{
  FELA_HOST_DEVICE ThreeNorms operator()(double x, double b, double scale) const
  {
    return ThreeNorms::of(b, scale, x);
  }
};

struct SubtractProduct
{
  template <typename Number>
  FELA_HOST_DEVICE ThreeNorms operator()(Number &r, Number b, Number scale) const
  {
    const Number difference = b - r;
    r = std::abs(difference) <= 2 * std::numeric_limits<Number>::epsilon() * std::abs(b) ? 0 : difference;
    return ThreeNorms::of(difference, scale, r);
  }
};

template <typename Number>
struct FlipSignsAtRandom
{
  Number *x;
  std::size_t first_index;
  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    x[i] = hash(first_index + i) % 2 == 0 ? x[i] : -x[i];
  }
};
} // namespace

template <typename Number>
StartNorms measure_start(const System<Number> &system, const DeviceVector<Number> &x,
                         const DeviceVector<Number> &b)
{
  const ThreeNorms sums = system.ranks().sum(parallel_reduce(
      b.executor(), b.size(),
      entrywise(MeasureStart{}, x.data(), b.data(), system.inspection.row_scales.data()), Sum<ThreeNorms>{}));
  return {{sums.plain.root(), sums.scaled.root()}, sums.other.root()};
}

template <typename Number>
Residual measure_residual(const System<Number> &system, DeviceVector<Number> &r,
                          const DeviceVector<Number> &x, const DeviceVector<Number> &b)
{
  r.reinit(b, true);
  system.matrix.vmult(r, x);
  const ThreeNorms sums = system.ranks().sum(
      parallel_reduce(b.executor(), b.size(),
                      entrywise(SubtractProduct{}, r.data(), b.data(), system.inspection.row_scales.data()),
                      Sum<ThreeNorms>{}));
  return {{sums.plain.root(), sums.scaled.root()}, sums.other.root()};
}

// With random signs the terms of a row no longer cancel, so the product shows their size.
template <typename Number>
Norms estimate_round_off(const System<Number> &system, const DeviceVector<Number> &x)
{
  DeviceVector<Number> flipped = x, terms(x.size(), x.executor());
  parallel_for(
      x.executor(), x.size(),
      FlipSignsAtRandom<Number>{flipped.data(), system.matrix.row_partitioner()->local_range().first});
  system.matrix.vmult(terms, flipped);
  const Norms norms = measure_start(system, x, terms).b;
  constexpr double error = 4 * std::numeric_limits<Number>::epsilon();
  return {error * norms.plain, error * norms.scaled};
}

template Norms estimate_round_off(const System<float> &, const DeviceVector<float> &);
template Norms estimate_round_off(const System<double> &, const DeviceVector<double> &);
template StartNorms measure_start(const System<float> &, const DeviceVector<float> &,
                                  const DeviceVector<float> &);
template StartNorms measure_start(const System<double> &, const DeviceVector<double> &,
                                  const DeviceVector<double> &);
template Residual measure_residual(const System<float> &, DeviceVector<float> &, const DeviceVector<float> &,
                                   const DeviceVector<float> &);
template Residual measure_residual(const System<double> &, DeviceVector<double> &,
                                   const DeviceVector<double> &, const DeviceVector<double> &);
} // namespace fela::internal
