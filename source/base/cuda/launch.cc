#include <fela/base/cuda/check.h>
#include <fela/base/cuda/launch.h>
#include <fela/base/parallel_teams.h>

#include <algorithm>
#include <limits>

namespace fela::internal
{
Kernel::Facts Kernel::facts_on(int device) const
{
  const bool is_kept = device < std::ssize(by_device);
  if (const Facts kept = is_kept ? by_device[device].load() : Facts{}; kept.are_known)
    return kept;

  const DeviceScope scope(device);
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, function), "load a kernel");
  int blocks = 0, shared_bytes = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, block_size, 0),
             "find a kernel's occupancy");
  check_cuda(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
             "query the GPU");
  const Facts facts{.most_scratch_bytes = shared_bytes - static_cast<int>(attributes.sharedSizeBytes),
                    .blocks_per_multiprocessor = static_cast<std::int16_t>(blocks),
                    .awaits_predecessor = attributes.ptxVersion >= 90,
                    .are_known = true};
  if (is_kept)
    by_device[device] = facts;
  return facts;
}

std::size_t Kernel::resident_blocks(const Executor &executor) const
{
  return std::max(1, facts_on(executor.device()).blocks_per_multiprocessor *
                         executor.launch_resources().multiprocessors);
}

void Kernel::launch_erased(const Executor &executor, std::size_t blocks, int threads,
                           std::size_t scratch_bytes, void **arguments) const
{
  const DeviceScope scope(executor.device());
  const Facts facts = facts_on(executor.device());
  const std::size_t most_scratch_bytes = facts.most_scratch_bytes;
  if (scratch_bytes > most_scratch_bytes)
    throw DeviceError(concatenate("cannot launch a kernel that needs ", scratch_bytes,
                                  " bytes of shared memory: the ", executor.name(), " has ",
                                  most_scratch_bytes));
  if (blocks > std::numeric_limits<int>::max()) // dim3 would drop the upper bits
    throw DeviceError(concatenate("cannot launch a kernel of ", blocks, " blocks"));

  // A block gets 48 KiB without asking, its static memory included.
  if (scratch_bytes > 32 * std::size_t{1024})
    check_cuda(cudaFuncSetAttribute(
                   function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                   static_cast<int>(std::clamp(max_scratch_bytes, scratch_bytes, most_scratch_bytes))),
               "reserve shared memory");

  // Blocks that are placed early crowd onto whichever multiprocessors have room, which is slow when there are
  // only about enough to go round.
  const std::size_t multiprocessors = executor.launch_resources().multiprocessors;
  const bool needs_spreading =
      scratch_bytes > 0 && blocks > multiprocessors / 4 && blocks < 3 * multiprocessors;
  // A kernel that starts early may keep the small cache that its predecessor's shared memory left, which
  // costs a long one more than the gap does.
  const bool needs_cache = scratch_bytes <= 1024 && blocks > 64 * multiprocessors;
  const bool overlaps = facts.awaits_predecessor && !needs_spreading && !needs_cache;
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{dim3(blocks),      dim3(threads), scratch_bytes,
                                         executor.stream(), &overlap,      overlaps ? 1U : 0U};
  check_cuda(cudaLaunchKernelExC(&configuration, function, arguments), "launch a kernel");
}
} // namespace fela::internal
