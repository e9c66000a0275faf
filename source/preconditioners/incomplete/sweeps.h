#pragma once

#include "preconditioners/incomplete/triangle.h"

namespace fela::internal
{
struct TrianglePair
{
  Triangle lower;
  Triangle upper;

  std::size_t bytes() const { return lower.bytes() + upper.bytes(); }
};

/// Solves with L D U in two kernels.
template <typename Number>
class Sweeps
{
public:
  explicit Sweeps(Buffer<Number> pivots);

  /// `dst` and `src` are numbered as the matrix is. Calls must not overlap.
  void solve(const Stages &stages, const TrianglePair &triangles, Number *dst, const Number *src);

  std::size_t bytes() const { return inverse_pivots.bytes() + halfway.bytes() + solution.bytes(); }

private:
  Buffer<Number> inverse_pivots;
  Buffer<Number> halfway; // each sweep fills one of these two, and vacates the other for the next
  Buffer<Number> solution;
};
} // namespace fela::internal
