#include "io/tasks.h"

#include "base/launcher.h"

#include <fela/base/executor.h>

#include <omp.h>

namespace fela::internal
{
void run_tasks(std::size_t n, FunctionRef<void(std::size_t)> task)
{
  for_each_chunk(launcher::threads_among(omp_get_max_threads()), n, task);
}
} // namespace fela::internal
