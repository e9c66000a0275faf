#pragma once

#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>
#include <fela/lac/csr.h>

/// Connectivity is a list of nodes for each cell, all of one length. A slot is a position in those lists.
namespace fela::internal
{
/// The slots of a connectivity, sorted by their node. Those of one node ascend, and the empty ones come last.
struct SortedSlots
{
  SortedSlots(const Index *cell_nodes, std::size_t n_slots, std::size_t n_nodes, const Executor &executor);

  Buffer<std::uint32_t> nodes; ///< `n_nodes` where a slot holds -1.
  Buffer<Index> slots;
};

/// For each node the cells that hold it, in ascending order.
CsrPattern cells_of_nodes(const Buffer<Index> &cell_nodes, int nodes_per_cell, std::size_t n_nodes);

template <typename T>
struct CopyRows
{
  const T *table;
  std::size_t width;
  const Index *rows;
  T *copy;

  FELA_HOST_DEVICE void operator()(std::size_t k) const
  {
    copy[k] = table[rows[k / width] * width + k % width];
  }
};

/// Some rows of a table, one after the other.
template <typename T>
Buffer<T> gather_rows(const T *table, std::size_t width, const Buffer<Index> &rows)
{
  Buffer<T> copy(rows.size() * width, rows.executor());
  parallel_for(rows.executor(), copy.size(), CopyRows<T>{table, width, rows.data(), copy.data()});
  return copy;
}

template <typename Predicate>
struct MarkPosition
{
  Predicate holds;
  Index *marks;
  FELA_HOST_DEVICE void operator()(std::size_t i) const { marks[i] = holds(i) ? 1 : 0; }
};

Buffer<Index> marked_positions(Buffer<Index> marks_and_spare);

/// The ascending i below n for which the predicate holds. Waits.
template <typename Predicate>
Buffer<Index> positions_where(const Executor &executor, std::size_t n, const Predicate &holds)
{
  Buffer<Index> marks(n + 1, executor);
  parallel_for(executor, n, MarkPosition<Predicate>{holds, marks.data()});
  return marked_positions(std::move(marks));
}
} // namespace fela::internal
