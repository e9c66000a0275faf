#pragma once

#include <fela/base/executor.h>

/// Each prints a table of Fela's times on host threads beside deal.II's.
namespace fela::benchmark
{
void compare_assembly(const Executor &executor);
void compare_matrix_free(const Executor &executor);
void compare_solves(const Executor &executor);
} // namespace fela::benchmark
