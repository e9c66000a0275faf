#include <fela/base/half.h>
#include <fela/lac/tile_product.h>

#include <algorithm>
#include <numeric>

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
      std::copy_n(x + first, segment, target);
    else
      for (int i = 0; i < segment; ++i)
        target[i] = first + i < n_columns ? x[first + i] : 0;
  }
}

/// Gathering the factors first leaves a loop that the compiler turns into vector instructions.
template <typename Stored, typename Number>
void sum_slice(const Stored *values, const TileLayout::Place *places, int width, const Number *staged,
               Number (&sums)[lanes])
{
  constexpr int pack = SlicedRow::per_pack<Stored>, part = lanes * pack;
  Number partial[part]{}, factors[part];
  for (int g = 0; g < width / group; ++g, places += lanes * group)
    for (int first = 0; first < group; first += pack, values += part)
    {
      for (int lane = 0; lane < lanes; ++lane)
        for (int e = 0; e < pack; ++e)
          factors[lane * pack + e] = staged[places[lane * group + first + e]];
      for (int i = 0; i < part; ++i)
        partial[i] += values[i] * factors[i];
    }

  for (int lane = 0; lane < lanes; ++lane)
    sums[lane] = std::accumulate(partial + lane * pack, partial + (lane + 1) * pack, Number{0});
  for (int single = 0; single < width % group; ++single, places += lanes, values += lanes)
  {
    for (int lane = 0; lane < lanes; ++lane)
      factors[lane] = staged[places[lane]];
    for (int lane = 0; lane < lanes; ++lane)
      sums[lane] += values[lane] * factors[lane];
  }
}
} // namespace

template <typename Stored, typename Number>
void sum_tile_on_host(const TileLayout::View &layout, std::size_t tile, const Stored *values, const Number *x,
                      Index n_columns, Number *staged, Number *sums)
{
  stage(layout.segments + layout.lists[tile].first, layout.lists[tile].count, x, n_columns, staged);
  for (std::size_t slice = tile * TileLayout::slices_per_tile;
       slice < (tile + 1) * TileLayout::slices_per_tile; ++slice)
  {
    const Offset first = layout.slice_starts[slice];
    Number of_slice[lanes];
    sum_slice(values + first, layout.places + first,
              static_cast<int>(layout.slice_starts[slice + 1] - first) / lanes, staged, of_slice);
    for (int lane = 0; lane < lanes; ++lane)
      sums[layout.row_of_slot[slice * lanes + lane]] = of_slice[lane];
  }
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
