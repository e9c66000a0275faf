#include "array/segments.h"

#include <fela/base/parallel_teams.h>

#include <algorithm>
#include <cstdlib>

namespace fela::internal
{
namespace
{
std::size_t divide_up(std::size_t a, std::size_t b)
{
  return (a + b - 1) / b;
}

/// Lanes cost shuffles, so a team grows past one memory sector only for long lines.
int lanes_for(std::size_t length)
{
  const auto items = static_cast<double>(length);
  return std::max(std::min(8, Lanes::for_items(items, 4).size), Lanes::for_items(items, 16).size);
}
} // namespace

Segments::Segments(const Lines &lines) : line(lines.line)
{
  const auto first_inner = std::ranges::find_if(lines.others, [&](const Dimension &other) {
    return std::abs(other.step.input) < std::abs(line.step.input);
  });
  std::size_t interleaved_lines = 1;
  for (auto other = lines.others.begin(); other != lines.others.end(); ++other)
  {
    count *= other->extent;
    interleaved_lines *= other < first_inner ? 1 : other->extent;
  }

  // About a million lanes' shares keep a GPU busy, and leave few enough partial results to stay in its cache.
  const std::size_t elements = count * line.extent;
  const std::size_t share = std::clamp<std::size_t>(elements >> 20, 16, 128);

  // While everything fits the cache, saving a launch matters more than the order of the loads.
  if (interleaved_lines == 1 || (elements <= 1 << 21 && line.extent >= 2 * share))
    lanes = lanes_for(line.extent);
  else
    while (fold * interleaved_lines < 64 && 2 * share * fold <= line.extent)
      fold *= 2;

  const std::size_t width = lanes * fold;
  const std::size_t even_length =
      divide_up(line.extent, std::max<std::size_t>(1, line.extent / (width * share)));
  tile_length = static_cast<int>(4 * width * std::max<std::size_t>(1, divide_up(even_length, 4 * width)));
  const std::size_t tiles = std::max<std::size_t>(1, divide_up(line.extent, tile_length));
  per_line = tiles * fold;
  count *= per_line;

  const auto append = [&](const Dimension &dimension) {
    if (dimension.extent != 1)
      dimensions[rank++] = dimension;
  };
  std::for_each(lines.others.begin(), first_inner, append);
  append({tiles, Offsets{}.plus(tile_length, line.step)});
  append({static_cast<std::size_t>(fold), line.step});
  std::for_each(first_inner, lines.others.end(), append);
}

Lines Segments::lines_of_partials() const
{
  Lines partials{{per_line, {.along = 1}}, {}};
  std::size_t stride = count;
  for (Dimension dimension : std::span(dimensions, rank))
  {
    stride /= dimension.extent;
    dimension.step.input = static_cast<std::ptrdiff_t>(stride);
    if (dimension.step.along == 0)
      partials.others.push_back(dimension);
    else
      partials.line.step.input = dimension.step.input;
  }
  return partials;
}
} // namespace fela::internal
