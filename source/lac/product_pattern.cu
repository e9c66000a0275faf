#include "lac/longest_row.h"
#include "lac/product_on_host.h"
#include "lac/row_merge.h"

#include <fela/base/atomics.h>
#include <fela/lac/matrix_product.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <bit>

namespace fela
{
namespace
{
/// Up to `capacity` distinct columns in a team's scratch memory: a hash table, and a list in order of
/// arrival.
class ColumnSet
{
public:
  /// Each member may add one more column after the set is overfull.
  static int slots_for(int capacity, int team_size)
  {
    return static_cast<int>(std::bit_ceil<unsigned>(std::max(2 * capacity, capacity + team_size + 1)));
  }
  static std::size_t bytes(int capacity, int slots) { return (1 + slots + capacity) * sizeof(int); }

  FELA_HOST_DEVICE ColumnSet(const Team &members, int most_columns, int n_slots)
      : team(members), capacity(most_columns), slots(n_slots), count(team.scratch<int>()), table(count + 1),
        list(table + slots)
  {}

  FELA_HOST_DEVICE void clear() const
  {
    team.sync();
    for (int slot = team.rank; slot < slots; slot += team.size)
      table[slot] = empty;
    if (team.is_leader())
      *count = 0;
    team.sync();
  }

  FELA_HOST_DEVICE int size() const { return atomic_load(*count); }
  FELA_HOST_DEVICE bool is_overfull() const { return size() > capacity; }

  /// Most columns are there already, in their first slot. Finding that out takes no branch.
  FELA_HOST_DEVICE bool surely_contains(Index column) const
  {
    return table[first_slot(column) & (slots - 1)] == column;
  }

  FELA_HOST_DEVICE void insert(Index column) const
  {
    for (unsigned slot = first_slot(column);; ++slot)
    {
      int &entry = table[slot & (slots - 1)];
      int found = entry;
      if (found == empty && !is_overfull())
      {
        found = Team::replace_if(entry, empty, column);
        if (found == empty)
          if (const int position = Team::add(*count, 1); position < capacity)
            list[position] = column;
      }
      if (found == column || found == empty)
        return;
    }
  }

  FELA_HOST_DEVICE void write_sorted(Index *target) const
  {
    const int n = size();
    for (int i = team.rank; i < n; i += team.size)
    {
      const Index column = list[i];
      int n_smaller = 0;
      for (int j = 0; j < n; ++j)
        n_smaller += list[j] < column;
      target[n_smaller] = column;
    }
  }

private:
  static constexpr int empty = -1;

  FELA_HOST_DEVICE static unsigned first_slot(Index column) { return column * 2654435761U >> 16; }

  Team team;
  int capacity;
  int slots;
  int *count;
  int *table;
  int *list;
};

/// Where the columns of the product go. The first pass counts them and keeps the short rows; the second,
/// which is rarely needed, finds the other rows again.
struct Output
{
  Offset *row_starts; ///< Counts, in the first pass.
  Index *short_rows;
  int stride;
  Index *columns = nullptr; ///< None in the first pass.

  FELA_HOST_DEVICE bool wants(std::size_t row) const
  {
    return columns == nullptr || row_starts[row + 1] - row_starts[row] > stride;
  }
  FELA_HOST_DEVICE bool has_room_for(Index n) const { return columns != nullptr || n <= stride; }
  FELA_HOST_DEVICE Index *target(std::size_t row) const
  {
    return columns != nullptr ? columns + row_starts[row] : short_rows + row * stride;
  }

  FELA_HOST_DEVICE void finish(const Team &team, std::size_t row, Index n) const
  {
    if (columns == nullptr && team.is_leader())
      row_starts[row] = n;
  }
};

struct ProductRows
{
  PatternView A;
  PatternView B;
  EntryFilter filter;
  Index longest_merged_row;
  Output output;
};

struct MergeRow : ProductRows
{
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Index length = filter.length(A, row);
    if (length > longest_merged_row || !output.wants(row))
      return;
    internal::RowMerge merge(team, A, A.begin(row), length, B, filter);
    Index *target = output.target(row), n = 0;
    for (Index column = 0; (column = merge.next_column()) != internal::RowMerge::exhausted; ++n)
    {
      if (team.is_leader() && output.has_room_for(n + 1))
        target[n] = column;
      merge.pass(column, [](int, Index) {});
    }
    output.finish(team, row, n);
  }
};

/// For the rows that are too long to merge. It finds their columns in ascending ranges that fit the set.
struct HashRow : ProductRows
{
  Index n_columns;
  int capacity;
  int slots;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    if (filter.length(A, row) <= longest_merged_row || !output.wants(row))
      return;
    const ColumnSet set(team, capacity, slots);
    Index n = 0;
    for (Index first = 0, end = n_columns; first < n_columns;)
    {
      set.clear();
      collect(team, row, first, end, set);
      team.sync();
      if (set.is_overfull())
      {
        end = first + (end - first) / 2;
        continue;
      }
      if (output.has_room_for(n + set.size()))
        set.write_sorted(output.target(row) + n);
      n += set.size();
      const Offset wider_end = end + 2 * Offset{end - first};
      first = end;
      end = static_cast<Index>(std::min<Offset>(n_columns, wider_end));
    }
    output.finish(team, row, n);
  }

