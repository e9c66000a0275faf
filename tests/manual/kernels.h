#pragma once

// The context of the blocks that define or launch kernels.

#include "manual/plain.h"

namespace manual
{
namespace executors_md::your_own_kernels
{
struct Context : InScratchFolder
{
  void check() const { EXPECT_EQ(v.to_host(), (std::vector<double>{2, 0, 3})); }

  Vector v{std::vector<double>{2, -1, 3}};
};
} // namespace executors_md::your_own_kernels

namespace arrays_md::mirrored_arrays
{
struct Advance
{
  fela::View<float, 2> next;
  fela::View<const float, 2> last;

  FELA_HOST_DEVICE void operator()(std::size_t i) const { next(i / 20, i % 20) = last(i / 20, i % 20) / 2; }
};

struct Context : InScratchFolder
{
  fela::MirroredArray<float, 2> last{2000, 20}, next{2000, 20};
};
} // namespace arrays_md::mirrored_arrays
} // namespace manual
