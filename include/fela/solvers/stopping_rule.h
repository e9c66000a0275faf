#pragma once

#include <fela/base/types.h>

#include <cstdint>
#include <limits>

namespace fela
{
/// Where an iteration stands, and why.
enum class Verdict : std::uint8_t
{
  iterate,
  converged,
  out_of_steps,
  not_finite,
  diverged,
  stalled,
  stopped_by_caller,
  indefinite_matrix,
  indefinite_preconditioner,
  breakdown
};

/// A clause for people, as in "the step limit was reached".
const char *describe(Verdict verdict);

/// The test behind all of Fela's controls. It is plain data, so that a solver can apply it on the device.
struct StoppingRule
{
  unsigned max_steps = 0;
  double tolerance = 0;
  double reduction = 0;      ///< Also converged at this multiple of the first value.
  double failure_growth = 0; ///< Diverged above this multiple of the first value; 0 for never.
  unsigned patience = 0;     ///< Stalled after this many steps without halving the value; 0 for never.
  bool max_steps_is_success = false;

  double first_value = 0;
  double milestone_value = 0;
  unsigned milestone_step = 0;

  /// Judges one step, and notes what later steps are compared with. Step 0 starts a new solve.
  FELA_HOST_DEVICE Verdict check(unsigned step, double value)
  {
    if (step == 0)
      first_value = value;
    if (step == 0 || value <= milestone_value / 2)
    {
      milestone_value = value;
      milestone_step = step;
    }

    if (!(value <= std::numeric_limits<double>::max()))
      return Verdict::not_finite;
    if (value <= tolerance || (reduction > 0 && value <= reduction * first_value))
      return Verdict::converged;
    if (step >= max_steps)
      return max_steps_is_success ? Verdict::converged : Verdict::out_of_steps;
    if (failure_growth > 0 && value > failure_growth * first_value)
      return Verdict::diverged;
    if (patience > 0 && step - milestone_step >= patience)
      return Verdict::stalled;
    return Verdict::iterate;
  }
};
} // namespace fela
