#include "multigrid/combine.h"
#include "multigrid/ghost_operators.h"

#include <fela/base/parallel.h>

namespace fela::multigrid
{
namespace
{
template <typename Number>
using Operator = std::unique_ptr<const LevelOperator<Number>>;

template <typename Number>
class GhostedOperator : public LevelOperator<Number>
{
public:
  GhostedOperator(Operator<Number> on_local_nodes, Nodes partitioner, int unknowns_per_node)
      : local(std::move(on_local_nodes)), nodes(std::move(partitioner)), width(unknowns_per_node),
        n_owned(nodes->locally_owned_size() * width),
        ghosted(nodes->n_local_indices() * width, nodes->executor())
  {}

  std::size_t memory_consumption() const override { return local->memory_consumption() + ghosted.bytes(); }

protected:
  Operator<Number> local;
  Nodes nodes;
  int width;
  std::size_t n_owned;
  mutable Buffer<Number> ghosted;
};

template <typename Number>
struct ReadingGhosts : GhostedOperator<Number>
{
  using GhostedOperator<Number>::GhostedOperator;

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    Number *operand = this->ghosted.data();
    auto exchange = this->nodes->update_ghosts_start(x, operand + this->n_owned, this->width);
    this->nodes->executor().copy(operand, x, this->n_owned * sizeof(Number));
    exchange.finish();
    this->local->apply(y, operand, combination);
  }
};

template <typename Number>
struct CombineProduct
{
  Combine<Number> combine;
  const Number *product;
  FELA_HOST_DEVICE void operator()(std::size_t row) const { combine(static_cast<Index>(row), product[row]); }
};

template <typename Number>
struct AddingGhosts : GhostedOperator<Number>
{
  using GhostedOperator<Number>::GhostedOperator;

  void apply(Number *y, const Number *x, const Combination<Number> &combination) const override
  {
    Number *product = this->ghosted.data();
    this->local->apply(product, x, {});
    this->nodes->compress(VectorOperation::add, product, this->width);
    parallel_for(this->nodes->executor(), this->n_owned,
                 CombineProduct<Number>{{y, x, combination}, product});
  }
};
} // namespace

template <typename Number>
Operator<Number> reading_ghosts(Operator<Number> local, const Nodes &columns, int width)
{
  if (!has_neighbours(*columns))
    return local;
  return std::make_unique<ReadingGhosts<Number>>(std::move(local), columns, width);
}

template <typename Number>
Operator<Number> adding_ghosts(Operator<Number> local, const Nodes &rows, int width)
{
  if (!has_neighbours(*rows))
    return local;
  return std::make_unique<AddingGhosts<Number>>(std::move(local), rows, width);
}

template Operator<float> reading_ghosts(Operator<float>, const Nodes &, int);
template Operator<double> reading_ghosts(Operator<double>, const Nodes &, int);
template Operator<float> adding_ghosts(Operator<float>, const Nodes &, int);
template Operator<double> adding_ghosts(Operator<double>, const Nodes &, int);
} // namespace fela::multigrid