  FELA_HOST_DEVICE void collect(const Team &team, std::size_t row, Index first, Index end,
                                const ColumnSet &set) const
  {
    constexpr int batch = 4; // loads in flight
    const Offset begin = A.begin(row);
    const Team warp = team.split(32);
    // The warp goes through these loops as one, or it would not come together again after an insertion.
    for (Index i = team.rank, n = A.length(row); i - warp.rank < n; i += team.size)
    {
      const Index inner = i < n && filter.admits(begin + i) ? A.columns[begin + i] : -1;
      const Index *columns = B.columns + (inner < 0 ? 0 : B.begin(inner));
      const Index length = inner < 0 ? 0 : B.length(inner);
      for (Index j = 0, longest = warp.reduce(length, Max<Index>{}); j < longest; j += batch)
      {
        Index column[batch];
        for (int b = 0; b < batch; ++b)
          column[b] = j + b < length ? columns[j + b] : -1;
        for (const Index c : column)
        {
          if (c >= first && c < end && !set.surely_contains(c))
            set.insert(c);
          warp.sync();
        }
      }
    }
  }
};

struct CopyShortRow : Output
{
  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    if (const Offset n = row_starts[row + 1] - row_starts[row]; n <= stride)
      for (Index j = team.rank; j < n; j += team.size)
        target(row)[j] = short_rows[row * stride + j];
  }
};

struct Extent
{
  Offset n_entries;
  Offset longest_row;
  FELA_HOST_DEVICE friend Extent operator+(Extent a, Extent b)
  {
    return {a.n_entries + b.n_entries, std::max(a.longest_row, b.longest_row)};
  }
};

struct ExtentOfRow
{
  FELA_HOST_DEVICE Extent operator()(Offset length) const { return {length, length}; }
};

void hash_long_rows(const CsrPattern &A, const ProductRows &rows, Index n_columns)
{
  constexpr int block_size = 256;
  const bool by_blocks = few_long_rows(A);
  const int capacity = std::min(n_columns, by_blocks ? 2048 : std::clamp(rows.output.stride, 256, 2048));
  const int slots = ColumnSet::slots_for(capacity, by_blocks ? block_size : 32);
  const HashRow body{rows, n_columns, capacity, slots};
  if (by_blocks)
    parallel_teams(A.executor(), A.n_rows, Block<block_size>{ColumnSet::bytes(capacity, slots)}, body);
  else
    parallel_teams(A.executor(), A.n_rows, Lanes{32, ColumnSet::bytes(capacity, slots)}, body);
}
} // namespace

ProductPattern multiply_patterns(const CsrPattern &A, const CsrPattern &B, double expected_length,
                                 const EntryFilter &filter)
{
  require(A.n_columns == B.n_rows, "cannot multiply ", A.n_rows, " x ", A.n_columns, " by ", B.n_rows, " x ",
          B.n_columns);
  const Executor &executor = A.executor();
  if (executor.kind() == Executor::Kind::host)
    return internal::multiply_patterns_on_host(A, B, filter);
  const std::size_t n = A.n_rows;
  const bool merges = internal::RowMerge::suits(A, B);
  const Index longest_of_A = merges ? internal::longest_row(A) : 0;
  const int lanes = internal::lanes_to_merge(std::min(1.0 * longest_of_A, 3 * filter.mean_length(A)));
  const Index longest_merged_row = merges ? lanes * internal::RowMerge::cursors_per_lane : -1;
  const auto find_rows = [&](const Output &output) {
    const ProductRows rows{A.view(), B.view(), filter, longest_merged_row, output};
    if (merges)
      internal::for_each_merged_row(A, lanes, MergeRow{rows});
    if (longest_of_A > longest_merged_row)
      hash_long_rows(A, rows, static_cast<Index>(B.n_columns));
  };

  // Where memory is no concern, spare places save the second pass.
  const double places = std::max({2 * expected_length, 8.0, 1e6 / static_cast<double>(n + 1)});
  const int stride = static_cast<int>(std::min({places, 1.0 * B.n_columns, 2040.0})) / 8 * 8 + 8;
  Buffer<Index> short_rows(n * stride, executor);
  const auto C =
      std::make_shared<CsrPattern>(CsrPattern{n, B.n_columns, Buffer<Offset>(n + 1, executor), {}});
  Output output{C->row_starts.data(), short_rows.data(), stride};
  find_rows(output);
  const Extent extent =
      parallel_reduce(executor, n, entrywise(ExtentOfRow{}, C->row_starts.const_data()), Sum<Extent>{});
  counts_to_starts(C->row_starts);

  C->columns = Buffer<Index>(extent.n_entries, executor);
  output.columns = C->columns.data();
  if (extent.n_entries > 0)
    for_each_row(*C, CopyShortRow{output});
  if (extent.longest_row > stride)
    find_rows(output);
  return {C, static_cast<Index>(extent.longest_row)};
}
} // namespace fela
