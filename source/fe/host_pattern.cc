#include "fe/host_pattern.h"

#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <bit>

namespace fela::internal
{
namespace
{
/// Some of the 64 nodes from `64 * number` on. As nodes are numbered for locality, a few words hold a cell's.
struct Word
{
  std::uint64_t bits;
  Index number;
};

class NodeSet
{
public:
  explicit NodeSet(std::size_t n_nodes) : bits(n_nodes / 64 + 1), used(bits.size() + 1) {}

  void insert(const Word &word)
  {
    used[n_used] = word.number;
    n_used += bits[word.number] == 0 ? 1 : 0;
    bits[word.number] |= word.bits;
  }

  void sort() { std::sort(used.begin(), used.begin() + n_used); }

  /// Appends its words, and is empty afterwards.
  void move_to(std::vector<Word> &words)
  {
    for (const Index number : std::span(used).first(std::exchange(n_used, 0)))
      words.push_back({std::exchange(bits[number], 0), number});
  }

private:
  std::vector<std::uint64_t> bits;
  std::vector<Index> used;
  std::ptrdiff_t n_used = 0;
};

/// A set of nodes for each of a run of cells or rows.
struct Sets
{
  std::vector<Word> words;
  std::vector<std::size_t> starts = {0};

  std::span<const Word> operator[](std::size_t i) const
  {
    return {words.data() + starts[i], words.data() + starts[i + 1]};
  }
};

/// A set of nodes for each of many cells or rows, found by all threads.
class ManySets
{
public:
  /// Has `fill(i, set)` find each.
  template <typename Fill>
  ManySets(std::size_t n, const DoFHandler &dofs, const Fill &fill)
      : threads(dofs.executor().n_threads()), shift(bits_below(n / (8 * threads) + 1)), runs((n >> shift) + 1)
  {
    for_each_chunk(threads, threads, [&](std::size_t thread) {
      NodeSet set(dofs.n_nodes());
      for (std::size_t r = thread; r < runs.size(); r += threads)
      {
        Sets run;
        for (std::size_t i = r << shift; i < std::min(n, (r + 1) << shift); ++i)
        {
          fill(i, set);
          set.move_to(run.words);
          run.starts.push_back(run.words.size());
        }
        runs[r] = std::move(run);
      }
    });
  }

  std::span<const Word> operator[](std::size_t i) const
  {
    return runs[i >> shift][i - (i >> shift << shift)];
  }

  /// Calls `visit(i, words)` on all threads.
  template <typename Visit>
  void for_each(const Visit &visit) const
  {
    for_each_chunk(threads, runs.size(), [&](std::size_t r) {
      for (std::size_t i = 0; i + 1 < runs[r].starts.size(); ++i)
        visit((r << shift) + i, runs[r][i]);
    });
  }

private:
  int threads;
  int shift;
  std::vector<Sets> runs;
};

ManySets find_rows(const CsrPattern &cells, const DoFHandler &dofs)
{
  const DoFView view = dofs.view();
  const ManySets of_cell(dofs.get_mesh().n_cells(), dofs, [&](std::size_t cell, NodeSet &set) {
    for (const Index node : std::span(view.nodes_of(cell), view.nodes_per_cell))
      if (node >= 0)
        set.insert({std::uint64_t{1} << node % 64, node / 64});
  });
  const PatternView around = cells.view();
  return {cells.n_rows, dofs, [&](std::size_t row, NodeSet &set) {
            for (const Index cell : std::span(around.columns + around.begin(row), around.length(row)))
              for (const Word &word : of_cell[cell])
                set.insert(word);
            set.sort();
          }};
}
} // namespace

ProductPattern unite_on_host(const CsrPattern &cells, const DoFHandler &dofs)
{
  const ManySets rows = find_rows(cells, dofs);
  CsrPattern pattern{
      cells.n_rows, dofs.n_nodes(), Buffer<Offset>::zeros(cells.n_rows + 1, dofs.executor()), {}};
  Offset *starts = pattern.row_starts.data();
  rows.for_each([&](std::size_t row, std::span<const Word> words) {
    for (const Word &word : words)
      starts[row] += std::popcount(word.bits);
  });
  const auto longest = static_cast<Index>(*std::max_element(starts, starts + cells.n_rows + 1));
  counts_to_starts(pattern.row_starts);

  pattern.columns = Buffer<Index>(starts[cells.n_rows], dofs.executor());
  rows.for_each([&](std::size_t row, std::span<const Word> words) {
    Index *next = pattern.columns.data() + starts[row];
    for (auto [bits, number] : words)
      for (; bits != 0; bits &= bits - 1)
        *next++ = 64 * number + std::countr_zero(bits);
  });
  return {std::make_shared<const CsrPattern>(std::move(pattern)), longest};
}
} // namespace fela::internal
