#pragma once

#include <fela/base/communicator.h>

namespace fela::internal
{
/// What Communicator::fail_together() makes of an OutOfMemory.
class OutOfMemoryOnAllRanks : public OutOfMemory
{
public:
  using OutOfMemory::OutOfMemory;
};

/// For a handler of OutOfMemory. A rank that went on after a shortage which the others know nothing of would
/// fall out of step with them, so such an error is passed on.
inline void rethrow_unless_shared(const OutOfMemory &shortage, const Communicator &ranks)
{
  if (ranks.size() > 1 && dynamic_cast<const OutOfMemoryOnAllRanks *>(&shortage) == nullptr)
    throw;
}
} // namespace fela::internal
