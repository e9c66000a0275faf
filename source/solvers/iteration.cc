#include "lac/distributed/owned_entries.h"

#include <fela/solvers/solver_base.h>

#include <cmath>
#include <limits>

namespace fela::internal
{
template <typename Number>
double compute_residual(const OperatorRef<Number> &A, DeviceVector<Number> &r, const DeviceVector<Number> &x,
                        const DeviceVector<Number> &b)
{
  if (A.matrix != nullptr)
    return A.matrix->residual(r, x, b);
  A.vmult(r, x);
  r.sadd(-1, b);
  return l2_norm(A.communicator, r);
}

template <typename Number>
double residual_norm(const OperatorRef<Number> &A, const DeviceVector<Number> &x,
                     const DeviceVector<Number> &b)
{
  DeviceVector<Number> r;
  r.reinit(b, true);
  return compute_residual(A, r, x, b);
}

template <typename Number>
double initial_residual(const SolveTask<Number> &task, DeviceVector<Number> &r)
{
  if (task.A.matrix != nullptr)
  {
    require(task.A.matrix->m() == task.A.matrix->n(), "cannot solve with a ", task.A.matrix->m(), " x ",
            task.A.matrix->n(), " matrix: it is not square");
    task.b.require_layout(task.A.matrix->m(), task.A.matrix->executor(), "the right-hand side");
  }
  const Communicator &ranks = task.A.communicator;
  ranks.fail_together([&] {
    task.x.require_layout(task.b.size(), task.b.executor(), "the solution vector");
    require(task.x.size() == 0 || task.x.data() != task.b.data(),
            "the solution cannot overwrite the right-hand side");
  });
  const Terms<2> votes =
      ranks.sum(Terms<2>{task.x.all_zero() ? 0.0 : 1.0, task.watchers.empty() ? 0.0 : 1.0});
  const double n_nonzero = votes[0], n_watching = votes[1];
  require(n_watching == 0 || n_watching == ranks.size(), n_watching, " of ", ranks.size(),
          " ranks have connected a watcher, but they judge each step together: connect one on all");
  if (n_nonzero > 0)
    return compute_residual(task.A, r, task.x, task.b);
  r = task.b;
  return l2_norm(ranks, r);
}

template <typename Number>
double bring_into_range(DeviceVector<Number> &r, double norm)
{
  // Ordinary sizes are left alone, for the sake of preconditioners with absolute tolerances of their own.
  using Limits = std::numeric_limits<Number>;
  if (norm == 0 || !std::isfinite(norm) || std::abs(std::ilogb(norm)) < Limits::max_exponent / 8)
    return 1;
  const double unit = std::ldexp(1.0, std::max(std::ilogb(norm), Limits::min_exponent));
  r /= static_cast<Number>(unit);
  return unit;
}

template double compute_residual(const OperatorRef<float> &, DeviceVector<float> &,
                                 const DeviceVector<float> &, const DeviceVector<float> &);
template double compute_residual(const OperatorRef<double> &, DeviceVector<double> &,
                                 const DeviceVector<double> &, const DeviceVector<double> &);
template double residual_norm(const OperatorRef<float> &, const DeviceVector<float> &,
                              const DeviceVector<float> &);
template double residual_norm(const OperatorRef<double> &, const DeviceVector<double> &,
                              const DeviceVector<double> &);
template double initial_residual(const SolveTask<float> &, DeviceVector<float> &);
template double initial_residual(const SolveTask<double> &, DeviceVector<double> &);
template double bring_into_range(DeviceVector<float> &, double);
template double bring_into_range(DeviceVector<double> &, double);
} // namespace fela::internal
