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

  FELA_HOST_DEVICE void insert(Index column) const
  {
    for (unsigned slot = column * 2654435761U >> 16;; ++slot)
    {
      int &entry = table[slot & (slots - 1)];
      int found = entry;
      if (found == empty && !is_overfull() && (found = Team::replace_if(entry, empty, column)) == empty)
        if (const int position = Team::add(*count, 1); position < capacity)
          list[position] = column;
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

  Team team;
  int capacity;
  int slots;
  int *count;
  int *table;
  int *list;
};

struct ProductRows
{
  PatternView A;
  PatternView B;
  EntryFilter filter;
  Index n_columns;
  int capacity;
  int slots;
  Index *short_rows; ///< `capacity` places for each row, so that most rows are found only once.

  /// Finds a row's columns in ascending ranges that fit the set, and calls `take(set, n_before)` for
  /// each. Returns their number.
  template <typename Take>
  FELA_HOST_DEVICE Index for_each_range(const Team &team, std::size_t row, const Take &take) const
  {
    const ColumnSet set(team, capacity, slots);
    Index n_found = 0;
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
      take(set, n_found);
      n_found += set.size();
      const Offset wider_end = end + 2 * Offset{end - first};
      first = end;
      end = static_cast<Index>(std::min<Offset>(n_columns, wider_end));
    }
    return n_found;
  }

  FELA_HOST_DEVICE void collect(const Team &team, std::size_t row, Index first, Index end,
                                const ColumnSet &set) const
  {
    constexpr int batch = 4; // loads in flight
    const Offset begin = A.begin(row);
    for (Index i = team.rank, n = filter.length(A, row); i < n; i += team.size)
    {
      const Index inner = A.columns[begin + i];
      if (!filter.admits(begin + i))
        continue;
      const Index *columns = B.columns + B.begin(inner);
      for (Index j = 0, length = B.length(inner); j < length; j += batch)
      {
        Index column[batch];
        for (int b = 0; b < batch; ++b)
          column[b] = j + b < length ? columns[j + b] : -1;
        for (const Index c : column)
          if (c >= first && c < end)
            set.insert(c);
      }
    }
  }
};

struct CountColumns : ProductRows
{
  Offset *counts;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Index n = for_each_range(team, row, [&](const ColumnSet &set, Index n_before) {
      if (n_before + set.size() <= capacity)
        set.write_sorted(short_rows + row * capacity + n_before);
    });
    if (team.is_leader())
      counts[row] = n;
  }
};

struct CopyShortRow
{
  const Index *short_rows;
  int capacity;
  PatternView product;
  Index *columns;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    if (const Index n = product.length(row); n <= capacity)
      for (Index j = team.rank; j < n; j += team.size)
        columns[product.begin(row) + j] = short_rows[row * capacity + j];
  }
};

struct WriteLongRow : ProductRows
{
  PatternView product;
  Index *columns;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    if (product.length(row) > capacity)
      for_each_range(team, row, [&](const ColumnSet &set, Index n_before) {
        set.write_sorted(columns + product.begin(row) + n_before);
      });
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
} // namespace

ProductPattern multiply_patterns(const CsrPattern &A, const CsrPattern &B, double expected_length,
                                 const EntryFilter &filter)
{
  require(A.n_columns == B.n_rows, "cannot multiply ", A.n_rows, " x ", A.n_columns, " by ", B.n_rows, " x ",
          B.n_columns);
  const Executor &executor = A.executor();
  const std::size_t n = A.n_rows;
  constexpr int block_size = 256;
  const bool by_blocks = few_long_rows(A);
  const int lanes = Lanes::for_items(A.mean_row_length()).size;
  const int capacity =
      static_cast<int>(std::clamp(std::min(2 * expected_length, 1.0 * B.n_columns), 8.0, 2048.0)) / 8 * 8 + 8;
  const int slots = ColumnSet::slots_for(capacity, by_blocks ? block_size : lanes);
  const auto for_each_product_row = [&](const auto &body) {
    if (by_blocks)
      parallel_teams(executor, n, Block<block_size>{ColumnSet::bytes(capacity, slots)}, body);
    else
      parallel_teams(executor, n, Lanes{lanes, ColumnSet::bytes(capacity, slots)}, body);
  };

  Buffer<Index> short_rows(n * capacity, executor);
  const ProductRows rows{A.view(), B.view(), filter,           static_cast<Index>(B.n_columns),
                         capacity, slots,    short_rows.data()};
  const auto C =
      std::make_shared<CsrPattern>(CsrPattern{n, B.n_columns, Buffer<Offset>(n + 1, executor), {}});
  for_each_product_row(CountColumns{rows, C->row_starts.data()});
  const Extent extent =
      parallel_reduce(executor, n, entrywise(ExtentOfRow{}, C->row_starts.const_data()), Sum<Extent>{});
  counts_to_starts(C->row_starts);

  C->columns = Buffer<Index>(extent.n_entries, executor);
  for_each_row(*C, CopyShortRow{short_rows.data(), capacity, C->view(), C->columns.data()});
  if (extent.longest_row > capacity)
    for_each_product_row(WriteLongRow{rows, C->view(), C->columns.data()});
  return {C, static_cast<Index>(extent.longest_row)};
}
} // namespace fela
