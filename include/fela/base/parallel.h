#pragma once

#include <fela/base/entrywise.h>
#include <fela/base/executor.h>
#include <fela/base/host_schedule.h>
#include <fela/base/reduction_operators.h>

#ifdef __CUDACC__
#include <fela/base/cuda/schedule.h>
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>

/// @file
/// A kernel is a small function object whose call is marked FELA_HOST_DEVICE. It is copied at the launch, so
/// it holds pointers and views, not containers. If Fela was built with CUDA, compile a file that launches
/// with nvcc.

namespace fela
{
namespace internal
{
/// Ends a reduction that has no result.
struct Discard
{
  template <typename T>
  FELA_HOST_DEVICE void operator()(const T &) const
  {}
};

struct PostToHost
{
  Mailbox *mailbox;
  std::uint64_t ticket;

  template <typename T>
  FELA_HOST_DEVICE void operator()(const T &value) const
  {
    static_assert(sizeof(T) <= Mailbox::capacity, "the result is too large to return; use a finisher");
    *reinterpret_cast<T *>(mailbox->value) = value;
    publish();
  }

  FELA_HOST_DEVICE void publish() const
  {
#ifdef __CUDA_ARCH__
    __threadfence_system();
#endif
    *static_cast<volatile std::uint64_t *>(&mailbox->ticket) = ticket;
  }
};

/// Calls `launch` with a finisher that sends its argument to the host, and waits for it.
template <typename T, typename Launch>
T wait_for_result(const Executor &executor, const Launch &launch)
{
  T result{};
  executor.receive(&result, sizeof(T), [&](std::uint64_t ticket) {
    launch(PostToHost{executor.launch_resources().mailbox, ticket});
  });
  return result;
}
} // namespace internal

/// Combines `body(i)` for all i below n in a fixed order, then calls `finish(total)` once, on the device.
/// Queued: this is how a solver keeps its scalars on the device.
template <typename Body, typename Operator, typename Finish>
void parallel_reduce(const Executor &executor, std::size_t n, const Body &body, const Operator &op,
                     const Finish &finish)
{
  internal::require_kernel_compiler<Body>();
#ifdef __CUDACC__
  if (executor.is_cuda())
    return internal::launch_range(executor, n, body, op, finish);
#endif
  const auto run = [body, op](std::size_t first, std::size_t end) {
    const Body local = body; // a copy that no store can alias stays in registers
    return internal::run_batches(op, local, first, end, 1, internal::batch_size<Body>);
  };
  // A body that indexes for itself usually does far more for each position.
  internal::reduce_chunks(executor, n, internal::batch_size<Body> == 1 ? 2048 : 16384, run, op, finish);
}

/// Returns the total, and so waits.
template <typename Body, typename Operator>
auto parallel_reduce(const Executor &executor, std::size_t n, const Body &body, const Operator &op)
{
  return internal::wait_for_result<typename Operator::value_type>(
      executor, [&](const auto &post) { parallel_reduce(executor, n, body, op, post); });
}

/// Queues `body(i)` for all i below n, in any order and concurrently.
template <typename Body>
void parallel_for(const Executor &executor, std::size_t n, const Body &body)
{
  if (n > 0)
    parallel_reduce(executor, n, body, NoReduction{}, internal::Discard{});
}
} // namespace fela
