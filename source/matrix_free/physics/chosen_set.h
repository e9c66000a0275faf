#pragma once

#include <fela/matrix_free/make_physics.h>

namespace fela::matrix_free
{
/// Degrees 1 to `highest`, with degree + `extra_points` points.
template <typename Number, int highest, int extra_points = 1, typename Body>
void add_degrees(PhysicsCompiler<Body> &compiler)
{
  compiler.template add<Number, highest, highest + extra_points>();
  if constexpr (highest > 1)
    add_degrees<Number, highest - 1, extra_points>(compiler);
}

template <int highest, typename Body>
PhysicsCompiler<Body> in_both_precisions(const Body &body)
{
  PhysicsCompiler<Body> compiler(body);
  add_degrees<float, highest>(compiler);
  add_degrees<double, highest>(compiler);
  return compiler;
}
} // namespace fela::matrix_free
