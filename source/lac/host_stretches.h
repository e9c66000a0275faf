#pragma once

#include <fela/lac/csr.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

/// For host schedules in which each thread keeps tables as wide as a matrix, which no team on a GPU could.
namespace fela::internal
{
inline bool is_plain_host(const Executor &executor)
{
  return executor.kind() == Executor::Kind::host;
}

/// Cuts a pattern's rows into a stretch for each thread that has enough to do.
class Stretches
{
public:
  /// Stretches start at multiples of `alignment`, so groups of that many rows never depend on the threads.
  explicit Stretches(const CsrPattern &rows, std::size_t alignment = 1)
      : pattern(rows), group(alignment),
        count(std::clamp<std::size_t>(rows.n_entries() / 4000, 1, rows.executor().n_threads()))
  {}

  std::size_t size() const { return count; }

  /// Calls `work(stretch, first row, end row)`.
  template <typename Work>
  void for_each(const Work &work) const
  {
    for_each_chunk(pattern.executor().n_threads(), count,
                   [&](std::size_t s) { work(s, start(s), start(s + 1)); });
  }

private:
  Index start(std::size_t s) const
  {
    return static_cast<Index>(s == count ? pattern.n_rows : pattern.n_rows * s / count / group * group);
  }

  const CsrPattern &pattern;
  std::size_t group;
  std::size_t count;
};

/// Zeros that cost nothing until they are touched: a thread usually reaches a small part of its table.
template <typename T>
class ZeroedTable
{
public:
  explicit ZeroedTable(std::size_t n) : memory(std::calloc(n + 1, sizeof(T)), &std::free)
  {
    if (!memory)
      throw std::bad_alloc();
    void *first = memory.get();
    std::size_t bytes = (n + 1) * sizeof(T);
    entries = static_cast<T *>(std::align(alignof(T), n * sizeof(T), first, bytes));
  }

  T &operator[](std::size_t i) const { return entries[i]; }

private:
  std::unique_ptr<void, decltype(&std::free)> memory;
  T *entries;
};
} // namespace fela::internal
