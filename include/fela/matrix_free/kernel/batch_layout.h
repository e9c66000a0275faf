#pragma once

#include <fela/matrix_free/cell_loop.h>

#include <algorithm>

namespace fela::matrix_free
{
/// How a team shares out the work on a batch of cells.
struct Schedule
{
  int threads;
  int cells;

  /// Whether one thread takes a whole slab and keeps it in registers, or each takes one line at a time.
  bool takes_slabs;
};

/// Where a batch lies in scratch memory: by field, x, component and cell, z, and y. A slab is what has one x.
struct BatchLayout
{
  int z_stride;
  int cell_stride;
  int x_stride;
  int field_stride = 0;

  /// The strides are padded so that neighbouring threads meet different banks of a GPU's shared memory.
  constexpr BatchLayout(int dim, int n_nodes, int n_points, int n_components, const Schedule &schedule,
                        int n_banks)
      : z_stride(schedule.takes_slabs ? n_points : n_points | 1),
        cell_stride((dim == 3 ? z_stride * n_points : n_points) | (schedule.takes_slabs ? 1 : 0)),
        x_stride(cell_stride * schedule.cells * n_components)
  {
    const auto conflicts = [&](int stride) {
      return schedule.takes_slabs ? count_conflicts(n_nodes, stride, cell_stride, n_banks)
                                  : count_conflicts(n_nodes, stride, 1, n_banks) +
                                        count_conflicts(n_nodes, stride, z_stride, n_banks);
    };
    if (schedule.threads > 1)
      for (int stride = x_stride, end = stride + n_banks; stride < end; ++stride)
        x_stride = conflicts(stride) < conflicts(x_stride) ? stride : x_stride;
    field_stride = x_stride * n_nodes;
  }

private:
  /// The most threads on one bank, when they take `n` places with one stride and then move on by the other.
  static constexpr int count_conflicts(int n, int stride, int next_stride, int n_banks)
  {
    int visits[32] = {}, most = 0;
    for (int thread = 0; thread < n_banks; ++thread)
      most = std::max(most, ++visits[(thread % n * stride + thread / n * next_stride) % n_banks]);
    return most;
  }
};

/// For a GPU, as measured on an H100. The host has the same steps, so that tests without a GPU run them.
constexpr Schedule choose_schedule(int dim, int n_nodes, int n_points, int n_components, int number_bytes)
{
  const int lines = power(n_points, dim - 1),
            cell_bytes = dim * n_components * n_nodes * lines * number_bytes;
  if (lines * n_components > 36)
  {
    // A thread for each line, in whole warps with few idle lanes.
    const int wanted = lines > 64 ? 256 / lines : lines == 64 ? 1 : 128 / lines;
    const int padded_bytes = cell_bytes / n_points * (n_points | 1);
    const int cells = std::max(1, std::min(wanted, 52 * 1024 / padded_bytes));
    return {std::max(64, (cells * lines + 31) / 32 * 32), cells, false};
  }
  // A thread for each slab, as far as memory allows, and then full rounds of lines.
  constexpr int threads = 64;
  const int most = std::max(1, std::min(threads / (n_nodes * n_components), 36 * 1024 / cell_bytes));
  for (int cells = most; 4 * cells > 3 * most; --cells)
    if (const int idle = -cells * lines & (threads - 1); 15 * idle <= cells * lines)
      return {threads, cells, true};
  return {threads, most, true};
}
} // namespace fela::matrix_free
