#pragma once

#include "matrix_free/cell_operator.h"

#include <fela/fe/tensor.h>

namespace fela::matrix_free
{
/// Filled Samples, with the shape functions that go with them.
template <typename Number>
struct SampledCells : Samples<Number>
{
  /// The value and the derivatives of a function in reference coordinates.
  using Jet = SmallVector<4>;

  int dim;
  int n_nodes_1d;
  int n_points_1d;
  int first_part;
  int n_parts;
  const double *weights; ///< And behind them the shape functions' values and then slopes, by point and node.

  FELA_HOST_DEVICE int n_nodes() const { return power(n_nodes_1d, dim); }
  FELA_HOST_DEVICE int n_points() const { return power(n_points_1d, dim); }

  /// The numbers of all points of a cell, for two parts.
  FELA_HOST_DEVICE const Number *between(Index cell, int trial, int test) const
  {
    const int block = (trial - first_part) * n_parts + test - first_part;
    return this->entries + (std::ptrdiff_t{cell - this->first_cell} * n_parts * n_parts + block) * n_points();
  }

  FELA_HOST_DEVICE Jet shape(int node, int q) const
  {
    Jet jet = {1, 1, 1, 1};
    for (int axis = 0; axis < dim; ++axis, node /= n_nodes_1d, q /= n_points_1d)
    {
      const double *value = weights + n_points_1d + q % n_points_1d * n_nodes_1d + node % n_nodes_1d;
      for (int part = 0; part < 4; ++part)
        jet[part] *= part == axis + 1 ? value[n_points_1d * n_nodes_1d] : *value;
    }
    return jet;
  }

  /// Times a trial function's jet, this gives one point's share in its integral with the test function.
  FELA_HOST_DEVICE Jet factors_of_trial(Index cell, int q, const Jet &test) const
  {
    const auto is_used = [&](int part) { return part >= first_part && part < first_part + n_parts; };
    Jet factors = {};
    for (int a = 0; a < 4; ++a)
      for (int b = 0; b < 4; ++b)
        if (is_used(a) && is_used(b))
          factors[a] += between(cell, a, b)[q] * test[b];
    for (int axis = 0; axis < dim; ++axis, q /= n_points_1d)
      factors = weights[q % n_points_1d] * factors;
    return factors;
  }
};

/// Samples the physics on a run of cells at a time: between all pairs of components, or only equal ones.
template <typename Number, typename Use>
void for_each_sample(const CellOperator<Number> &A, bool all_pairs, const Use &use)
{
  const Space &space = *A.space;
  std::vector<double> tables = space.shapes.weights;
  for (const Table *table : {&space.shapes.evaluation.value, &space.shapes.evaluation.slope})
    tables.insert(tables.end(), table->entries.begin(), table->entries.end());
  const Buffer<double> on_device(tables, space.executor());

  const std::size_t per_cell = A.physics->n_parts * A.physics->n_parts * space.points_per_cell();
  const std::size_t run =
      std::min(space.n_cells(), (std::size_t{1} << (space.executor().is_cuda() ? 24 : 21)) / per_cell);
  Buffer<Number> entries(run * per_cell, space.executor());
  for (std::size_t first = 0; first < space.n_cells(); first += run)
    for (int trial = 0; trial < space.n_components; ++trial)
      for (int test = 0; test < space.n_components; ++test)
        if (all_pairs || trial == test)
        {
          const Samples<Number> samples{static_cast<Index>(first),
                                        static_cast<Index>(std::min(run, space.n_cells() - first)), trial,
                                        test, entries.data()};
          A.sample(samples);
          use(SampledCells<Number>{samples, space.dimension(), space.shapes.n_nodes(),
                                   space.shapes.n_points(), A.physics->first_part, A.physics->n_parts,
                                   on_device.data()});
        }
}
} // namespace fela::matrix_free
