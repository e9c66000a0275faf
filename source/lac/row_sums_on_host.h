#pragma once

#include "base/wide_vectors.h"

#include <fela/lac/block_csr.h>

#include <algorithm>
#include <bit>

/// Products of a matrix's own rows with a vector, for one host thread. The last vector of a row reaches into
/// the next row and is then cut, because a loop over the rest would be mispredicted in most rows.
namespace fela::internal
{
/// Writes the sums of the rows from `first` to `end`. Columns from `n_columns` on count as zero.
template <typename Processor, typename Stored, typename Number>
void sum_rows(Processor processor, const CsrView<Stored> A, Index first, Index end, const Number *x,
              Index n_columns, Number *sums)
{
  constexpr int n = wide_lanes<Number>;
  const Offset last = A.begin(end);
  for (Index row = first; row < end; ++row)
  {
    Offset k = A.begin(row), row_end = A.end(row);
    while (row_end > k && A.columns[row_end - 1] >= n_columns)
      --row_end;
    Wide<Number> sum{}, entries{}, factors{};
    for (; k + n < row_end; k += n)
    {
      read_ahead(A.values + k);
      read_ahead(A.columns + k);
      load(processor, entries, A.values + k);
      gather(factors, [&](int i) { return x[A.columns[k + i]]; });
      sum += entries * factors;
    }
    if (const auto rest = static_cast<int>(row_end - k); rest > 0)
    {
      read_ahead(A.values + k);
      read_ahead(A.columns + k);
      Wide<Index, n> columns;
      load_before(processor, columns, A.columns + k, A.columns + last);
      keep_first(columns, rest);
      load_before(processor, entries, A.values + k, A.values + last);
      gather(factors, [&](int i) { return x[static_cast<unsigned>(columns[i])]; });
      entries *= factors;
      keep_first(entries, rest);
      sum += entries;
    }
    *sums++ = sum_lanes(sum);
  }
}

/// The thread's scratch memory, with room for the longest plain row of some nodes and a vector more.
template <typename Number, typename Value>
Number *scratch_for_rows(const BlockView<Value> &A, Index first, Index end)
{
  Offset longest = 0;
  for (Index node = first; node < end; ++node)
    longest = std::max(longest, A.end(node) - A.begin(node));
  return reinterpret_cast<Number *>(thread_scratch((longest * A.width + wide_lanes<Number>)*sizeof(Number)));
}

/// Lines up what the values in each row of a node are multiplied by. A `known_width` of 0 is that of A.
template <int known_width, typename Number, typename Value>
void line_up(const BlockView<Value> &A, Index node, const Number *x, Number *lined_up)
{
  const Offset width = known_width > 0 ? known_width : A.width;
  const Index *column = A.columns + A.begin(node), *end = A.columns + A.end(node);
  // Columns ascend, so all blocks but the last have another behind them, and may be copied as a whole vector.
  if constexpr (known_width > 0)
#pragma GCC unroll 2
    for (; end - column > 1; ++column, lined_up += width)
    {
      Wide<Number, std::bit_ceil(unsigned{known_width})> block;
      std::memcpy(&block, x + *column * width, sizeof block);
      std::memcpy(lined_up, &block, sizeof block);
    }
  for (; column != end; ++column, lined_up += width)
    std::memcpy(lined_up, x + *column * width, width * sizeof(Number));
}

/// Writes the sums of the plain rows of the nodes from `first` to `end`, `together` of them at a time.
template <int known_width, int together, typename Processor, typename Stored, typename Number>
void sum_block_rows(Processor processor, const BlockView<const Stored> A, Index first, Index end,
                    const Number *x, Number *sums)
{
  constexpr int n = wide_lanes<Number>;
  const Stored *values = A.values + A.begin(first) * A.height * A.width,
               *last = A.values + A.begin(end) * A.height * A.width;
  auto *lined_up = scratch_for_rows<Number>(A, first, end);
  for (Index node = first; node < end; ++node)
  {
    line_up<known_width>(A, node, x, lined_up);
    const Offset length = Offset{A.length(node)} * A.width;
    for (int done = 0; done < A.height; done += together, values += together * length)
    {
      Wide<Number> sum[together]{}, entries{}, factors{};
      Offset j = 0;
      for (; j + n < length; j += n)
      {
        load(processor, factors, lined_up + j);
        for (int r = 0; r < together; ++r)
        {
          if (r * sizeof(Stored) * n % 64 == 0)
            read_ahead(values + together * j + r * n);
          load(processor, entries, values + r * length + j);
          sum[r] += entries * factors;
        }
      }
      read_ahead(values + together * j);
      load(processor, factors, lined_up + j);
      for (int r = 0; r < together; ++r)
      {
        load_before(processor, entries, values + r * length + j, last);
        entries *= factors;
        keep_first(entries, static_cast<int>(length - j));
        *sums++ = sum_lanes(sum[r] + entries);
      }
    }
  }
}
} // namespace fela::internal
