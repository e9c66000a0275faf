#pragma once

#include <fela/base/communicator.h>
#include <fela/lac/apply.h>

/// Reductions over the entries of all ranks. On one process they are the plain ones, and never wait.
namespace fela::internal
{
/// Hands a kernel's total to its finisher, or to the host if the other ranks' totals are yet to be added.
template <typename Finish>
struct FinishOrPost
{
  Finish finish;
  PostToHost post{};

  template <typename Value>
  FELA_HOST_DEVICE void operator()(const Value &total) const
  {
    if (post.mailbox == nullptr)
      finish(total);
    else
      post(total);
  }
};

template <typename Finish, typename Value>
struct FinishWith
{
  Finish finish;
  Value total;
  FELA_HOST_DEVICE void operator()(std::size_t) const { finish(total); }
};

/// The squared norm of r - c w, foreseen from sums that travel with those which decide c. That saves the
/// reduction which would measure it. As r · r is summed anew each time, errors do not build up.
struct Forecast
{
  Forecast() = default;

  FELA_HOST_DEVICE Forecast(double rr, double rw, double ww, double c)
      : square(rr - 2 * c * rw + c * c * ww),
        is_reliable(std::abs(square) > 1e-4 * (std::abs(rr) + std::abs(c * c * ww)))
  {}

  double square = 0;
  bool is_reliable = false; ///< Unless too much has cancelled.
};

class GlobalSums
{
public:
  GlobalSums(const Communicator &communicator, const Executor &home) : ranks(communicator), executor(home) {}

  bool span_ranks() const { return ranks.size() > 1; }

  /// As parallel_reduce().
  template <typename Body, typename Operator, typename Finish>
  void reduce(std::size_t n, const Body &body, const Operator &op, const Finish &finish) const
  {
    run(op, finish, [&](const auto &end) { parallel_reduce(executor, n, body, op, end); });
  }

  /// As fela::apply().
  template <typename Number, typename Epilogue, typename Operator, typename Finish>
  void apply(const OperatorRef<Number> &A, DeviceVector<Number> &scratch, const DeviceVector<Number> &x,
             const Epilogue &epilogue, const Operator &op, const Finish &finish) const
  {
    run(op, finish, [&](const auto &end) { fela::apply(A, scratch, x, epilogue, op, end); });
  }

  /// As fela::apply_preconditioner().
  template <typename Number, typename Epilogue, typename Operator, typename Finish>
  void apply_unfused(const OperatorRef<Number> &A, DeviceVector<Number> &scratch,
                     const DeviceVector<Number> &x, const Epilogue &epilogue, const Operator &op,
                     const Finish &finish) const
  {
    run(op, finish, [&](const auto &end) { apply_preconditioner(A, scratch, x, epilogue, op, end); });
  }

  /// Queues a finisher for a total that is known.
  template <typename Finish, typename Value>
  void finish_with(const Finish &finish, const Value &total) const
  {
    parallel_for(executor, 1, FinishWith<Finish, Value>{finish, total});
  }

private:
  template <typename Operator, typename Finish, typename Launch>
  void run(const Operator &op, const Finish &finish, const Launch &launch) const
  {
    if (!span_ranks())
      return launch(FinishOrPost<Finish>{finish});
    const auto own = wait_for_result<typename Operator::value_type>(
        executor, [&](const PostToHost &post) { launch(FinishOrPost<Finish>{finish, post}); });
    finish_with(finish, ranks.reduce(own, op));
  }

  Communicator ranks;
  Executor executor;
};
} // namespace fela::internal
