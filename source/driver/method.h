#pragma once

#include "driver/plan.h"
#include "driver/system.h"

#include <fela/solvers/solver_control.h>

#include <memory>

namespace fela::internal
{
struct RunResult
{
  unsigned steps;
  Verdict verdict;
};

/// A recipe's preconditioner or factorisation, set up for a system that outlives it.
template <typename Number>
class Method
{
public:
  using Vector = DeviceVector<Number>;

  /// Throws InvalidInput or OutOfMemory if the recipe cannot work on this system.
  Method(const System<Number> &system, const Recipe &recipe);
  ~Method();

  /// Whether this set-up is also the one that another recipe needs.
  bool serves(const Recipe &other) const;

  /// Follows the system's new values. Throws like the constructor.
  void update();

  /// Solves A x = b, from x = 0 and in the user's numbering, until the method's own residual has fallen by
  /// the given factor. `how` must be served by this set-up.
  RunResult run(const Recipe &how, double reduction, Vector &x, const Vector &b) const;

private:
  struct Parts;

  void set_up();
  RunResult run_in_working_order(const Recipe &how, double reduction, Vector &x, const Vector &b) const;

  const System<Number> &system;
  Recipe recipe;
  std::unique_ptr<Parts> parts;
};
} // namespace fela::internal
