#pragma once

#include "driver/system.h"

namespace fela::internal
{
/// The l2 norm of a vector, and that of the vector divided by the row scales.
struct Norms
{
  double plain = 0;
  double scaled = 0;
};

struct StartNorms
{
  Norms b;
  double x = 0;
};

struct Residual : Norms
{
  double significant = 0; ///< The norm without the entries that are only the round-off of b's.
};

/// Each of these takes one pass and one wait.
template <typename Number>
StartNorms measure_start(const System<Number> &system, const DeviceVector<Number> &x,
                         const DeviceVector<Number> &b);

/// Sets r to the significant entries of b - A x. The noise of a penalty row would hide all the others.
template <typename Number>
Residual measure_residual(const System<Number> &system, DeviceVector<Number> &r,
                          const DeviceVector<Number> &x, const DeviceVector<Number> &b);

/// About the most that round-off in x and in its product adds to a residual.
template <typename Number>
Norms estimate_round_off(const System<Number> &system, const DeviceVector<Number> &x);
} // namespace fela::internal
