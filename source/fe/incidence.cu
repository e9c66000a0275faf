#include "fe/incidence.h"

#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>

namespace fela::internal
{
namespace
{
struct NodeAsKey
{
  std::uint32_t n_nodes;
  FELA_HOST_DEVICE void operator()(std::uint32_t &key, Index node) const { key = node < 0 ? n_nodes : node; }
};

struct SlotToCell
{
  int nodes_per_cell;
  FELA_HOST_DEVICE void operator()(Index &slot) const { slot /= nodes_per_cell; }
};

struct FindFirstSlot
{
  const std::uint32_t *sorted_nodes;
  Offset n_slots;
  Offset *starts;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    starts[node] = lower_bound(sorted_nodes, n_slots, static_cast<std::uint32_t>(node));
  }
};
} // namespace

SortedSlots::SortedSlots(const Index *cell_nodes, std::size_t n_slots, std::size_t n_nodes,
                         const Executor &executor)
    : nodes(n_slots, executor), slots(sequence<Index>(n_slots, executor))
{
  parallel_for(executor, n_slots,
               entrywise(NodeAsKey{static_cast<std::uint32_t>(n_nodes)}, nodes.data(), cell_nodes));
  sort_by_key(nodes, slots, bits_below(n_nodes + 1));
}

CsrPattern cells_of_nodes(const Buffer<Index> &cell_nodes, int nodes_per_cell, std::size_t n_nodes)
{
  const Executor &executor = cell_nodes.executor();
  const std::size_t n_slots = cell_nodes.size();
  SortedSlots sorted(cell_nodes.data(), n_slots, n_nodes, executor);
  Buffer<Offset> starts(n_nodes + 1, executor);
  parallel_for(executor, n_nodes + 1,
               FindFirstSlot{sorted.nodes.data(), static_cast<Offset>(n_slots), starts.data()});
  parallel_for(executor, n_slots, entrywise(SlotToCell{nodes_per_cell}, sorted.slots.data()));
  return {n_nodes, n_slots / nodes_per_cell, std::move(starts), std::move(sorted.slots)};
}
} // namespace fela::internal
