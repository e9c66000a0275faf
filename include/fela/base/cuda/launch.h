#pragma once

#include <fela/base/executor.h>

#include <cstddef>

namespace fela::internal
{
/// A kernel with the facts about it that are worth asking CUDA only once.
class Kernel
{
public:
  Kernel(const void *function, int block_size, const Executor &executor);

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
  void launch_erased(const Executor &executor, std::size_t blocks, int threads, std::size_t scratch_bytes,
                     void **arguments) const;

  const void *function;
  int blocks_per_multiprocessor = 0;
  bool awaits_predecessor = false;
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
