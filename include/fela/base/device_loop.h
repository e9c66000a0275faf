#pragma once

#include <fela/base/executor.h>

#include <functional>

namespace fela
{
/// The loop `do body(); while (*keep_going);` with its flag in device memory and no waiting between turns.
///
/// The first turn is launched plainly, so the body may allocate then. While it runs, a second call of the
/// body is recorded (as a CUDA graph on a GPU) and replayed for all later turns and runs. So the body must
/// queue the same work every time, and from the second call on neither wait nor allocate. FELA_GRAPHS=0 turns
/// this off.
class DeviceLoop
{
public:
  /// Runs nothing yet. The flag must outlive the loop.
  DeviceLoop(Executor executor, const int *keep_going, std::function<void()> body);

  /// Queues the whole loop.
  void run();

private:
  Executor executor;
  const int *keep_going;
  std::function<void()> body;
  std::function<void()> replay;
};
} // namespace fela
