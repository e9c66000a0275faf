#include "io/tasks.h"

#include <exception>
#include <vector>

namespace fela::internal
{
void run_tasks(std::size_t n, const std::function<void(std::size_t)> &task)
{
  std::vector<std::exception_ptr> errors(n);
#pragma omp parallel for schedule(dynamic) if (n > 1)
  for (std::size_t i = 0; i < n; ++i) {
    try {
      task(i);
    } catch (...) {
      errors[i] = std::current_exception();
    }
  }
  for (const std::exception_ptr &error : errors)
    if (error)
      std::rethrow_exception(error);
}
} // namespace fela::internal
