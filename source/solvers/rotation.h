#pragma once

#include <fela/base/types.h>

#include <cmath>

namespace fela::internal
{
/// A Givens rotation, with which MINRES and GMRES keep their least-squares problem triangular.
struct Rotation
{
  double cosine = 1;
  double sine = 0;

  /// The rotation that takes (a, b) to (length, 0).
  FELA_HOST_DEVICE static Rotation onto_first(double a, double b, double length)
  {
    return {a / length, b / length};
  }

  FELA_HOST_DEVICE void apply(double &a, double &b) const
  {
    const double first = cosine * a + sine * b;
    b = cosine * b - sine * a;
    a = first;
  }
};

/// Whether a column is a combination of the earlier ones as far as precision `epsilon` can tell.
FELA_HOST_DEVICE inline bool is_dependent(double pivot, double column_norm, double epsilon)
{
  return pivot <= 8 * epsilon * column_norm;
}
} // namespace fela::internal
