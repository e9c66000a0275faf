#pragma once

#include <fela/base/buffer.h>
#include <fela/base/parallel.h>

/// Choosing positions in an array, and taking the rows at such positions.
namespace fela::internal
{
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

/// The ascending positions of the ones among n marks, which are 0 or 1 and have a spare entry behind them.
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
