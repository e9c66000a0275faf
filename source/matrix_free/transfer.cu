#include "matrix_free/tensor_product.h"
#include "matrix_free/transfer.h"

#include <fela/base/scan_and_sort.h>

namespace fela::matrix_free
{
namespace
{
/// The fine slots of a coarse cell. A node has a slot in each of its cells, and they share its weight.
struct FineSlots
{
  const int *places;
  int per_cell;
  const Index *sources;
  const float *weights; // by source

  FELA_HOST_DEVICE Index at(std::size_t item, int i) const
  {
    return static_cast<Index>(item) * per_cell + places[i];
  }
  FELA_HOST_DEVICE float weight(Index slot) const { return weights[sources[slot]]; }
};

template <bool prolongates>
struct TransferCell
{
  TensorProduct<float> product;
  FineSlots fine;
  Operand<float> operand;
  float *results;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t item) const
  {
    const Index first = static_cast<Index>(item) * (prolongates ? product.n_inputs() : product.n_outputs());
    if constexpr (prolongates)
      product(
          team, [&](int i) { return operand[first + i]; },
          [&](int i, float value) { results[fine.at(item, i)] = fine.weight(fine.at(item, i)) * value; });
    else
      product(
          team, [&](int i) { return fine.weight(fine.at(item, i)) * operand[fine.at(item, i)]; },
          [&](int i, float value) { results[first + i] = value; });
  }
};

template <bool prolongates>
class Transfer : public multigrid::LevelOperator<float>
{
public:
  Transfer(const ScaledLevel &source, const ScaledLevel &target, const Coarsening &coarsening,
           Buffer<float> by_source)
      : from(source), to(target), n_items(coarsening.space->n_cells() * coarsening.space->n_components),
        product(fine().dimension(),
                prolongates ? coarsening.interpolation : coarsening.interpolation.transposed(),
                fine().executor()),
        places(fine_places(fine().dimension(), coarsening.n_pieces, fine().shapes.n_nodes(), false),
               fine().executor()),
        weights(std::move(by_source))
  {}

  void apply(float *y, const float *x, const multigrid::Combination<float> &combination) const override
  {
    const FineSlots slots{places.data(), static_cast<int>(places.size()), fine().slots->sources.data(),
                          weights.data()};
    parallel_teams(
        fine().executor(), n_items, product.view().teams(),
        TransferCell<prolongates>{product.view(), slots, from.A.traffic.read(x), to.A.traffic.results()});
    to.A.traffic.sum({y, nullptr, combination, prolongates ? nullptr : to.inverse_diagonal.data()});
  }

  std::size_t memory_consumption() const override { return weights.bytes(); }

private:
  const Space &fine() const { return *(prolongates ? to : from).A.space; }

  const ScaledLevel &from;
  const ScaledLevel &to;
  std::size_t n_items;
  StoredProduct<float> product;
  Buffer<int> places;
  Buffer<float> weights;
};

struct CountSlots
{
  SlotView map;
  float *counts;

  FELA_HOST_DEVICE void operator()(std::size_t dof) const
  {
    const auto source = static_cast<Index>(dof);
    Index n = map.lists.length(source);
    while (n > 0 && map.lists.slot(source, n - 1) >= map.n_cell_slots)
      --n;
    counts[dof] = static_cast<float>(n);
  }
};

struct Weigh
{
  FELA_HOST_DEVICE void operator()(float &share, float &unscaling_share, float inverse_diagonal) const
  {
    share = share > 0 ? 1 / share : 0;
    unscaling_share = share / inverse_diagonal;
  }
};
} // namespace

void add_transfers(multigrid::Level<float> &level, const ScaledLevel &fine, const ScaledLevel &coarse,
                   const Coarsening &coarsening)
{
  const SlotMap &map = *fine.A.space->slots;
  const Executor &executor = map.executor();
  auto shares = Buffer<float>::zeros(map.n_sources(), executor), unscaling_shares = shares.clone();
  parallel_for(executor, map.n_local(), CountSlots{map.view(), shares.data()});
  map.partitioner->compress(VectorOperation::add, shares.data());
  map.partitioner->update_ghosts(shares.data());
  parallel_for(executor, map.n_local(),
               entrywise(Weigh{}, shares.data(), unscaling_shares.data(), fine.inverse_diagonal.data()));
  level.prolongation = std::make_unique<Transfer<true>>(coarse, fine, coarsening, std::move(shares));
  level.restriction =
      std::make_unique<Transfer<false>>(fine, coarse, coarsening, std::move(unscaling_shares));
}
} // namespace fela::matrix_free
