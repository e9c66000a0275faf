

#include <fela/base/cuda/check.h>
#include <fela/base/cuda/launch.h>
#include <fela/base/parallel_teams.h>

#include <algorithm>

namespace fela::internal
{
Kernel::Kernel(const void *kernel_function, int block_size, const Executor &executor)
    : function(kernel_function)
{
  const DeviceScope scope(executor.device());
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, function), "load a kernel");
  awaits_predecessor = attributes.ptxVersion >= 90;
  check_cuda(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_multiprocessor, function, block_size, 0),
      "find a kernel's occupancy");
}

std::size_t Kernel::resident_blocks(const Executor &executor) const
{
  return std::max(1, blocks_per_multiprocessor * executor.launch_resources().multiprocessors);
}

void Kernel::launch_erased(const Executor &executor, std::size_t blocks, int threads,
                           std::size_t scratch_bytes, void **arguments) const
{
  const DeviceScope scope(executor.device());
  // A block gets 48 KiB without asking, its static memory included.
  if (scratch_bytes > 32 * std::size_t{1024})
    check_cuda(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(std::max(scratch_bytes, max_scratch_bytes))),
               "reserve shared memory");

  // Blocks that are placed early crowd onto whichever multiprocessors have room, which is slow when there are
  // only about enough to go round.
  const std::size_t multiprocessors = executor.launch_resources().multiprocessors;
  const bool needs_spreading =
      scratch_bytes > 0 && blocks > multiprocessors / 4 && blocks < 3 * multiprocessors;
  // A kernel that starts early may keep the small cache that its predecessor's shared memory left, which
  // costs a long one more than the gap does.
  const bool needs_cache = scratch_bytes == 0 && blocks > 64 * multiprocessors;
  const bool overlaps = awaits_predecessor && !needs_spreading && !needs_cache;
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{dim3(blocks),      dim3(threads), scratch_bytes,
                                         executor.stream(), &overlap,      overlaps ? 1U : 0U};
  check_cuda(cudaLaunchKernelExC(&configuration, function, arguments), "launch a kernel");
}
} // namespace fela::internal
