#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace fela::internal
{
/// One worker thread that runs tasks in the order in which they were pushed.
class TaskQueue
{
public:
  /// A guarded queue runs its tasks only while someone waits, and opens guarded memory only then. That is the
  /// latest a device could run them, so a missing wait shows every time.
  explicit TaskQueue(bool guarded);

  /// Runs what is left.
  ~TaskQueue();

  void push(std::function<void()> task);

  /// Waits for the tasks pushed so far.
  void drain() noexcept;

  /// Throws the first exception that a task has thrown since the last call, if any.
  void rethrow_error();

private:
  void work();
  bool on_worker() const { return std::this_thread::get_id() == worker.get_id(); }

  const bool guarded;
  std::mutex mutex;
  std::condition_variable work_released;
  std::condition_variable work_finished;
  std::deque<std::function<void()>> tasks;
  std::uint64_t n_pushed = 0;
  std::uint64_t n_released = 0;
  std::uint64_t n_finished = 0;
  bool closing = false;
  std::exception_ptr error;
  std::thread worker;
};
} // namespace fela::internal
