#pragma once

#include <fela/lac/matrix_product.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <limits>

namespace fela::internal
{
/// Walks through the sorted rows of B that a short row of A combines, all at once and in ascending order of
/// columns. The cursors lie in registers, which on a GPU takes a quarter of the instructions of a hash table.
class RowMerge
{
public:
  static constexpr int cursors_per_lane = 4;
  static constexpr int most_rows = 32 * cursors_per_lane;
  static constexpr Index exhausted = std::numeric_limits<Index>::max();

  static bool suits(const CsrPattern &A, const CsrPattern &B)
  {
    return A.mean_row_length() <= most_rows && B.n_entries() <= std::numeric_limits<Index>::max();
  }

  /// For `n` entries of A from `first` on: at most `cursors_per_lane` for each lane that was asked for.
  FELA_HOST_DEVICE RowMerge(const Team &members, const PatternView &A, Offset first, Index n,
                            const PatternView &B, const EntryFilter &filter)
      : team(members), n_rows(n), columns(B.columns)
  {
    Index inner[most_cursors];
    for_each_cursor(
        [&](int c, Index i) { inner[c] = i < n && filter.admits(first + i) ? A.columns[first + i] : -1; });
    for_each_cursor([&](int c, Index) {
      position[c] = inner[c] < 0 ? 0 : static_cast<Index>(B.begin(inner[c]));
      end[c] = inner[c] < 0 ? 0 : static_cast<Index>(B.end(inner[c]));
    });
    for_each_cursor([&](int c, Index) { load(c); });
  }

  /// Calls `use(cursor, i)` for this member's cursors, where i counts the entries of A and may pass their
  /// end.
  template <typename Use>
  FELA_HOST_DEVICE void for_each_cursor(const Use &use) const
  {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (int c = 0; c < most_cursors; ++c)
#else
    for (int c = 0; c < n_rows; ++c)
#endif
      use(c, c * team.size + team.rank);
  }

  FELA_HOST_DEVICE Index next_column() const
  {
    Index smallest = exhausted;
    for_each_cursor([&](int c, Index) { smallest = std::min(smallest, column[c]); });
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if (team.size == 32)
      return __reduce_min_sync(~0U, smallest);
#endif
    return team.reduce(smallest, Min<Index>{});
  }

  /// Calls `use(cursor, position in B)` for this member's cursors that are at a column, and moves them on.
  template <typename Use>
  FELA_HOST_DEVICE void pass(Index current, const Use &use)
  {
    for_each_cursor([&](int c, Index) {
      if (column[c] == current)
      {
        use(c, position[c]++);
        load(c);
      }
    });
  }

  // On the host a team is one thread.
#ifdef __CUDA_ARCH__
  static constexpr int most_cursors = cursors_per_lane;
#else
  static constexpr int most_cursors = most_rows;
#endif

private:
  FELA_HOST_DEVICE void load(int c) { column[c] = position[c] < end[c] ? columns[position[c]] : exhausted; }

  Team team;
  Index n_rows;
  const Index *columns;
  Index position[most_cursors];
  Index end[most_cursors];
  Index column[most_cursors];
};

/// Runs a body with teams whose size is known when it is compiled, which unrolls their reductions.
template <typename Body, int lanes>
struct WithLanes : Body
{
  FELA_HOST_DEVICE void operator()(Team team, std::size_t i) const
  {
#ifdef __CUDA_ARCH__
    team.size = lanes;
    team.lane_mask |= lanes == 32 ? ~0U : 0;
#endif
    Body::operator()(team, i);
  }
};

/// The teams that merge `rows` rows at once, or as many as any can.
inline int lanes_to_merge(double rows)
{
  return std::max(4, Lanes::for_items(rows, RowMerge::cursors_per_lane).size);
}

template <typename Body>
void for_each_merged_row(const CsrPattern &A, int lanes, const Body &body)
{
  const auto launch = [&]<int size>() {
    parallel_teams(A.executor(), A.n_rows, Lanes{size}, WithLanes<Body, size>{body});
  };
  if (lanes == 4)
    launch.template operator()<4>();
  else if (lanes == 8)
    launch.template operator()<8>();
  else if (lanes == 16)
    launch.template operator()<16>();
  else
    launch.template operator()<32>();
}
} // namespace fela::internal
