#include "base/backend.h"
#include "base/environment.h"

#include <fela/base/cuda.h>
#include <fela/base/device_loop.h>

namespace fela
{
DeviceLoop::DeviceLoop(Executor loop_executor, const int *keep_going_flag, std::function<void()> loop_body)
    : executor(std::move(loop_executor)), keep_going(keep_going_flag), body(std::move(loop_body))
{}

void DeviceLoop::run()
{
  static const bool graphs_enabled = internal::environment("FELA_GRAPHS", "1") != "0";
  body();
  if (!replay && graphs_enabled)
  {
    const auto only_recorder = executor.lock();
    replay = executor.backend().record_loop(executor, keep_going, body);
  }
  if (replay)
    replay();
  else
    while (Utilities::CUDA::read_value(keep_going, executor) != 0)
      body();
}
} // namespace fela
