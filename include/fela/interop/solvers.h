#pragma once

#include <fela/driver/linear_solver.h>
#include <fela/interop/foreign_system.h>
#include <fela/multigrid/amg.h>

/// @file
/// LinearSolver and PreconditionAMG for the matrices and vectors of other libraries. Both copy the matrix and
/// keep no reference to it. Across ranks, all their calls are collective.

namespace fela
{
/// LinearSolver for another library's matrix. Each solve copies x and b to the device, and x back.
template <ForeignMatrix Matrix>
class LinearSolver<Matrix>
{
public:
  using Number = ForeignNumber<Matrix>;
  using Settings = SolverSettings<Number>;

  /// Copies the matrix to the executor, and sets up the first method.
  explicit LinearSolver(const Matrix &A, Settings settings = {},
                        const Executor &executor = default_executor())
      : LinearSolver(A, Nodes(), std::move(settings), executor)
  {}

  /// The nodes take the place of `block_size` and `coordinates` in the settings.
  LinearSolver(const Matrix &A, const Nodes &nodes, Settings settings = {},
               const Executor &executor = default_executor())
      : system(Foreign<Matrix>::rows(A), nodes, executor),
        solver(system.imported.matrix(), system.adapted(std::move(settings), nodes))
  {}

  /// Starts from x, which holds the last iterate if it throws SolveFailure.
  template <ForeignVector Solution, ForeignVector Rhs>
  SolveReport solve(Solution &x, const Rhs &b)
  {
    system.require_operands(x, b);
    system.upload(system.x, x);
    system.upload(system.b, b);
    try
    {
      SolveReport report = solver.solve(system.x, system.b);
      system.download_solution(x);
      return report;
    }
    catch (const SolveFailure &)
    {
      system.download_solution(x);
      throw;
    }
  }

  /// Uploads new values in the same pattern, and reuses what it can of the set-up.
  void update(const Matrix &A)
  {
    system.imported.update(A);
    solver.update(system.imported.matrix());
  }

  const MatrixFacts &facts() const { return solver.facts(); }

private:
  internal::ForeignSystem<Number> system;
  LinearSolver<Number> solver;
};

template <ForeignMatrix Matrix>
LinearSolver(const Matrix &, SolverSettings<ForeignNumber<Matrix>> = {},
             const Executor & = default_executor()) -> LinearSolver<Matrix>;

template <ForeignMatrix Matrix>
LinearSolver(const Matrix &, const Nodes &, SolverSettings<ForeignNumber<Matrix>> = {},
             const Executor & = default_executor()) -> LinearSolver<Matrix>;

/// PreconditionAMG for another library's matrix. Each application copies a vector to the device and one back.
template <ForeignMatrix Matrix>
class PreconditionAMG<Matrix>
{
public:
  using value_type = ForeignNumber<Matrix>;
  using AdditionalData = typename PreconditionAMG<value_type>::AdditionalData;

  PreconditionAMG() = default;
  /// Calls initialize().
  /// @{
  explicit PreconditionAMG(const Matrix &A, const AdditionalData &data = {}) { initialize(A, data); }
  PreconditionAMG(const Matrix &A, const Nodes &nodes, const AdditionalData &data = {})
  {
    initialize(A, nodes, data);
  }
  /// @}

  /// Copies the matrix to the default executor, and builds the levels.
  void initialize(const Matrix &A, const AdditionalData &data = {}) { initialize(A, Nodes(), data); }

  /// The nodes take the place of `block_size` and `coordinates` in the data.
  void initialize(const Matrix &A, const Nodes &nodes, const AdditionalData &data = {},
                  const Executor &executor = default_executor())
  {
    *this = {};
    internal::ForeignSystem<value_type> fresh(Foreign<Matrix>::rows(A), nodes, executor);
    multigrid.initialize(fresh.imported.matrix(), fresh.adapted(data, nodes));
    system = std::move(fresh);
  }

  /// For new values in the same pattern.
  void update(const Matrix &A)
  {
    require_initialised();
    system->imported.update(A);
    multigrid.update(system->imported.matrix());
  }

  /// One V-cycle from a zero start.
  template <ForeignVector Vector>
  void vmult(Vector &dst, const Vector &src) const
  {
    upload(dst, src);
    multigrid.vmult(system->x, system->b);
    system->download_solution(dst);
  }

  /// The same, for a symmetric matrix only.
  template <ForeignVector Vector>
  void Tvmult(Vector &dst, const Vector &src) const
  {
    upload(dst, src);
    multigrid.Tvmult(system->x, system->b);
    system->download_solution(dst);
  }

  std::size_t m() const { return system ? system->b.size() : 0; }
  std::size_t n() const { return m(); }
  const AMGStatistics &statistics() const { return multigrid.statistics(); }
  void print(std::ostream &out) const { multigrid.print(out); }

private:
  void require_initialised() const { require(system.has_value(), "the multigrid has not been initialised"); }

  template <typename Vector>
  void upload(const Vector &dst, const Vector &src) const
  {
    require_initialised();
    system->require_operands(dst, src);
    system->upload(system->b, src);
  }

  std::optional<internal::ForeignSystem<value_type>> system;
  PreconditionAMG<value_type> multigrid;
};

template <ForeignMatrix Matrix>
PreconditionAMG(const Matrix &, const typename PreconditionAMG<Matrix>::AdditionalData & = {})
    -> PreconditionAMG<Matrix>;

template <ForeignMatrix Matrix>
PreconditionAMG(const Matrix &, const Nodes &, const typename PreconditionAMG<Matrix>::AdditionalData & = {})
    -> PreconditionAMG<Matrix>;
} // namespace fela
