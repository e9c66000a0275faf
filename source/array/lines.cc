#include "array/lines.h"

#include "array/sizes.h"

#include <algorithm>
#include <cstdlib>

namespace fela::internal
{
namespace
{
using Dimensions = decltype(Lines::others);

std::span<const std::size_t> shape_of(const AnyView &view)
{
  return std::span(view.extents).first(view.rank);
}

void require_elements(const AnyView &view)
{
  require(checked_size(shape_of(view)) == 0 || view.data != nullptr,
          "a view of a null pointer has no elements");
}

/// A result's strides, numbered as the input's dimensions.
std::array<std::ptrdiff_t, 4> result_strides(AnyView result, const AnyView &input, int dimension)
{
  if (result.rank == 0)
    return {};
  const AnyView given = result;
  if (result.rank == input.rank - 1)
  {
    std::shift_right(result.extents.begin() + dimension, result.extents.end(), 1);
    std::shift_right(result.strides.begin() + dimension, result.strides.end(), 1);
    result.extents[dimension] = 1;
    ++result.rank;
  }
  AnyView expected = input;
  expected.extents[dimension] = 1;
  if (!std::ranges::equal(shape_of(result), shape_of(expected)))
    throw InvalidInput(concatenate("reducing ", shape_text(shape_of(input)), " elements along dimension ",
                                   dimension, " gives ", shape_text(shape_of(expected)), " results, not ",
                                   shape_text(shape_of(given))));
  require_elements(result);
  for (int d = 0; d < result.rank && checked_size(shape_of(result)) > 0; ++d)
    require(result.extents[d] == 1 || result.strides[d] != 0, "a view of results cannot have a stride of 0");
  return result.strides;
}

/// Orders dimensions as they lie in memory, and joins those that continue each other.
Dimensions simplified(Dimensions dimensions)
{
  Dimensions joined;
  while (!dimensions.empty())
  {
    const auto next =
        std::ranges::max_element(dimensions, {}, [](const Dimension &d) { return std::abs(d.step.input); });
    if (!joined.empty() && joined.back().step == Offsets{}.plus(next->extent, next->step))
      joined.back() = {joined.back().extent * next->extent, next->step};
    else if (next->extent != 1)
      joined.push_back(*next);
    dimensions.erase(next);
  }
  return joined;
}
} // namespace

std::size_t count_lines(const AnyView &input, int dimension)
{
  require(dimension >= 0 && dimension < input.rank, "cannot reduce along dimension ", dimension,
          ": the view has dimensions 0 to ", input.rank - 1);
  require_elements(input);
  AnyView results = input;
  results.extents[dimension] = 1;
  return checked_size(shape_of(results));
}

Lines lines_along(const AnyView &input, int dimension, const AnyView &values, const AnyView &indices)
{
  count_lines(input, dimension);
  const auto value_strides = result_strides(values, input, dimension);
  const auto index_strides = result_strides(indices, input, dimension);
  Dimensions others;
  for (int d = 0; d < input.rank; ++d)
    if (d != dimension)
      others.push_back({input.extents[d], {input.strides[d], value_strides[d], index_strides[d]}});
  return {{input.extents[dimension], {.input = input.strides[dimension], .along = 1, .position = 1}},
          simplified(others)};
}

Lines lines_of_whole(const AnyView &input, bool with_positions)
{
  require_elements(input);
  if (checked_size(shape_of(input)) == 0)
    return {{0, {}}, {}};

  Dimensions all;
  std::ptrdiff_t position_step = with_positions ? 1 : 0;
  for (int d = input.rank - 1; d >= 0; --d)
  {
    all.push_back({input.extents[d], {.input = input.strides[d], .position = position_step}});
    position_step *= static_cast<std::ptrdiff_t>(input.extents[d]);
  }
  Lines lines{{}, simplified(all)};
  if (!lines.others.empty())
  {
    // Each line leaves a partial result, so lines must not be short.
    const auto chosen = lines.others.back().extent >= 256
                            ? lines.others.end() - 1
                            : std::ranges::max_element(lines.others, {}, &Dimension::extent);
    lines.line = *chosen;
    lines.line.step.along = 1;
    lines.others.erase(chosen);
  }
  return lines;
}
} // namespace fela::internal
