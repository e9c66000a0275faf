#pragma once

#include "support/throws.h"

#include <fela/base/executor.h>
#include <fela/solvers/solver_control.h>

#include <gmock/gmock.h>

#include <functional>
#include <limits>

/// Expects InvalidInput with a message that contains the text.
#define FELA_EXPECT_REFUSAL(statement, text)                                                                 \
  EXPECT_THAT(std::function<void()>([&] { statement; }), ::fela::test::throws(text))

namespace fela::test
{
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <typename Number>
inline constexpr double epsilon = std::numeric_limits<Number>::epsilon();

using Precisions = testing::Types<float, double>;

/// Why a solve threw NoConvergence, or `converged` if it did not.
inline Verdict verdict_of(const std::function<void()> &solve)
{
  try
  {
    solve();
  }
  catch (const NoConvergence &failure)
  {
    return failure.verdict;
  }
  return Verdict::converged;
}

inline MemoryPool::Statistics pool_statistics()
{
  default_executor().synchronize();
  return default_executor().memory_pool().statistics();
}
} // namespace fela::test
