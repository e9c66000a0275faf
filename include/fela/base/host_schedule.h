#pragma once

#include <fela/base/executor.h>

#include <algorithm>
#include <cstddef>

namespace fela::internal
{
template <typename Body>
constexpr void require_kernel_compiler()
{
#if defined(FELA_WITH_CUDA) && !defined(__CUDACC__)
  static_assert(sizeof(Body) == 0, "Fela was built with CUDA, so nvcc must compile a file that launches a "
                                   "kernel: add it with fela_add_kernels() in CMake");
#endif
}

/// Whether loops that were compiled a second time, for AVX2 with FMA and F16C, may run on this processor.
bool has_wide_registers();

/// The calling thread's scratch memory, valid until it asks again.
std::byte *thread_scratch(std::size_t bytes);

/// Cuts [0, n) into chunks of at least `grain`, calls `run(first, end)` on each, and finishes with their
/// total. The chunks do not depend on the number of threads, so neither does the result.
template <typename Run, typename Operator, typename Finish>
void reduce_chunks(const Executor &executor, std::size_t n, std::size_t grain, const Run &run,
                   const Operator &op, const Finish &finish)
{
  using Value = typename Operator::value_type;
  constexpr std::size_t most_chunks = std::clamp<std::size_t>((1 << 16) / sizeof(Value), 64, 1024);
  const std::size_t chunk = std::max(grain, (n + most_chunks - 1) / most_chunks);
  const std::size_t n_chunks = (n + chunk - 1) / chunk;
  run_on_host(executor, [=, threads = executor.n_threads()] {
    Value partials[most_chunks];
    for_each_chunk(threads, n_chunks,
                   [&](std::size_t c) { partials[c] = run(c * chunk, std::min(n, (c + 1) * chunk)); });
    Value total = op.identity();
    for (std::size_t c = 0; c < n_chunks; ++c)
      total = op(total, partials[c]);
    finish(total);
  });
}
} // namespace fela::internal
