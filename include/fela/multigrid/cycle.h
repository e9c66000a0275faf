#pragma once

#include <fela/base/buffer.h>
#include <fela/base/types.h>

#include <memory>
#include <vector>

namespace fela::multigrid
{
/// y = product · A x + addend_factor · addend + source · x. Every step of a cycle has this form, so it takes
/// one pass over the operator.
template <typename Number>
struct Combination
{
  Number product = 1;
  const Number *addend = nullptr; ///< May be y itself.
  Number addend_factor = 0;
  Number source = 0; ///< Only for square operators.
};

/// A level's matrix, a transfer or a coarse solver, stored or not. It only queues work.
template <typename Number>
class LevelOperator
{
public:
  virtual ~LevelOperator() = default;

  /// On device arrays, y being another than x.
  virtual void apply(Number *y, const Number *x, const Combination<Number> &combination) const = 0;

  virtual std::size_t memory_consumption() const = 0;
};

/// The weights of the Richardson steps that together apply the Chebyshev polynomial on [lower, upper].
std::vector<double> chebyshev_weights(int degree, double lower, double upper);

/// The operators act on scaled unknowns, so that a smoothing step is x += weight (b - A x).
template <typename Number>
struct Level
{
  std::size_t size = 0;
  std::unique_ptr<const LevelOperator<Number>> matrix;
  std::vector<double> weights; ///< At least one; used before and again after the coarse correction.

  /// From and to the next level; none on the last.
  std::unique_ptr<const LevelOperator<Number>> prolongation;
  std::unique_ptr<const LevelOperator<Number>> restriction;
  double correction_factor = 1;
  int n_corrections = 1; ///< Each is followed by smoothing. Two make a W-cycle.

  /// If present, it stands for everything else.
  std::unique_ptr<const LevelOperator<Number>> inverse;
};

/// A V- or W-cycle. It is a fixed linear operator, and symmetric if the matrices are and restriction is the
/// transpose of prolongation, so it suits plain CG.
template <typename Number>
class Cycle
{
public:
  /// Finest level first.
  Cycle(std::vector<Level<Number>> levels, const Executor &executor);

  /// Queues one cycle from a zero start. Returns the result, which the next call overwrites.
  const Number *apply(const Number *b) const { return descend(0, b); }

  std::size_t memory_consumption() const;

private:
  struct Workspace
  {
    Buffer<Number> b; // of the next level
    Buffer<Number> x[2];
  };

  const Number *descend(std::size_t depth, const Number *b) const;

  std::vector<Level<Number>> levels;
  mutable std::vector<Workspace> workspaces;
};
} // namespace fela::multigrid
