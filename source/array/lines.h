#pragma once

#include <fela/array/reduce.h>

#include <boost/container/static_vector.hpp>

/// Any reduction, whatever its rank and strides, is a set of lines with one result each.
namespace fela::internal
{
/// Where an element is, in each of the ways that a reduction needs to know.
struct Offsets
{
  std::ptrdiff_t input = 0;
  std::ptrdiff_t value = 0;    ///< Among the results.
  std::ptrdiff_t index = 0;    ///< Among the results' indices.
  std::ptrdiff_t along = 0;    ///< From the start of its line.
  std::ptrdiff_t position = 0; ///< The index to report if it is the extreme.
  std::ptrdiff_t across = 0;   ///< In the dimension across which lines are bundled.

  FELA_HOST_DEVICE Offsets plus(std::size_t steps, const Offsets &step) const
  {
    const auto n = static_cast<std::ptrdiff_t>(steps);
    return {input + n * step.input, value + n * step.value,       index + n * step.index,
            along + n * step.along, position + n * step.position, across + n * step.across};
  }

  bool operator==(const Offsets &) const = default;
};

struct Dimension
{
  std::size_t extent = 1;
  Offsets step;
};

struct Lines
{
  Dimension line;
  boost::container::static_vector<Dimension, 4> others; ///< Longest stride first; none has an extent of 1.
};

/// These check the shapes. `indices` may be no view.
Lines lines_along(const AnyView &input, int dimension, const AnyView &values, const AnyView &indices);
Lines lines_of_whole(const AnyView &input, bool with_positions);
} // namespace fela::internal
