#include "lac/host_stretches.h"
#include "preconditioners/incomplete/run_in_order.h"
#include "preconditioners/incomplete/sweeps.h"

#include <fela/base/streaming.h>

#include <algorithm>
#include <span>

namespace fela::internal
{
namespace
{
template <typename Stored>
struct TriangleView : SliceLayout
{
  const TriangleEntry<Stored> *entries;
  Offset n_entries;
  bool is_on_plain_host;
  bool backward;

  /// For a host thread, whose unknowns are all there. Padding has the value zero, and takes it as its unknown
  /// too.
  template <typename Number>
  Number plain_product(const Row &row, const Number *unknowns) const
  {
    static constexpr Number zero = 0;
    Number sum = 0;
    const TriangleEntry<Stored> *layer = entries + row.first;
    for (Index i = 0; i < row.depth; ++i, layer += layer_size())
    {
      // A processor finds no stream in the interleaved rows.
      __builtin_prefetch(entries +
                         std::clamp<Offset>(layer - entries + (backward ? -512 : 512), 0, n_entries));
      Number of_layer = 0;
      for (const auto &[value, column] : std::span(layer, lanes))
        of_layer += static_cast<Number>(value) * *(column < 0 ? &zero : unknowns + column);
      sum += of_layer;
    }
    return sum;
  }

  /// A row's product with unknowns that may still be on their way.
  template <typename Number>
  FELA_HOST_DEVICE Number product(const Team &team, const Row &row, const Number *unknowns) const
  {
#ifndef __CUDA_ARCH__
    if (is_on_plain_host)
      return plain_product(row, unknowns);
#endif
    // Layers are loaded in batches, the short one first: when the last unknown arrives, all else is at hand.
    constexpr int batch = 8;
    Number sum = 0;
    for (int lane = team.rank; lane < lanes; lane += team.size)
      for (Index layer = -(-row.depth & (batch - 1)); layer < row.depth; layer += batch)
      {
        // Places before the first layer repeat its load and are then ignored, which costs less than a branch.
        const int skipped = std::max(0, -layer);
        const TriangleEntry<Stored> *first =
            entries + (row.first + Offset{layer + skipped} * layer_size() + lane);
        Index column[batch];
        Stored value[batch];
        for (int k = 0; k < batch; ++k)
        {
          const TriangleEntry<Stored> entry = load_once(first + std::max(0, k - skipped) * layer_size());
          column[k] = entry.column | (k < skipped ? -1 : 0);
          value[k] = entry.value;
        }
        Number unknown[batch];
        handover::await(unknown, unknowns, column);
        for (int k = 0; k < batch; ++k)
          sum += static_cast<Number>(value[k]) * unknown[k];
      }

    // A full slice brings every lane of its warp here, and saying so spares the shuffles a slow test of
    // masks.
    if (layer_size() == 32)
      return Team{team.rank, team.size}.reduce(sum, Sum<Number>{});
    return team.reduce(sum, Sum<Number>{});
  }
};

template <typename Number>
struct SweepVectors
{
  const Index *row_of_slot;
  const Number *src;
  Number *halfway;
  const Number *inverse_pivots;
  Number *solution;
  Number *dst;
};

template <typename Number, typename Stored>
struct SolveLower : SweepVectors<Number>
{
  TriangleView<Stored> L;

  FELA_HOST_DEVICE void operator()(const Team &team, Index slot) const
  {
    const SliceLayout::Row entries = L.row(slot);
    const Index row = this->row_of_slot[slot];
    const Number given = row < 0 ? Number{0} : this->src[row];
    const Number known = L.product(team, entries, this->halfway);
    if (!team.is_leader())
      return;
    handover::publish(this->halfway[slot], given - known);
    handover::vacate(this->solution[slot]);
  }
};

template <typename Number, typename Stored>
struct SolveUpper : SweepVectors<Number>
{
  TriangleView<Stored> U;

  FELA_HOST_DEVICE void operator()(const Team &team, Index slot) const
  {
    const SliceLayout::Row entries = U.row(slot);
    const Index row = this->row_of_slot[slot];
    const Number given = team.is_leader() ? this->halfway[slot] : Number{0},
                 scale = this->inverse_pivots[slot];
    const Number result = given * scale - U.product(team, entries, this->solution);
    if (!team.is_leader())
      return;
    handover::publish(this->solution[slot], result);
    handover::vacate(this->halfway[slot]);
    if (row >= 0)
      this->dst[row] = result;
  }
};

struct Invert
{
  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &pivot) const
  {
    pivot = 1 / pivot;
  }
};

template <template <typename, typename> typename Solve, typename Number>
void sweep(const Stages &stages, const Triangle &triangle, const SweepVectors<Number> &vectors)
{
  // Loading a row takes as long as passing a result through a few stages.
  const WorkOrder order = stages.work_order(stages.lanes, 8, triangle.side == Side::upper);
  std::visit(
      [&]<typename Stored>(const Buffer<TriangleEntry<Stored>> &entries) {
        run_in_order(stages.executor(), order,
                     Solve<Number, Stored>{vectors,
                                           {triangle.layout(stages), entries.data(),
                                            static_cast<Offset>(entries.size()),
                                            is_plain_host(stages.executor()), order.backward}});
      },
      triangle.entries);
}
} // namespace

template <typename Number>
Sweeps<Number>::Sweeps(Buffer<Number> pivots) : inverse_pivots(std::move(pivots))
{
  const Executor &executor = inverse_pivots.executor();
  const std::size_t n = inverse_pivots.size();
  parallel_for(executor, n, entrywise(Invert{}, inverse_pivots.data()));
  halfway = handover::vacant_places<Number>(n, executor);
  solution = Buffer<Number>(n, executor);
}

template <typename Number>
void Sweeps<Number>::solve(const Stages &stages, const TrianglePair &triangles, Number *dst,
                           const Number *src)
{
  const SweepVectors<Number> vectors{stages.row_of_slot.data(), src, halfway.data(), inverse_pivots.data(),
                                     solution.data(),           dst};
  sweep<SolveLower>(stages, triangles.lower, vectors);
  sweep<SolveUpper>(stages, triangles.upper, vectors);
}

template class Sweeps<float>;
template class Sweeps<double>;
} // namespace fela::internal
