#pragma once

#include "lac/distributed/owned_entries.h"
#include "solvers/global_sums.h"
#include "solvers/supervisor.h"

#include <cmath>
#include <limits>

namespace fela::internal
{
/// Sets r = b - A x and returns its norm.
template <typename Number>
double compute_residual(const OperatorRef<Number> &A, DeviceVector<Number> &r, const DeviceVector<Number> &x,
                        const DeviceVector<Number> &b);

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

template <typename Number>
inline constexpr double epsilon = std::numeric_limits<Number>::epsilon();

/// A preconditioner as kernels see it: by its factors if it is pointwise, and else as the identity.
template <typename Number>
struct Pointwise
{
  Pointwise() = default;

  Pointwise(const OperatorRef<Number> &M, const DeviceVector<Number> &argument)
      : is_complete(M.is_identity || M.factors != nullptr)
  {
    if (M.factors == nullptr)
      return;
    argument.require_layout(M.factors->size(), M.factors->executor(), "the preconditioned vector");
    factors = M.factors->data();
  }

  FELA_HOST_DEVICE Number operator[](std::size_t i) const { return factors == nullptr ? 1 : factors[i]; }

  bool is_complete = false; ///< Whether that is all there is to the preconditioner.
  const Number *factors = nullptr;
};

/// Whether a step is a few small kernels, so that Supervisor::may_run_ahead pays.
template <typename Number>
bool has_short_steps(const SolveTask<Number> &task)
{
  return (task.preconditioner.is_identity || task.preconditioner.factors != nullptr) &&
         task.A.matrix != nullptr && task.A.matrix->n_nonzero_elements() < 10'000'000 &&
         task.b.executor().kind() != Executor::Kind::host;
}

/// An operator's vmult. Kernels are about to rely on the result's size, so it is checked.
template <typename Number>
void apply_plainly(const OperatorRef<Number> &A, DeviceVector<Number> &dst, const DeviceVector<Number> &src)
{
  A.vmult(dst, src);
  dst.require_layout(src.size(), src.executor(), "the result of vmult");
}

/// For entrywise(), given A x and b: makes the divided residual of the former, and returns its square.
struct SubtractFromRightHandSide
{
  double inverse_unit;

  template <typename Number>
  FELA_HOST_DEVICE double operator()(Number &product, Number b) const
  {
    product = static_cast<Number>((b - product) * inverse_unit);
    return double{product} * product;
  }
};

/// For entrywise(): x += a d, or a factor d. It leaves out and counts the entries that would not be finite.
template <typename Number>
struct AddIfFinite
{
  double a;

  FELA_HOST_DEVICE int operator()(Number &x, Number d, Number factor = 1) const
  {
    const Number sum = x + static_cast<Number>(a * (factor * d));
    if (!std::isfinite(sum))
      return 1;
    x = sum;
    return 0;
  }
};

/// Takes the count of AddIfFinite. It overrules a success that has been announced.
struct FailIfAny
{
  Progress *progress;

  FELA_HOST_DEVICE void operator()(int n_not_finite) const
  {
    if (n_not_finite == 0)
      return;
    progress->verdict = Verdict::not_finite;
    progress->keep_going = 0;
  }
};

/// Ends a step with the square of its norm.
struct FinishStepWithSquare
{
  Progress *progress;

  FELA_HOST_DEVICE void operator()(double square) const
  {
    if (!progress->step_is_open)
      progress->finish_step(std::sqrt(square));
  }
};

/// What every method needs besides its own step: the first residual, and `Scalars`, a struct on the device
/// that derives from Progress.
template <typename Number, typename Scalars>
class Iteration
{
public:
  explicit Iteration(const SolveTask<Number> &task)
      : r(uninitialised_like(task.b)), residual_norm(initial_residual(task, r)),
        unit(bring_into_range(r, residual_norm)),
        supervisor(r.executor(), task.control, task.watchers,
                   task.A.replayable && task.preconditioner.replayable, task.A.communicator),
        sums(task.A.communicator, r.executor()), storage(1, r.executor())
  {}

  /// Judges the start vector by a norm of the divided residual, by default the l2 norm, and initialises the
  /// scalars. Returns false if there is nothing to do.
  bool start(std::optional<double> norm = std::nullopt, Scalars initial = {})
  {
    const auto progress = supervisor.start(norm ? *norm * unit : residual_norm, unit);
    if (!progress)
      return false;
    static_cast<Progress &>(initial) = *progress;
    initial.hopeless_value = progress->value / (epsilon<Number> * epsilon<Number>);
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
  Supervisor supervisor;
  const GlobalSums sums;

  struct Assign
  {
    Scalars *target;
    Scalars value;
    FELA_HOST_DEVICE void operator()(std::size_t) const { *target = value; }
  };

private:
  Buffer<Scalars> storage;
};
} // namespace fela::internal
