#pragma once

#include <fela/base/executor.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fela::internal
{
/// A kernel with the facts about it that are worth asking CUDA only once for each GPU.
class Kernel
{
public:
  Kernel(const void *kernel_function, int threads) : function(kernel_function), block_size(threads) {}

  /// The blocks that fit on the GPU at once when they use no scratch memory.
  std::size_t resident_blocks(const Executor &executor) const;

  template <typename... Arguments>
  void launch(const Executor &executor, std::size_t blocks, int threads, std::size_t scratch_bytes,
              const Arguments &...arguments) const
  {
    const void *pointers[] = {&arguments...};
    launch_erased(executor, blocks, threads, scratch_bytes, const_cast<void **>(pointers));
  }

private:
  struct Facts
  {
    std::int32_t most_scratch_bytes;
    std::int16_t blocks_per_multiprocessor;
    bool awaits_predecessor;
    bool are_known;
  };

  /// The GPUs of one machine may differ, and then run different code.
  Facts facts_on(int device) const;

  void launch_erased(const Executor &executor, std::size_t blocks, int threads, std::size_t scratch_bytes,
                     void **arguments) const;

  const void *function;
  int block_size;
  mutable std::array<std::atomic<Facts>, 16> by_device{}; // any further GPU is asked at each launch
};

#ifdef __CUDACC__
/// Every kernel launched through Kernel starts with this. From compute capability 9.0 on, it lets the next
/// kernel be set up while this one runs, which hides much of the gap between short kernels.
__device__ inline void await_predecessor()
{
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}
#endif
} // namespace fela::internal
