#pragma once

#include "support/checks.h"
#include "support/matrices.h"

#include <fela/driver/linear_solver.h>

namespace fela::test
{
using testing::HasSubstr;
using Settings = SolverSettings<double>;
using Vector = DeviceVector<double>;

inline constexpr SolverKind iterative_solvers[] = {SolverKind::cg, SolverKind::gmres, SolverKind::fgmres,
                                                   SolverKind::bicgstab, SolverKind::minres};
inline constexpr PreconditionerKind all_preconditioners[] = {
    PreconditionerKind::none,      PreconditionerKind::jacobi, PreconditionerKind::scaling,
    PreconditionerKind::chebyshev, PreconditionerKind::ilu,    PreconditionerKind::ic,
    PreconditionerKind::amg};

inline Settings naming(SolverKind solver, PreconditionerKind preconditioner = PreconditionerKind::automatic)
{
  Settings settings;
  settings.solver = solver;
  settings.preconditioner = preconditioner;
  return settings;
}

struct Solution
{
  Values x;
  SolveReport report;
};

/// Also returns from a solve that fails. The start vector is zero unless given.
inline Solution solve(const HostMatrix &A, const Values &b, const Settings &settings = {}, Values start = {})
{
  start.resize(b.size());
  Vector x = to_device(start);
  try
  {
    const SolveReport report = LinearSolver(A.on_device(), settings).solve(x, to_device(b));
    EXPECT_TRUE(report.converged) << "a failure must throw";
    return {to_host(x), report};
  }
  catch (const SolveFailure &failure)
  {
    EXPECT_FALSE(failure.report.converged);
    EXPECT_TRUE(std::isfinite(x.l2_norm())) << failure.report;
    return {to_host(x), failure.report};
  }
}
} // namespace fela::test
