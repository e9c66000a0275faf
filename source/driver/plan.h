#pragma once

#include <fela/driver/inspection.h>
#include <fela/driver/settings.h>

#include <deque>
#include <limits>

namespace fela::internal
{
/// One way to solve, and how long to give it.
struct Recipe
{
  static constexpr unsigned unlimited = std::numeric_limits<unsigned>::max();

  SolverKind solver;
  PreconditionerKind preconditioner;
  const char *reason;
  unsigned max_steps = unlimited;
  unsigned patience = 0; ///< The steps it may take to halve the residual; 0 for any number.
  bool full_precision = false;
  unsigned basis_size = 30;
  std::size_t factor_bytes = std::numeric_limits<std::size_t>::max(); ///< The limit of a direct solver.

  friend bool operator==(const Recipe &, const Recipe &) = default;
};

using Plan = std::deque<Recipe>;

/// The recipes to try in turn, fastest first; at least one.
Plan make_plan(const MatrixFacts &facts, const MethodRequest &request, bool on_gpu, bool is_singular);

/// About the most memory that an iterative recipe needs.
std::size_t estimate_bytes(const Recipe &recipe, const MatrixFacts &facts, std::size_t number_bytes);
} // namespace fela::internal
