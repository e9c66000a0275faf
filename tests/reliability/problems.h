#pragma once

#include "driver/solving.h"

namespace fela::test
{
/// A matrix, other values in its pattern, and the method to solve with.
struct Problem
{
  Problem(const char *problem_name, const HostMatrix &A, const Settings &method)
      : name(problem_name), first(A), second(A), b(random_values(A.n_rows())), settings(method)
  {
    for (std::size_t row = 0; row < A.n_rows(); ++row)
      second(row, row) *= 1 + 0.1 * static_cast<double>(row % 3);
  }

  friend void PrintTo(const Problem &problem, std::ostream *out) { *out << problem.name; }

  const char *name;
  HostMatrix first;
  HostMatrix second;
  Values b;
  Settings settings;
};

/// Each has about side² rows. From a side of 10 on, multigrid has a coarse level.
inline std::vector<Problem> problems(std::size_t side)
{
  using enum SolverKind;
  Settings blocks = naming(bicgstab, PreconditionerKind::amg);
  blocks.renumber = true;
  return {{"multigrid", five_point(side), naming(cg, PreconditionerKind::amg)},
          {"renumbered_blocks", poisson_3d(std::ceil(std::cbrt(side * side / 3.)), 3), blocks},
          {"ilu", five_point(side, 0.3), naming(gmres, PreconditionerKind::ilu)},
          {"ic", five_point(side), naming(minres, PreconditionerKind::ic)},
          {"cholesky", five_point(side), naming(direct)},
          {"lu", five_point(side, 0.3), naming(direct)},
          {"automatic", five_point(side), {}}};
}

/// A new executor of the default one's kind.
inline Executor another_executor(int threads, const std::shared_ptr<Allocator> &allocator = nullptr)
{
  const Executor &model = default_executor();
  if (model.is_cuda())
    return Executor::cuda(model.device(), allocator);
  return model.kind() == Executor::Kind::host ? Executor::host(threads, allocator)
                                              : Executor::host_async(threads, allocator);
}

/// The solutions for the first matrix and, after an update, for the second.
inline std::vector<Values> solve_both(const Problem &problem, const Executor &executor)
{
  const Vector b = to_device(problem.b, executor);
  Vector x(b.size(), executor), y(b.size(), executor);
  LinearSolver solver(problem.first.on_device(executor), problem.settings);
  solver.solve(x, b);
  solver.update(problem.second.on_device(executor));
  solver.solve(y, b);
  return {to_host(x), to_host(y)};
}
} // namespace fela::test
