#include "preconditioners/incomplete/run_in_order.h"
#include "preconditioners/incomplete/sweeps.h"

#include <fela/base/streaming.h>

namespace fela::internal
{
namespace
{
template <typename Stored>
struct TriangleView : SliceLayout
{
  const Index *columns;
  const Stored *values;

  /// A row's product with unknowns that may still be on their way.
  template <typename Number>
  FELA_HOST_DEVICE Number product(const Team &team, const Row &entries, const Number *unknowns) const
  {
    // Layers are loaded in batches, the short one first: when the last unknown arrives, all else is at hand.
    constexpr int batch = 8;
    Number sum = 0;
    for (int lane = team.rank; lane < lanes; lane += team.size)
      for (Index layer = -(-entries.depth & (batch - 1)); layer < entries.depth; layer += batch)
      {
        const Offset first = entries.first + Offset{layer} * layer_size() + lane;
        Index column[batch];
        Stored value[batch];
        for (int k = 0; k < batch; ++k)
        {
          column[k] = layer + k < 0 ? -1 : load_once(columns + (first + k * layer_size()));
          value[k] = layer + k < 0 ? Stored{0} : load_once(values + (first + k * layer_size()));
        }
        Number unknown[batch];
        handover::await(unknown, unknowns, column);
        for (int k = 0; k < batch; ++k)
          sum += static_cast<Number>(value[k]) * unknown[k];
      }
    return team.reduce(sum, Sum<Number>{});
  }
};

template <typename Number>
struct SweepVectors
{
  const Index *row_of_slot;
  const Number *src;
  Number *halfway;
  const Number *pivots;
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
    const Number given = team.is_leader() ? this->halfway[slot] / this->pivots[slot] : Number{0};
    const Number result = given - U.product(team, entries, this->solution);
    if (!team.is_leader())
      return;
    handover::publish(this->solution[slot], result);
    handover::vacate(this->halfway[slot]);
    if (row >= 0)
      this->dst[row] = result;
  }
};

template <template <typename, typename> typename Solve, typename Number>
void sweep(const Stages &stages, const Triangle &triangle, const SweepVectors<Number> &vectors)
{
  // Loading a row takes as long as passing a result through a few stages.
  const WorkOrder order = stages.work_order(stages.lanes, 8, triangle.side == Side::upper);
  std::visit(
      [&]<typename Stored>(const Buffer<Stored> &values) {
        run_in_order(stages.executor(), order,
                     Solve<Number, Stored>{
                         vectors, {triangle.layout(stages), triangle.columns.data(), values.data()}});
      },
      triangle.values);
}
} // namespace

template <typename Number>
Sweeps<Number>::Sweeps(Buffer<Number> diagonal)
    : pivots(std::move(diagonal)), halfway(handover::vacant_places<Number>(pivots.size(), pivots.executor())),
      solution(pivots.size(), pivots.executor())
{}

template <typename Number>
void Sweeps<Number>::solve(const Stages &stages, const TrianglePair &triangles, Number *dst,
                           const Number *src)
{
  const SweepVectors<Number> vectors{stages.row_of_slot.data(), src, halfway.data(), pivots.data(),
                                     solution.data(),           dst};
  sweep<SolveLower>(stages, triangles.lower, vectors);
  sweep<SolveUpper>(stages, triangles.upper, vectors);
}

template class Sweeps<float>;
template class Sweeps<double>;
} // namespace fela::internal
