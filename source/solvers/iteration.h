#pragma once

#include "solvers/supervisor.h"

#include <fela/lac/apply.h>

namespace fela::internal
{
/// Checks the task's sizes, sets r = b - A x and returns its norm.
template <typename Number>
double initial_residual(const SolveTask<Number> &task, DeviceVector<Number> &r);

/// Divides r by a power of two if its norm is far from 1, and returns that Progress::unit.
template <typename Number>
double bring_into_range(DeviceVector<Number> &r, double norm);

template <typename Number>
DeviceVector<Number> uninitialised_like(const DeviceVector<Number> &model)
{
  return DeviceVector<Number>(Buffer<Number>(model.size(), model.executor()));
}

/// What every method needs besides its own step: the first residual, and `Scalars`, a struct on the device
/// that derives from Progress.
template <typename Number, typename Scalars>
class Iteration
{
public:
  explicit Iteration(const SolveTask<Number> &task)
      : r(uninitialised_like(task.b)), residual_norm(initial_residual(task, r)),
        unit(bring_into_range(r, residual_norm)), storage(1, r.executor()),
        supervisor(r.executor(), task.control, task.watchers,
                   task.A.replayable && task.preconditioner.replayable)
  {}

  /// Judges the start vector by a norm of the divided residual, by default the l2 norm, and initialises the
  /// scalars. Returns false if there is nothing to do.
  bool start(std::optional<double> norm = std::nullopt, Scalars initial = {})
  {
    const auto progress = supervisor.start(norm ? *norm * unit : residual_norm, unit);
    if (!progress)
      return false;
    static_cast<Progress &>(initial) = *progress;
    parallel_for(r.executor(), 1, Assign{storage.data(), initial});
    return true;
  }

  /// See Supervisor::run().
  template <typename... Functions>
  bool run(const Functions &...functions)
  {
    return supervisor.run(storage.data(), functions...);
  }

  Scalars *scalars() { return storage.data(); }

  DeviceVector<Number> r; ///< (b - A x) / unit, at first.
  const double residual_norm;
  const double unit;

  struct Assign
  {
    Scalars *target;
    Scalars value;
    FELA_HOST_DEVICE void operator()(std::size_t) const { *target = value; }
  };

private:
  Buffer<Scalars> storage;
  Supervisor supervisor;
};
} // namespace fela::internal
