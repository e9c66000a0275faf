#include "matrix_free/coefficients.h"
#include "matrix_free/tensor_product.h"

#include <cmath>

namespace fela::matrix_free
{
namespace
{
template <typename Number>
struct Rearrange
{
  const double *given;
  const Index *cell_order;
  int n_1d;
  int per_cell;
  Number *values;

  /// Returns the value's place if it is not finite.
  FELA_HOST_DEVICE Offset operator()(std::size_t i) const
  {
    const std::size_t cell = i / per_cell;
    const auto q = static_cast<int>(i - cell * per_cell);
    const Offset place = Offset{cell_order[cell]} * per_cell + q;
    const auto value = static_cast<Number>(given[place]);
    values[cell * per_cell + stored_place(q, n_1d, per_cell / n_1d)] = value;
    return std::isfinite(value) ? std::numeric_limits<Offset>::max() : place;
  }
};

template <typename Number>
struct Average
{
  TensorProduct<float> mean;
  const int *places;
  const Number *fine;
  float *coarse;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t cell) const
  {
    const int n_in = mean.n_inputs(), n_out = mean.n_outputs();
    mean(
        team, [&](int i) { return static_cast<float>(fine[cell * n_in + places[i]]); },
        [&](int i, float value) {
          coarse[cell * n_out + stored_place(i, mean.n_out, n_out / mean.n_out)] = value;
        });
  }
};

/// The piecewise linear function that is 1 at one of the points and 0 at the others, and level beyond them.
double hat(const std::vector<double> &points, int peak, double x)
{
  const int neighbour = x < points[peak] ? peak - 1 : peak + 1;
  if (neighbour < 0 || neighbour == std::ssize(points))
    return 1;
  return std::max(0.0, (x - points[neighbour]) / (points[peak] - points[neighbour]));
}

Table weighted_means(const std::vector<double> &from, const std::vector<double> &weights,
                     const std::vector<double> &to)
{
  const auto share = [&](int o, int i) { return weights[i % weights.size()] * hat(to, o, from[i]); };
  return Table::of(static_cast<int>(to.size()), static_cast<int>(from.size()), [&](int o, int i) {
    double total = 0;
    for (int k = 0; k < std::ssize(from); ++k)
      total += share(o, k);
    return share(o, i) / total;
  });
}
} // namespace

template <typename Number>
StoredCoefficient<Number> StoredCoefficient<Number>::of(const Physics::Coefficient &given, const Space &space)
{
  if (given.values == nullptr)
  {
    require(std::isfinite(static_cast<Number>(given.constant)), "the coefficient ", given.constant,
            " is not finite in the operator's precision");
    return {static_cast<Number>(given.constant)};
  }
  const std::size_t n = given.values->size(), n_cells = space.n_cells();
  require(n == n_cells || n == n_cells * space.points_per_cell(), "a coefficient has ", n,
          " values, but there are ", n_cells, " cells and ", n_cells * space.points_per_cell(),
          " quadrature points");
  require_same_executor(given.values->executor(), space.executor());

  const int n_1d = n == n_cells ? 1 : space.shapes.n_points();
  Buffer<Number> values(n, space.executor());
  const std::size_t bad =
      parallel_reduce(space.executor(), n,
                      Rearrange<Number>{given.values->data(), space.cell_order->data(), n_1d,
                                        power(n_1d, space.dimension()), values.data()},
                      Min<Offset>{});
  require(bad >= n, "value ", bad, " of a coefficient is not finite in the operator's precision");
  return {0, n_1d, std::move(values)};
}

template <typename Number>
StoredCoefficient<float> StoredCoefficient<Number>::averaged(const Space &from, const Space &to) const
{
  if (n_1d == 0)
    return {static_cast<float>(constant)};
  const int dim = from.dimension(), n_pieces = from.n_refinements == to.n_refinements ? 1 : 2;
  const std::vector<double> centre = {0.5};
  const std::vector<double> &fine = n_1d == 1 ? centre : from.shapes.points;
  const std::vector<double> &coarse = n_1d == 1 ? centre : to.shapes.points;
  const Table table =
      n_pieces == 1 && fine == coarse
          ? lagrange_values(fine, coarse)
          : weighted_means(in_pieces(n_pieces, fine), n_1d == 1 ? centre : from.shapes.weights, coarse);
  const StoredProduct<float> mean(dim, table, to.executor());
  const Buffer<int> places(fine_places(dim, n_pieces, n_1d, true), to.executor());
  Buffer<float> result(to.n_cells() * mean.view().n_outputs(), to.executor());
  parallel_teams(to.executor(), to.n_cells(), mean.view().teams(),
                 Average<Number>{mean.view(), places.data(), values.data(), result.data()});
  return {0, table.n_rows, std::move(result)};
}

template struct StoredCoefficient<float>;
template struct StoredCoefficient<double>;
} // namespace fela::matrix_free
