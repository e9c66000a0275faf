#pragma once

#include <fela/base/types.h>

#include <cstdint>

/// @file
/// Random-looking numbers that depend only on a counter, so that parallel algorithms repeat bit for bit.

namespace fela
{
/// The SplitMix64 mixing function of Steele, Lea and Flood (2014).
FELA_HOST_DEVICE inline std::uint64_t hash(std::uint64_t counter)
{
  std::uint64_t z = counter + 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

/// Uniform in [-1, 1).
FELA_HOST_DEVICE inline double hash_to_unit_interval(std::uint64_t counter)
{
  return static_cast<double>(hash(counter) >> 11) * 0x1p-52 - 1;
}
} // namespace fela
