#include "interop/read_rows.h"

#include <algorithm>

namespace fela
{
namespace
{
/// The joined matrix numbers the columns of every block afresh, one block after another.
template <typename Number>
struct Blocks
{
  std::size_t n_block_columns;
  std::vector<ForeignRows<Number>> table;
  std::vector<std::size_t> first_rows{0};    ///< Of each block row.
  std::vector<std::size_t> first_columns{0}; ///< Of each block.

  /// The first block that holds the row, and the row's number there.
  std::pair<std::size_t, std::size_t> locate(std::size_t row) const
  {
    const std::size_t i = std::ranges::upper_bound(first_rows, row) - first_rows.begin() - 1;
    return {i * n_block_columns, row - first_rows[i]};
  }

  std::size_t length(std::size_t row) const
  {
    const auto [first, block_row] = locate(row);
    std::size_t sum = 0;
    for (std::size_t b = first; b < first + n_block_columns; ++b)
      sum += table[b].length(block_row);
    return sum;
  }

  void read(std::size_t row, Index *columns, Number *values) const
  {
    const auto [first, block_row] = locate(row);
    for (std::size_t b = first; b < first + n_block_columns; ++b)
    {
      const std::size_t n = internal::read_row(table[b], block_row, columns, values);
      for (std::size_t k = 0; k < n; ++k)
        *columns++ += static_cast<Index>(first_columns[b]);
      values += n;
    }
  }

  std::vector<Owner> column_owners() const
  {
    const Communicator &ranks = table.front().communicator;
    std::vector<std::vector<std::size_t>> first_places; // of each block column on each rank
    for (std::size_t j = 0, place = 0; j < n_block_columns; place += table[j++].n_owned_columns)
      first_places.push_back(ranks.all_gather(place));

    std::vector<Owner> all;
    for (std::size_t b = 0; b < table.size(); ++b)
      for (Owner owner : internal::owners_of_columns(table[b]))
      {
        if (owner.rank >= 0 && owner.rank < ranks.size())
          owner.place += static_cast<Index>(first_places[b % n_block_columns][owner.rank]);
        all.push_back(owner);
      }
    return all;
  }
};
} // namespace

template <typename Number>
ForeignRows<Number> join_blocks(std::size_t n_block_rows, std::size_t n_block_columns,
                                std::vector<ForeignRows<Number>> blocks)
{
  require(!blocks.empty(), "the block matrix has no blocks");
  require(blocks.size() == n_block_rows * n_block_columns, "there are ", blocks.size(),
          " blocks for a table of ", n_block_rows, " x ", n_block_columns);
  ForeignRows<Number> joined;
  joined.communicator = blocks.front().communicator;
  const auto all = std::make_shared<Blocks<Number>>(Blocks<Number>{n_block_columns, std::move(blocks)});

  joined.communicator.fail_together([&] {
    for (std::size_t b = 0; b < all->table.size(); ++b)
    {
      const std::size_t i = b / n_block_columns, j = b % n_block_columns;
      const ForeignRows<Number> &block = all->table[b], &left = all->table[b - j], &top = all->table[j];
      require(block.n_rows == left.n_rows && block.n_owned_columns == top.n_owned_columns, "block (", i, ", ",
              j, ") is ", block.n_rows, " x ", block.n_owned_columns, " where ", left.n_rows, " x ",
              top.n_owned_columns, " is needed");
      all->first_columns.push_back(joined.n_columns += block.n_columns);
      if (j == 0)
      {
        all->first_rows.push_back(joined.n_rows += block.n_rows);
        joined.row_numbering += block.row_numbering;
      }
      if (i == 0)
      {
        joined.n_owned_columns += block.n_owned_columns;
        joined.column_numbering += block.column_numbering;
      }
    }
  });
  joined.length = [all](std::size_t row) { return all->length(row); };
  joined.read = [all](std::size_t row, Index *columns, Number *values) { all->read(row, columns, values); };
  joined.column_owners = [all] { return all->column_owners(); };
  return joined;
}

template ForeignRows<float> join_blocks(std::size_t, std::size_t, std::vector<ForeignRows<float>>);
template ForeignRows<double> join_blocks(std::size_t, std::size_t, std::vector<ForeignRows<double>>);
} // namespace fela
