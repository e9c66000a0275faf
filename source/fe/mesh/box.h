#pragma once

#include <fela/fe/reference_cell.h>

#include <algorithm>
#include <limits>

namespace fela::internal
{
struct Box
{
  Coordinates lower;
  Coordinates upper;

  /// Of its longest side.
  double width() const { return std::max({upper[0] - lower[0], upper[1] - lower[1], upper[2] - lower[2]}); }
};

/// The reduction that finds the box around boxes.
struct Enclose
{
  using value_type = Box;

  FELA_HOST_DEVICE static Box identity()
  {
    constexpr double far = std::numeric_limits<double>::max();
    return {{far, far, far}, {-far, -far, -far}};
  }

  FELA_HOST_DEVICE Box operator()(Box a, const Box &b) const
  {
    for (int d = 0; d < 3; ++d)
    {
      a.lower[d] = std::min(a.lower[d], b.lower[d]);
      a.upper[d] = std::max(a.upper[d], b.upper[d]);
    }
    return a;
  }
};
} // namespace fela::internal
