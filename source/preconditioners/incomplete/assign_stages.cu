#include "preconditioners/incomplete/run_in_order.h"
#include "preconditioners/incomplete/stages.h"

#include <fela/base/atomics.h>
#include <fela/base/hash.h>
#include <fela/lac/csr_import.h>
#include <fela/lac/rows.h>

#include <cstdint>

namespace fela::internal
{
namespace
{
struct FindUnmirroredEntry
{
  PatternView pattern;
  int *found;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = pattern.begin(row) + team.rank, end = pattern.end(row); k < end; k += team.size)
      if (find_entry(pattern, pattern.columns[k], static_cast<Index>(row)) < 0)
        atomic_max(*found, 1);
  }
};

Buffer<Index> joined(const Buffer<Index> &first, const Buffer<Index> &second)
{
  Buffer<Index> both(first.size() + second.size(), first.executor());
  both.executor().copy(both.data(), first.data(), first.bytes());
  both.executor().copy(both.data() + first.size(), second.data(), second.bytes());
  return both;
}

/// The pattern of A + Aᵀ, or null if that is the pattern of A.
std::shared_ptr<const CsrPattern> with_mirror_images(const CsrPattern &pattern)
{
  auto found = Buffer<int>::zeros(1, pattern.executor());
  for_each_row(pattern, FindUnmirroredEntry{pattern.view(), found.data()});
  if (found.read() == 0)
    return nullptr;
  const Buffer<Index> rows = rows_of_entries(pattern);
  return import_coordinates(pattern.n_rows, pattern.n_rows, 2 * rows.size(), joined(rows, pattern.columns),
                            joined(pattern.columns, rows), pattern.executor())
      .pattern;
}

struct AssignLevel
{
  PatternView graph;
  Index *levels;

  FELA_HOST_DEVICE void operator()(const Team &team, Index row) const
  {
    Index level = 0;
    for (Offset k = graph.begin(row) + team.rank, end = graph.end(row); k < end; k += team.size)
      if (graph.columns[k] < row)
        level = std::max(level, handover::await(levels[graph.columns[k]]) + 1);
    level = team.reduce(level, Max<Index>{});
    if (team.is_leader())
      handover::publish(levels[row], level);
  }
};

FELA_HOST_DEVICE std::uint32_t lot_of(std::size_t row)
{
  return static_cast<std::uint32_t>(hash(row));
}

struct DrawLot
{
  std::uint32_t *lots;
  FELA_HOST_DEVICE void operator()(std::size_t row) const { lots[row] = lot_of(row); }
};

struct Union
{
  using value_type = std::uint64_t;
  FELA_HOST_DEVICE static value_type identity() { return 0; }
  FELA_HOST_DEVICE value_type operator()(value_type a, value_type b) const { return a | b; }
};

/// Rows take turns in the order of their lots, and each takes the first colour that no neighbour has yet.
/// Chains of waiting are short in a random order (Jones and Plassmann, 1993).
struct AssignColour
{
  PatternView graph;
  const Index *rows_by_lot;
  Index *colours;

  FELA_HOST_DEVICE void operator()(const Team &team, Index turn) const
  {
    const Index row = rows_by_lot[turn];
    Index colour = 0;
    std::uint64_t taken = 0;
    while ((taken = taken_colours(team, row, colour)) == ~std::uint64_t{0})
      colour += 64;
    for (; (taken & 1) != 0; taken >>= 1)
      ++colour;
    if (team.is_leader())
      handover::publish(colours[row], colour);
  }

  /// A bit for each of the 64 colours from `first` on.
  FELA_HOST_DEVICE std::uint64_t taken_colours(const Team &team, Index row, Index first) const
  {
    std::uint64_t taken = 0;
    for (Offset k = graph.begin(row) + team.rank, end = graph.end(row); k < end; k += team.size)
      if (const Index other = graph.columns[k];
          lot_of(other) < lot_of(row) || (lot_of(other) == lot_of(row) && other < row))
        if (const Index bit = handover::await(colours[other]) - first; bit >= 0 && bit < 64)
          taken |= std::uint64_t{1} << bit;
    return team.reduce(taken, Union{});
  }
};
} // namespace

Buffer<Index> assign_stages(const CsrPattern &pattern, EliminationOrder order)
{
  const Executor &executor = pattern.executor();
  const std::size_t n = pattern.n_rows;
  const auto symmetric = with_mirror_images(pattern);
  const PatternView graph = (symmetric ? *symmetric : pattern).view();

  // Any row may await the one before it, so each has a warp to itself.
  auto stages = handover::vacant_places<Index>(n, executor);
  if (order == EliminationOrder::natural)
    run_in_order(executor, {n}, AssignLevel{graph, stages.data()});
  else
  {
    Buffer<std::uint32_t> lots(n, executor);
    parallel_for(executor, n, DrawLot{lots.data()});
    Buffer<Index> rows_by_lot = sequence<Index>(n, executor);
    sort_by_key(lots, rows_by_lot, 32);
    run_in_order(executor, {n}, AssignColour{graph, rows_by_lot.data(), stages.data()});
  }
  return stages;
}
} // namespace fela::internal
