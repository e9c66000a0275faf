#pragma once

#include <fela/base/parallel.h>

/// Loops that are bound by arithmetic. On x86-64 their host code is compiled twice, once with AVX2 and fused
/// multiply-adds, and the processor that runs them chooses; so a build is not tied to the machine that made
/// it.
namespace fela::internal
{
template <typename Body>
[[gnu::flatten]] void run_range(const Body &body, std::size_t first, std::size_t end)
{
  const Body local = body; // a copy that no store can alias stays in registers
  for (std::size_t i = first; i < end; ++i)
    local(i);
}

#ifdef __x86_64__
template <typename Body>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_range_with_avx2(const Body &body, std::size_t first,
                                                                   std::size_t end)
{
  run_range(body, first, end);
}
#endif

/// As parallel_for().
template <typename Body>
void wide_parallel_for(const Executor &executor, std::size_t n, const Body &body)
{
  require_kernel_compiler<Body>();
#ifdef __CUDACC__
  if (executor.is_cuda())
    return n == 0 ? void() : launch_range(executor, n, body, NoReduction{}, Discard{});
#endif
  const auto run = [body](std::size_t first, std::size_t end) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
      run_range_with_avx2(body, first, end);
    else
#endif
      run_range(body, first, end);
    return NoReduction::identity();
  };
  reduce_chunks(executor, n, 512, run, NoReduction{}, Discard{});
}
} // namespace fela::internal
