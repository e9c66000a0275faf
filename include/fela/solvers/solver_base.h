#pragma once

#include <fela/lac/write_entries.h>
#include <fela/solvers/solver_control.h>

#include <exception>
#include <functional>
#include <type_traits>
#include <vector>

namespace fela
{
namespace internal
{
/// One call of a solver with the caller's types erased: what the methods in the library work on.
template <typename Number>
struct SolveTask
{
  using Watcher = std::function<SolverControl::State(unsigned step, double value)>;

  OperatorRef<Number> A;
  DeviceVector<Number> &x;
  const DeviceVector<Number> &b;
  OperatorRef<Number> preconditioner;
  SolverControl &control;
  std::vector<Watcher> watchers;
};

template <typename Number>
double residual_norm(const OperatorRef<Number> &A, const DeviceVector<Number> &x,
                     const DeviceVector<Number> &b);

/// As write_entries(), and also if the solve fails: all ranks do so together, and leave an iterate.
template <typename VectorType, typename Solve>
void solve_on_entries(VectorType &x, const Solve &solve)
{
  std::exception_ptr failure;
  write_entries(x, [&](auto &entries) {
    try
    {
      solve(entries);
    }
    catch (const NoConvergence &)
    {
      failure = std::current_exception();
    }
  });
  if (failure)
    std::rethrow_exception(failure);
}
} // namespace internal

/// ‖b - A x‖ for any operator. Round-off can leave it far above the updated residual that a solver stops on.
template <typename Matrix, typename VectorType>
double residual_norm(const Matrix &A, const VectorType &x, const VectorType &b)
{
  using Access = VectorAccess<VectorType>;
  return internal::residual_norm<typename VectorType::value_type>({A, b}, Access::flat(x), Access::flat(b));
}

/// What the iterative solvers share. Any type with `vmult(dst, src) const` serves as their matrix or
/// preconditioner; solve() starts from x, and throws SolverControl::NoConvergence if it fails.
template <typename VectorType>
class SolverBase
{
public:
  using Number = typename VectorType::value_type;

  /// The control must outlive the solver.
  explicit SolverBase(SolverControl &solver_control) : control(solver_control) {}

  /// Calls `function(step, value, x)` after every step, which then waits for the host. It may return a
  /// SolverControl::State: as in deal.II, any failure ends the solve, and success needs all to agree.
  template <typename Watcher>
  void connect(Watcher &&function)
  {
    watchers.emplace_back([watcher = std::forward<Watcher>(function)](unsigned step, double value,
                                                                      const VectorType &x) mutable {
      if constexpr (std::is_void_v<decltype(watcher(step, value, x))>)
      {
        watcher(step, value, x);
        return SolverControl::success;
      }
      else
        return watcher(step, value, x);
    });
  }

protected:
  /// Hands `method` the task with its types erased.
  template <typename Matrix, typename Preconditioner, typename Method>
  void run(const Matrix &A, VectorType &x, const VectorType &b, const Preconditioner &preconditioner,
           const Method &method) const
  {
    internal::solve_on_entries(x, [&](auto &entries) {
      internal::SolveTask<Number> erased{
          {A, b}, entries, VectorAccess<VectorType>::flat(b), {preconditioner, b}, control, {}};
      for (const auto &watcher : watchers)
        erased.watchers.emplace_back([&](unsigned step, double value) {
          internal::renew_ghosts(x);
          return watcher(step, value, x);
        });
      method(erased);
    });
  }

private:
  SolverControl &control;
  std::vector<std::function<SolverControl::State(unsigned, double, const VectorType &)>> watchers;
};

/// A solver class for a method in the library, which is chosen by the type of its settings: each has an
/// overload `internal::solve_by(settings, task)`.
template <typename VectorType, typename Settings>
class SolverWith : public SolverBase<VectorType>
{
public:
  using AdditionalData = Settings;

  explicit SolverWith(SolverControl &solver_control, const AdditionalData &data = {})
      : SolverBase<VectorType>(solver_control), settings(data)
  {}

  /// Improves x, which is the start vector, until the control is met. Throws NoConvergence if it is not.
  template <typename Matrix, typename Preconditioner>
  void solve(const Matrix &A, VectorType &x, const VectorType &b, const Preconditioner &preconditioner)
  {
    this->run(A, x, b, preconditioner, [&](const auto &task) { solve_by(settings, task); });
  }

private:
  Settings settings;
};
} // namespace fela
