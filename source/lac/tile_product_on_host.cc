#include "base/wide_vectors.h"

#include <fela/lac/tile_product.h>

#include <algorithm>
#include <bit>

namespace fela::internal
{
namespace
{
constexpr int lanes = TileLayout::slice_rows, group = TileLayout::group,
              segment = TileLayout::segment_columns;

template <typename Number>
void stage(const Index *segments, int n_segments, const Number *x, Index n_columns, Number *staged)
{
  std::fill_n(staged, segment, 0);
  for (int s = 0; s < n_segments; ++s)
  {
    Number *target = staged + (s + 1) * segment;
    if (const Index first = segments[s] * segment; first + segment <= n_columns)
      std::memcpy(target, x + first, segment * sizeof(Number));
    else
      for (int i = 0; i < segment; ++i)
        target[i] = first + i < n_columns ? x[first + i] : 0;
  }
}

/// The sums of as many rows of a slice as a vector has lanes, from `lane` on.
template <typename Processor, typename Stored, typename Number>
void sum_lanes_of_slice(Processor processor, const Stored *values, const TileLayout::Place *places, int width,
                        int lane, const Number *staged, Wide<Number> &sums)
{
  constexpr int pack = SlicedRow::per_pack<Stored>, n = wide_lanes<Number>;
  // These rows lie scattered in the slice, so the next slice is asked for, in order and at the same pace.
  auto read_on = [=, ahead = Offset{lanes + lane} * width](int entries) mutable {
    for (int k = 0; k < entries; k += 64 / sizeof(Stored))
      read_ahead(values, ahead + k);
    read_ahead(places, ahead);
    ahead += entries;
  };
  const auto add_terms = [&](Wide<Number> &sum, const Stored *from, const auto &pair_of) {
    Wide<Number> entries{}, factors{};
    load(processor, entries, from);
    // Loads limit this loop, so places are read in pairs.
    gather(factors, [&](int i) {
      std::uint32_t pair = 0;
      std::memcpy(&pair, pair_of(i & ~1), sizeof pair);
      return staged[i % 2 == (std::endian::native == std::endian::big) ? pair & 0xffff : pair >> 16];
    });
    sum += entries * factors;
  };

  // Each value of a pack has a partial sum of its own, so a vector of values can lie as it was loaded.
  Wide<Number> partial[pack]{};
  for (int g = 0; g < width / group; ++g, places += lanes * group)
  {
    read_on(n * group);
    for (int first = 0; first < group; first += pack, values += lanes * pack)
      for (int v = 0; v < pack; ++v)
      {
        const Stored *from = values + lane * pack + v * n;
        const TileLayout::Place *own = places + (lane + v * n / pack) * group + first;
        add_terms(partial[v], from, [&](int i) { return own + (i / pack * group + i % pack); });
      }
  }
  for (int count = pack; count > 1; count /= 2)
    for (int v = 0; v < count / 2; ++v)
      add_neighbours(partial[v], partial[2 * v], partial[2 * v + 1]);

  sums = partial[0];
  for (int single = 0; single < width % group; ++single, places += lanes, values += lanes)
  {
    read_on(n);
    add_terms(sums, values + lane, [&](int i) { return places + lane + i; });
  }
}
} // namespace

template <typename Stored, typename Number>
void sum_tile_on_host(const TileLayout::View &layout, std::size_t tile, const Stored *values, const Number *x,
                      Index n_columns, Number *staged, Number *sums)
{
  call_widest([=](auto processor) {
    stage(layout.segments + layout.lists[tile].first, layout.lists[tile].count, x, n_columns, staged);
    for (std::size_t slice = tile * TileLayout::slices_per_tile;
         slice < (tile + 1) * TileLayout::slices_per_tile; ++slice)
    {
      const Offset first = layout.slice_starts[slice];
      const int width = static_cast<int>(layout.slice_starts[slice + 1] - first) / lanes;
      for (int lane = 0; lane < lanes; lane += wide_lanes<Number>)
      {
        Wide<Number> of_lanes;
        sum_lanes_of_slice(processor, values + first, layout.places + first, width, lane, staged, of_lanes);
        const std::uint8_t *rows = layout.row_of_slot + slice * lanes + lane;
        for (int i = 0; i < wide_lanes<Number>; ++i)
          sums[rows[i]] = of_lanes[i];
      }
    }
  });
}

#define FELA_INSTANTIATE(Stored, Number)                                                                     \
  template void sum_tile_on_host(const TileLayout::View &, std::size_t, const Stored *, const Number *,      \
                                 Index, std::add_pointer_t<Number>, std::add_pointer_t<Number>);
FELA_INSTANTIATE(Half, float)
FELA_INSTANTIATE(Half, double)
FELA_INSTANTIATE(float, float)
FELA_INSTANTIATE(float, double)
FELA_INSTANTIATE(double, float)
FELA_INSTANTIATE(double, double)
} // namespace fela::internal
