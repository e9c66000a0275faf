#include "io/tasks.h"

#include <fela/base/executor.h>

#include <omp.h>

namespace fela::internal
{
void run_tasks(std::size_t n, FunctionRef<void(std::size_t)> task)
{
  for_each_chunk(omp_get_max_threads(), n, task);
}
} // namespace fela::internal
