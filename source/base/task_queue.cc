#include "base/task_queue.h"

#include "base/host_memory.h"

#include <optional>
#include <utility>

namespace fela::internal
{
TaskQueue::TaskQueue(bool is_guarded) : guarded(is_guarded), worker([this] { work(); }) {}

TaskQueue::~TaskQueue()
{
  drain();
  {
    const std::scoped_lock lock(mutex);
    closing = true;
  }
  work_released.notify_one();
  worker.join();
}

void TaskQueue::push(std::function<void()> task)
{
  if (on_worker())
    return task();

  constexpr std::size_t most_pending = 4096;
  std::unique_lock lock(mutex);
  tasks.push_back(std::move(task));
  ++n_pushed;
  const bool is_full = tasks.size() >= most_pending;
  if (!guarded)
    n_released = n_pushed;
  lock.unlock();
  if (is_full)
    drain();
  else if (!guarded)
    work_released.notify_one();
}

void TaskQueue::drain() noexcept
{
  if (on_worker())
    return;
  std::unique_lock lock(mutex);
  const std::uint64_t awaited = n_pushed;
  if (n_finished >= awaited)
    return;
  std::optional<GuardedAccess> access;
  if (guarded)
    access.emplace();
  n_released = awaited;
  work_released.notify_one();
  work_finished.wait(lock, [&] { return n_finished >= awaited; });
}

void TaskQueue::rethrow_error()
{
  const std::scoped_lock lock(mutex);
  if (error)
    std::rethrow_exception(std::exchange(error, nullptr));
}

void TaskQueue::work()
{
  std::unique_lock lock(mutex);
  while (true)
  {
    work_released.wait(lock, [&] { return closing || n_finished < n_released; });
    if (closing)
      return;
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    lock.unlock();
    std::exception_ptr thrown;
    try
    {
      std::exchange(task, nullptr)();
    }
    catch (...)
    {
      thrown = std::current_exception();
    }
    lock.lock();
    if (!error)
      error = std::move(thrown);
    ++n_finished;
    work_finished.notify_all();
  }
}
} // namespace fela::internal
