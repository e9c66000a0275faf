#include <fela/multigrid/cycle.h>

#include <cmath>
#include <numbers>

namespace fela::multigrid
{
std::vector<double> chebyshev_weights(int degree, double lower, double upper)
{
  std::vector<double> weights(degree);
  for (int i = 0; i < degree; ++i)
    weights[i] = 2 / (upper + lower + (upper - lower) * std::cos(std::numbers::pi * (i + 0.5) / degree));
  return weights;
}

template <typename Number>
Cycle<Number>::Cycle(std::vector<Level<Number>> all_levels, const Executor &executor)
    : levels(std::move(all_levels))
{
  for (std::size_t depth = 0; depth < levels.size(); ++depth)
  {
    const std::size_t n = levels[depth].size,
                      n_coarse = depth + 1 < levels.size() ? levels[depth + 1].size : 0;
    workspaces.push_back(
        {Buffer<Number>(n_coarse, executor), {Buffer<Number>(n, executor), Buffer<Number>(n, executor)}});
  }
}

template <typename Number>
const Number *Cycle<Number>::descend(std::size_t depth, const Number *b) const
{
  const Level<Number> &level = levels[depth];
  Workspace &work = workspaces[depth];
  if (level.inverse)
  {
    level.inverse->apply(work.x[0].data(), b, {});
    return work.x[0].data();
  }

  // The iterate is factor · x, so the first step, from zero to weight · b, costs nothing.
  const Number *x = b;
  auto factor = static_cast<Number>(level.weights.front());
  const auto spare = [&] { return work.x[x == work.x[0].data() ? 1 : 0].data(); };
  const auto advance = [&](const LevelOperator<Number> &op, const Number *operand,
                           const Combination<Number> &combination) {
    op.apply(spare(), operand, combination);
    x = spare();
    factor = 1;
  };
  const auto smooth = [&](std::size_t first_step) {
    for (std::size_t step = first_step; step < level.weights.size(); ++step)
    {
      const auto weight = static_cast<Number>(level.weights[step]);
      advance(*level.matrix, x, {-weight * factor, b, weight, factor});
    }
  };

  smooth(1);
  for (int correction = 0; correction < level.n_corrections; ++correction)
  {
    if (level.prolongation)
    {
      Number *residual = spare();
      level.matrix->apply(residual, x, {-factor, b, 1});
      level.restriction->apply(work.b.data(), residual, {});
      advance(*level.prolongation, descend(depth + 1, work.b.data()),
              {static_cast<Number>(level.correction_factor), x, factor});
    }
    smooth(0);
  }
  return x;
}

template <typename Number>
std::size_t Cycle<Number>::memory_consumption() const
{
  std::size_t bytes = 0;
  for (const Level<Number> &level : levels)
    for (const auto *op : {&level.matrix, &level.prolongation, &level.restriction, &level.inverse})
      bytes += *op ? (*op)->memory_consumption() : 0;
  for (const Workspace &work : workspaces)
    bytes += work.b.bytes() + 2 * work.x[0].bytes();
  return bytes;
}

template class Cycle<float>;
template class Cycle<double>;
} // namespace fela::multigrid
