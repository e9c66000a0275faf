#pragma once

#include <fela/lac/vector.h>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace fela
{
/// The methods that LinearSolver can use.
enum class SolverKind : std::uint8_t
{
  automatic,
  cg,
  gmres,
  fgmres,
  bicgstab,
  minres,
  direct
};

/// The preconditioners that LinearSolver can use.
enum class PreconditionerKind : std::uint8_t
{
  automatic,
  none,
  jacobi,
  scaling, ///< Divides by the row scales, which are positive even where the diagonal is not.
  chebyshev,
  ilu,
  ic,
  amg
};

/// The names in reports and on the command line, in the order of the enumerations.
/// @{
inline constexpr std::array solver_names{"auto", "cg", "gmres", "fgmres", "bicgstab", "minres", "direct"};
inline constexpr std::array preconditioner_names{"auto",      "none", "jacobi", "scaling",
                                                 "chebyshev", "ilu",  "ic",     "amg"};
/// @}

/// As in "cg" and "amg".
/// @{
inline const char *name_of(SolverKind kind)
{
  return solver_names.at(static_cast<std::size_t>(kind));
}

inline const char *name_of(PreconditionerKind kind)
{
  return preconditioner_names.at(static_cast<std::size_t>(kind));
}
/// @}

/// What a user may ask of the choice of method. A solver or preconditioner named here is never replaced.
struct MethodRequest
{
  SolverKind solver = SolverKind::automatic;
  PreconditionerKind preconditioner = PreconditionerKind::automatic;

  /// Methods that are estimated to need more bytes than this, beyond the matrix, x and b, are passed over.
  std::size_t memory_budget = std::numeric_limits<std::size_t>::max();
};

/// The settings of LinearSolver, none of which is needed.
template <typename Number>
struct SolverSettings : MethodRequest
{
  double tolerance = std::is_same_v<Number, float> ? 1e-4 : 1e-8; ///< Relative to ‖b‖.
  unsigned max_steps = 10'000;                                    ///< For all attempts of one solve together.

  /// The number of consecutive unknowns that belong to one node; 0 to find it from the pattern.
  unsigned block_size = 0;

  /// 2 or 3 for each node in turn, from which multigrid makes the rigid-body modes of elasticity.
  DeviceVector<Number> coordinates;

  /// Further vectors that the matrix nearly maps to zero, for multigrid.
  std::vector<DeviceVector<Number>> near_null_space;

  /// Vectors that the matrix maps to zero. The solution has no part in their span. If the matrix is
  /// symmetric, the part of b in it, which no solution could match, is dropped and reported.
  std::vector<DeviceVector<Number>> null_space;

  /// Whether to work on a copy of the matrix in an order with locality; by default, when that pays.
  std::optional<bool> renumber;

  /// Is told of each stage that may take long, as in "setting up amg".
  std::function<void(const std::string &)> on_stage;
};
} // namespace fela
