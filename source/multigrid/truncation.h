#pragma once

#include "multigrid/near_null_space.h"

#include <cstdint>

namespace fela::multigrid
{
/// Drops the small blocks of a smoothed prolongation, which would dominate the cost of the Galerkin product.
/// What they gave to the modes is moved to the block of the node's own aggregate, so the modes stay exact.
class Truncation
{
public:
  /// Chooses the blocks to keep, for these and all later values.
  Truncation(const BlockCsr &P, const Tentative &tentative, const RowFacts &facts);

  BlockCsr apply(const BlockCsr &P, const Tentative &tentative) const;

  std::size_t memory_consumption() const { return keeps.bytes(); }

private:
  Buffer<std::uint8_t> keeps;
  std::shared_ptr<const CsrPattern> kept_pattern;
};
} // namespace fela::multigrid
