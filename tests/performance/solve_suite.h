#pragma once

#include "performance/benchmark.h"

namespace fela::benchmark
{
/// LinearSolver with default settings on a problem: one warm-up and then the best of three, starting from
/// plain CSR arrays on the device. The row has no baseline yet.
Row time_solve(const Run &run, const std::string &name);
} // namespace fela::benchmark
