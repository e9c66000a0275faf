#pragma once

#include <fela/base/function_ref.h>

#include <cstddef>

namespace fela::internal
{
/// Runs task(0) to task(n - 1) on the host's threads and waits for them.
/// If tasks throw, the exception of the lowest-numbered is passed on, whichever was thrown first.
void run_tasks(std::size_t n, FunctionRef<void(std::size_t)> task);
} // namespace fela::internal
