#pragma once

#include <fela/base/types.h>

#ifdef __CUDACC__
#include <fela/base/cuda/reduction_tree.h>
#endif

#include <cstddef>

namespace fela
{
/// Threads that work on one item together and share scratch memory: part of a warp or a whole block on a GPU,
/// and a single thread on the host. A body written with strided loops,
///
///     for (int k = team.rank; k < n; k += team.size)
///
/// is therefore the same code on both. Every member must reach each sync(), reduce() and broadcast().
struct Team
{
  int rank = 0;
  int size = 1;
  std::byte *scratch_memory = nullptr; ///< Aligned to 16 bytes, uninitialised.
  unsigned lane_mask = ~0U;

  /// The scratch memory from an offset on, as an array of T.
  template <typename T>
  FELA_HOST_DEVICE T *scratch(std::size_t byte_offset = 0) const
  {
    return reinterpret_cast<T *>(scratch_memory + byte_offset);
  }

  /// True for one member.
  FELA_HOST_DEVICE bool is_leader() const { return rank == 0; }

  /// Waits for the other members and makes their writes visible.
  FELA_HOST_DEVICE void sync() const
  {
#ifdef __CUDA_ARCH__
    if (size > internal::warp_size)
      __syncthreads();
    else
      __syncwarp(lane_mask);
#endif
  }

  /// Gives every member the total of all members' values, combined in a fixed order.
  template <typename Operator>
  FELA_HOST_DEVICE auto reduce(typename Operator::value_type value, [[maybe_unused]] const Operator &op) const
  {
#ifdef __CUDA_ARCH__
    if (size > internal::warp_size)
      return internal::reduce_block(value, op, size);
    return internal::reduce_lanes(value, op, size, lane_mask);
#else
    return value;
#endif
  }

  /// Gives every member the value of one. Only for teams within a warp.
  template <typename T>
  FELA_HOST_DEVICE T broadcast(const T &value, [[maybe_unused]] int from) const
  {
#ifdef __CUDA_ARCH__
    return internal::shuffle_words(value,
                                   [&](unsigned word) { return __shfl_sync(lane_mask, word, from, size); });
#else
    return value;
#endif
  }

  /// Calls `use(i)` on all members for each member i whose condition holds. Only for teams within a warp.
  template <typename Use>
  FELA_HOST_DEVICE void for_each_where(bool condition, const Use &use) const
  {
#ifdef __CUDA_ARCH__
    for (unsigned votes = __ballot_sync(lane_mask, condition) & lane_mask; votes != 0; votes &= votes - 1)
      use((__ffs(votes) - 1) & (size - 1));
#else
    if (condition)
      use(0);
#endif
  }

  /// Cuts the team into equal parts of `lanes` members, a power of two up to 32, or fewer if the team is
  /// smaller. Returns the caller's part; its number is `rank / part.size`, of `size / part.size`.
  FELA_HOST_DEVICE Team split([[maybe_unused]] int lanes) const
  {
#ifdef __CUDA_ARCH__
    lanes = min(lanes, size);
    __builtin_assume(lanes <= internal::warp_size);
    const int first_lane = threadIdx.x % internal::warp_size & -lanes;
    return {rank & (lanes - 1), lanes, scratch_memory, ~0U >> (internal::warp_size - lanes) << first_lane};
#else
    return *this;
#endif
  }

  /// @name Updates of memory that only this team uses; each returns the earlier value
  /// @{
  FELA_HOST_DEVICE static int add(int &target, int value)
  {
#ifdef __CUDA_ARCH__
    return atomicAdd(&target, value);
#else
    return (target += value) - value;
#endif
  }

  FELA_HOST_DEVICE static unsigned set_bits(unsigned &target, unsigned bits)
  {
#ifdef __CUDA_ARCH__
    return atomicOr(&target, bits);
#else
    const unsigned earlier = target;
    target |= bits;
    return earlier;
#endif
  }

  FELA_HOST_DEVICE static int replace_if(int &target, int expected, int value)
  {
#ifdef __CUDA_ARCH__
    return atomicCAS(&target, expected, value);
#else
    const int earlier = target;
    if (earlier == expected)
      target = value;
    return earlier;
#endif
  }
  /// @}
};
} // namespace fela
