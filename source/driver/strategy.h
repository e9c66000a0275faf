#pragma once

#include "driver/method.h"

#include <fela/driver/report.h>

#include <optional>
#include <string>

namespace fela::internal
{
/// A system with its plan, the place reached in that plan, and the method set up for it.
template <typename Number>
class Strategy
{
public:
  Strategy(const DistributedMatrix<Number> &A, SolverSettings<Number> settings);

  void update(const DistributedMatrix<Number> &A);

  /// Sets up the current recipe, or the first after it that can be. Returns false if none is left.
  bool prepare();

  /// Leaves the current recipe, which ended in this way.
  void give_up(Verdict verdict);

  /// Goes back to the first recipe.
  void rewind();

  const Recipe &recipe() const { return plan[std::min(position, plan.size() - 1)]; }
  const Method<Number> &method() const { return *ready; }

  System<Number> system;

  /// The recipes that were passed over and have not been reported yet.
  std::vector<SolveReport::Attempt> refused;

private:
  Plan make_plan() const;
  void set_up();

  /// Calls `work`, and moves on if that shows the recipe to be impossible.
  void try_to(FunctionRef<void()> work);

  Plan plan;
  std::size_t position = 0;
  std::optional<Method<Number>> ready;
};
} // namespace fela::internal
