#pragma once

#include <fela/base/communicator.h>
#include <fela/multigrid/cycle.h>

namespace fela::multigrid
{
/// Applies a cycle on scaled unknowns, perhaps of another precision, to the caller's vectors. The right-hand
/// side is also divided by a power of two near its largest entry, so its size cannot leave the range of
/// float.
class ScaledCycle
{
public:
  ScaledCycle() = default;

  /// For `n` owned entries, which are the first of a scale.
  ScaledCycle(std::size_t n, const Executor &executor, Communicator communicator = {})
      : ranks(std::move(communicator)), right_side(n, executor), unit(1, executor)
  {}

  template <typename Inner, typename Number>
  void apply(const Cycle<Inner> &cycle, const Buffer<double> &scale, Number *dst, const Number *src);

  /// For a cycle whose equations are scaled, but not its unknowns.
  template <typename Number>
  void apply_to_scaled_rows(const Cycle<float> &cycle, const Buffer<float> &scale, Number *dst,
                            const Number *src);

  std::size_t memory_consumption() const { return right_side.bytes(); }

private:
  /// Returns the cycle's right-hand side.
  template <typename Inner, typename Scale, typename Number>
  const Inner *enter(const Scale *scale, const Number *src);

  Communicator ranks;
  Buffer<double> right_side; // has room for either precision
  Buffer<double> unit;
};
} // namespace fela::multigrid
