#include "array/segments.h"

#include <fela/base/parallel_teams.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace fela::internal
{
namespace
{
std::size_t divide_up(std::size_t a, std::size_t b)
{
  return (a + b - 1) / b;
}

std::size_t round_up(std::size_t a, std::size_t unit)
{
  return divide_up(a, unit) * unit;
}

/// Lanes cost shuffles, so a team grows past one memory sector only for long lines.
int lanes_for(std::size_t length)
{
  const auto items = static_cast<double>(length);
  return std::max(std::min(8, Lanes::for_items(items, 6).size), Lanes::for_items(items, 32).size);
}
} // namespace

Segments::Segments(const Lines &lines, bool may_bundle) : line(lines.line)
{
  auto others = lines.others;
  const auto first_inner = std::ranges::find_if(
      others, [&](const Dimension &other) { return std::abs(other.step.input) < std::abs(line.step.input); });
  const auto add_lines = [](std::size_t n, const Dimension &other) { return n * other.extent; };
  const std::size_t interleaved_lines = std::accumulate(first_inner, others.end(), std::size_t{1}, add_lines);
  const std::size_t elements = std::accumulate(others.begin(), others.end(), line.extent, add_lines);

  // While everything fits the cache, saving a launch matters more than the order of the loads.
  constexpr std::size_t least_share = loads_per_thread;
  if (interleaved_lines == 1 || (elements <= 1 << 20 && line.extent >= 2 * least_share))
    lanes = lanes_for(line.extent);

  // A thread's share of elements: small enough to fill a GPU several times over, so that it ends evenly, and
  // large enough to leave few partial results. Lanes combine theirs first.
  const std::size_t share = std::clamp<std::size_t>(elements >> (lanes > 1 ? 21 : 19), least_share, 256);
  // Folding makes a tile wide enough, and whole warps wide where a few folds do that.
  const auto is_awkward = [&](std::size_t threads) {
    return threads < 64 || (threads % 32 != 0 && interleaved_lines % 4 == 0);
  };
  while (lanes == 1 && is_awkward(fold * interleaved_lines) && 2 * share * fold <= line.extent)
    fold *= 2;

  const std::size_t width = lanes * fold;
  const std::size_t even_length =
      divide_up(line.extent, std::max<std::size_t>(1, line.extent / (width * share)));
  tile_length = static_cast<int>(round_up(std::max<std::size_t>(1, even_length), loads_per_thread * width));
  const std::size_t tiles = std::max<std::size_t>(1, divide_up(line.extent, tile_length));
  per_line = tiles * fold;

  if (may_bundle && per_line == 1 && line.extent < 2 * least_share * lanes && !others.empty())
    bundle_across(*std::ranges::max_element(others, {}, &Dimension::extent));

  const auto append = [&](const Dimension &dimension) {
    count *= dimension.extent;
    if (dimension.extent != 1)
      dimensions[rank++] = dimension;
  };
  std::for_each(others.begin(), first_inner, append);
  append({tiles, Offsets{}.plus(tile_length, line.step)});
  append({static_cast<std::size_t>(fold), line.step});
  std::for_each(first_inner, others.end(), append);
}

void Segments::bundle_across(Dimension &dimension)
{
  // Parts of whole warps keep the accesses aligned, where that wastes little.
  const std::size_t part =
      round_up(divide_up(dimension.extent, bundle_size), dimension.extent > 4096 ? 32 : 1);
  is_bundled = true;
  extent_across = static_cast<std::ptrdiff_t>(dimension.extent);
  dimension.extent = part;
  dimension.step.across = 1;
  bundle_step = Offsets{}.plus(part, dimension.step);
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
