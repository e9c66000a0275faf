#pragma once

#include <fela/base/parallel.h>

/// @file
/// Loops that are bound by arithmetic. On x86-64 their host code is compiled twice, once with AVX2 and fused
/// multiply-adds, and the processor that runs them chooses; so a build is not tied to the machine that made
/// it.

namespace fela::internal
{
template <typename Body>
void run_range(const Body &body, std::size_t first, std::size_t end)
{
  // NOLINTNEXTLINE(performance-unnecessary-copy-*): a copy that no store can alias stays in registers.
  const Body local = body;
  for (std::size_t i = first; i < end; ++i)
    local(i);
}

/// Only if has_wide_registers().
template <typename Body>
#ifdef __x86_64__
[[gnu::target("avx2,fma")]]
#endif
#if defined(__OPTIMIZE__) && !defined(__clang__) // below -O3, g++ leaves small arrays in memory
[[gnu::optimize("O3")]]
#endif
[[gnu::flatten]] void
run_wide_range(const Body &body, std::size_t first, std::size_t end)
{
  run_range(body, first, end);
}

/// Calls `run(body, first, end)` on chunks of at least `grain`, on the host.
template <typename Body>
void run_chunks(const Executor &executor, std::size_t n, std::size_t grain, const Body &body,
                void (*run)(const Body &, std::size_t, std::size_t))
{
  const auto run_chunk = [body, run](std::size_t first, std::size_t end) {
    run(body, first, end);
    return NoReduction::identity();
  };
  reduce_chunks(executor, n, grain, run_chunk, NoReduction{}, Discard{});
}

/// As parallel_for().
template <typename Body>
void wide_parallel_for(const Executor &executor, std::size_t n, const Body &body)
{
  require_kernel_compiler<Body>();
#ifdef __CUDACC__
  if (executor.is_cuda())
    return n == 0 ? void() : launch_range(executor, n, body, NoReduction{}, Discard{});
#endif
  run_chunks(executor, n, 512, body, has_wide_registers() ? &run_wide_range<Body> : &run_range<Body>);
}
} // namespace fela::internal
