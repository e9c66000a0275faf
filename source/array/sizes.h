#pragma once

#include <fela/base/exceptions.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <string>

namespace fela::internal
{
/// As in "3 x 4".
inline std::string shape_text(std::span<const std::size_t> extents)
{
  std::string text;
  for (const std::size_t extent : extents)
    text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text;
}

/// The product of the extents and `unit`. Throws unless it fits a std::ptrdiff_t.
inline std::size_t checked_size(std::span<const std::size_t> extents, std::size_t unit = 1)
{
  if (std::ranges::count(extents, 0) > 0)
    return 0;
  std::size_t size = unit;
  for (const std::size_t extent : extents)
  {
    if (extent > std::numeric_limits<std::ptrdiff_t>::max() / size)
      throw InvalidInput("the size of an array of " + shape_text(extents) + " elements overflows");
    size *= extent;
  }
  return size;
}
} // namespace fela::internal
