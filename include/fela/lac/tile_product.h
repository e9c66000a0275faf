#pragma once

#include <fela/base/parallel_teams.h>
#include <fela/lac/tile_layout.h>

#include <algorithm>

namespace fela::internal
{
/// A tile's row sums by one host thread, which reads each slice from end to end, not row by row.
template <typename Stored, typename Number>
void sum_tile_on_host(const TileLayout::View &layout, std::size_t tile, const Stored *values, const Number *x,
                      Index n_columns, Number *staged, Number *sums);

/// The product of one tile.
template <typename Stored, typename Number, typename Epilogue, typename Operator>
struct TileProduct
{
  static constexpr int tile_rows = TileLayout::tile_rows;
  static constexpr int segment = TileLayout::segment_columns;
  static constexpr int group = TileLayout::group;
  static constexpr int resident_threads = sizeof(Number) == 8 ? 1280 : 1536;

  TileLayout::View layout;
  const Stored *values;
  const Number *x;
  Index n_rows;
  Index n_columns; ///< Those that x has.
  Epilogue epilogue;
  Operator op;
  bool is_on_plain_host; ///< The asynchronous host runs the GPU's schedule.

  static std::size_t scratch_bytes(const TileLayout &tiles)
  {
    return (tile_rows + (tiles.most_segments + 1) * segment) * sizeof(Number);
  }

  FELA_HOST_DEVICE auto operator()(const Team &team, std::size_t tile) const
  {
    Number *sums = team.scratch<Number>();
    Number *staged = sums + tile_rows;
    const auto first_row = static_cast<Index>(tile * tile_rows);

    sum_rows(team, tile, staged, sums);

    auto total = op.identity();
    for (int i = team.rank; i < tile_rows; i += team.size)
      if (first_row + i < n_rows)
        accumulate(op, total, epilogue, first_row + i, sums[i]);
    return total;
  }

  FELA_HOST_DEVICE void sum_rows(const Team &team, std::size_t tile, Number *staged, Number *sums) const
  {
#ifndef __CUDA_ARCH__
    if (is_on_plain_host)
      return sum_tile_on_host(layout, tile, values, x, n_columns, staged, sums);
#endif
    const auto first_row = static_cast<Index>(tile * tile_rows);
    // Doubles take so many registers that few tiles are resident, so memory must not idle while one stages.
    if constexpr (sizeof(Stored) == 8)
      for (int slice = team.rank; slice < TileLayout::slices_per_tile; slice += team.size)
      {
        const Offset *starts = layout.slice_starts + tile * TileLayout::slices_per_tile + slice;
        const auto n = static_cast<int>(std::min<Offset>(starts[1] - starts[0], 12 * TileLayout::slice_rows));
        prefetch(values + starts[0], n);
        prefetch(layout.places + starts[0], n);
      }
    stage(team, layout.lists[tile], staged);
    team.sync();
    for (int slot = team.rank; slot < tile_rows; slot += team.size)
      sums[layout.row_of_slot[first_row + slot]] =
          sum_row(SlicedRow(layout.slice_starts, tile, slot), staged);
    team.sync();
  }

  // Both loops below issue a batch of loads before they use any, so that the latencies overlap.

  FELA_HOST_DEVICE void stage(const Team &team, TileLayout::SegmentList list, Number *staged) const
  {
    constexpr int batch = 4;
    for (int i = team.rank; i < segment; i += team.size)
      staged[i] = 0;
    const int n = list.count * segment;
    for (int first = team.rank; first < n; first += batch * team.size)
    {
      Index column[batch];
      for (int b = 0; b < batch; ++b)
      {
        const unsigned i = first + b * team.size;
        column[b] = static_cast<int>(i) < n
                        ? layout.segments[list.first + i / segment] * segment + i % segment
                        : n_columns;
      }
      Number loaded[batch];
      for (int b = 0; b < batch; ++b)
        loaded[b] = column[b] < n_columns ? x[column[b]] : 0;
      for (int b = 0; b < batch; ++b)
        if (first + b * team.size < n)
          staged[segment + first + b * team.size] = loaded[b];
    }
  }

  FELA_HOST_DEVICE Number sum_row(const SlicedRow &row, const Number *staged) const
  {
    constexpr int batch = sizeof(Stored) == 8 ? 2 : 3;
    const auto sum_group = [&](const Stored(&value)[group], const TileLayout::Place(&place)[group]) {
      return (value[0] * staged[place[0]] + value[1] * staged[place[1]]) +
             (value[2] * staged[place[2]] + value[3] * staged[place[3]]);
    };

    Number sum = 0;
    int first = 0;
    for (; first + batch <= row.n_groups(); first += batch)
    {
      Stored value[batch][group];
      TileLayout::Place place[batch][group];
      for (int b = 0; b < batch; ++b)
      {
        row.load_group(values, first + b, value[b]);
        row.load_group(layout.places, first + b, place[b]);
      }
      for (int b = 0; b < batch; ++b)
        sum += sum_group(value[b], place[b]);
    }

    // The last batch holds the groups that remain, and the single entries as one more.
    Stored value[batch][group]{};
    TileLayout::Place place[batch][group]{};
    for (int b = 0; b < batch - 1; ++b)
      if (first + b < row.n_groups())
      {
        row.load_group(values, first + b, value[b]);
        row.load_group(layout.places, first + b, place[b]);
      }
    for (int j = 0; j < group - 1; ++j)
      if (j < row.n_singles())
      {
        value[batch - 1][j] = load_once(values + row.single(j));
        place[batch - 1][j] = load_once(layout.places + row.single(j));
      }
    for (int b = 0; b < batch - 1; ++b)
      if (first + b < row.n_groups())
        sum += sum_group(value[b], place[b]);
    return sum + sum_group(value[batch - 1], place[batch - 1]);
  }
};
} // namespace fela::internal
