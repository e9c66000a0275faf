#pragma once

#include <cstdint>

namespace fela
{
/// How imported values meet the ones that are there.
struct VectorOperation
{
  enum values : std::uint8_t
  {
    unknown,
    insert,
    add,
    min,
    max
  };
};
} // namespace fela
