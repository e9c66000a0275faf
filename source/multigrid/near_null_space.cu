#include "multigrid/near_null_space.h"
#include "multigrid/row_exchange.h"

#include <fela/lac/kernels.h>
#include <fela/lac/rows.h>

#include <cmath>

namespace fela::multigrid
{
namespace
{
struct WriteStandardModes
{
  int block_size;
  int count;
  const double *coordinates;
  const double *first_node;
  double *modes;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    const int component = static_cast<int>(row % block_size);
    for (int mode = 0; mode < block_size; ++mode)
      modes[row * count + mode] = mode == component;
    // Rotating about the first node, not the origin, keeps the digits of a mesh that lies far out.
    const auto position = [&](int d) { return coordinates[row - component + d] - first_node[d]; };
    for (int from = 0; from < count - block_size; ++from)
    {
      const int to = (from + 1) % block_size;
      modes[row * count + block_size + from] = component == from ? -position(to)
                                               : component == to ? position(from)
                                                                 : 0;
    }
  }
};

struct WriteMode
{
  const double *vector;
  int count;
  double *first;
  FELA_HOST_DEVICE void operator()(std::size_t row) const { first[row * count] = vector[row]; }
};

/// A QR factorisation of an aggregate's piece of the modes by Gram-Schmidt, in the inner product of the
/// diagonal.
struct Orthonormalise
{
  PatternView members;
  const Offset *tentative_starts;
  int block_size;
  int count;
  const double *modes;
  const double *scale;
  const float *radius;
  double *tentative;
  double *coarse_modes;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t aggregate) const
  {
    // A member of the team always gets the same rows, so none waits for another's writes.
    const auto for_each_row = [&](const auto &use) {
      for (Index i = team.rank, n = members.length(aggregate) * block_size; i < n; i += team.size)
      {
        const Index node = members.columns[members.begin(aggregate) + i / block_size];
        use(std::size_t{1} * node * block_size + i % block_size,
            tentative + (tentative_starts[node] * block_size + i % block_size) * count);
      }
    };
    const auto dot = [&](int a, int b) {
      double sum = 0;
      for_each_row([&](std::size_t, const double *q) { sum += q[a] * q[b]; });
      return team.reduce(sum, Sum<double>{});
    };

    // A fixed component of an otherwise free node must not move with the others.
    for_each_row([&](std::size_t row, double *q) {
      for (int mode = 0; mode < count; ++mode)
        q[mode] = radius[row] >= RowFacts::least_coupled_radius
                      ? modes[row * count + mode] / std::abs(scale[row])
                      : 0;
    });

    double *R = coarse_modes + aggregate * count * count;
    for (int mode = 0; mode < count; ++mode)
    {
      double removed = 0;
      for (int earlier = 0; earlier < mode; ++earlier)
      {
        const double share = dot(earlier, mode);
        removed += share * share;
        for_each_row([&](std::size_t, double *q) { q[mode] -= share * q[earlier]; });
        if (team.is_leader())
        {
          R[earlier * count + mode] = share;
          R[mode * count + earlier] = 0;
        }
      }
      // In a short aggregate a mode may depend on the others. Its column is then zero, and its coarse unknown
      // idle.
      const double remaining = dot(mode, mode), norm = remaining > 1e-14 * removed ? std::sqrt(remaining) : 0;
      for_each_row([&](std::size_t, double *q) { q[mode] = norm > 0 ? q[mode] / norm : 0; });
      if (team.is_leader())
        R[mode * count + mode] = norm;
    }

    for_each_row([&](std::size_t row, double *q) {
      for (int mode = 0; mode < count; ++mode)
        q[mode] *= std::abs(scale[row]);
    });
  }
};

/// The coordinates of the first node of all, on every rank. They may be followed by others.
Buffer<double> first_node_of(const Partitioner &nodes, const Buffer<double> &coordinates, int dimension)
{
  if (!is_distributed(nodes))
    return borrowed(coordinates);
  const auto own = coordinates.copy_of_first(coordinates.empty() ? 0 : dimension).to_host();
  return Buffer<double>(nodes.get_mpi_communicator().broadcast(own, nodes.owner(0)), nodes.executor());
}

struct Factors
{
  BlockCsr Q;
  Buffer<double> R; ///< A square for each aggregate.
};

Factors factorise(const std::shared_ptr<const CsrPattern> &aggregates, int block_size, const Modes &modes,
                  const RowFacts &facts)
{
  const Executor &executor = aggregates->executor();
  BlockCsr Q(aggregates, block_size, modes.count);
  const auto members = transpose_pattern_alone(*aggregates);
  Buffer<double> R(members->n_rows * modes.count * modes.count, executor);
  parallel_teams(executor, members->n_rows, Lanes::for_items(members->mean_row_length() * block_size, 1),
                 Orthonormalise{members->view(), aggregates->row_starts.data(), block_size, modes.count,
                                modes.values.data(), facts.scale.data(), facts.radius.data(), Q.values.data(),
                                R.data()});
  return {std::move(Q), std::move(R)};
}

template <typename T>
Buffer<T> ones(std::size_t n, const Executor &executor)
{
  Buffer<T> values(n, executor);
  LinearAlgebra::CUDAWrappers::kernel::set(values.data(), T{1}, n, executor);
  return values;
}

/// Each rank has factorised its own members of an aggregate. The owner stacks their triangles and factorises
/// those, which gives the whole aggregate's R, and for each rank a square that completes its Q.
Factors join_pieces(const Factors &own, const Partitioner &aggregates)
{
  const Executor &executor = aggregates.executor();
  const int count = own.Q.width;
  const std::size_t square = std::size_t{1} * count * count, n_local = aggregates.n_local_indices(),
                    owned_values = aggregates.locally_owned_size() * square;
  const auto pieces = owners_of_pieces(aggregates);
  Modes stacked{count, Buffer<double>(pieces->n_rows * square, executor)};
  executor.copy(stacked.values.data(), own.R.data(), own.R.bytes());
  Route::to_owners(aggregates)
      .carry(own.R.data() + owned_values, stacked.values.data() + own.R.size(), square);

  const std::size_t n_rows = pieces->n_rows * count;
  Factors joined =
      factorise(pieces, count, stacked, {ones<double>(n_rows, executor), {}, ones<float>(n_rows, executor)});
  BlockCsr squares(
      std::make_shared<CsrPattern>(CsrPattern{n_local, n_local, sequence<Offset>(n_local + 1, executor),
                                              sequence<Index>(n_local, executor)}),
      count, count);
  executor.copy(squares.values.data(), joined.Q.values.data(), owned_values * sizeof(double));
  Route::to_ghosts(aggregates)
      .carry(joined.Q.values.data() + owned_values, squares.values.data() + owned_values, square);
  return {multiply_values(own.Q, squares, {own.Q.pattern, 1}), std::move(joined.R)};
}
} // namespace

Modes standard_modes(const Partitioner &nodes, int block_size, const Buffer<double> &coordinates,
                     int dimension)
{
  if (block_size == 1)
    return {1, {}, true};
  const bool can_rotate = dimension == block_size;
  const int count = can_rotate ? block_size * (block_size + 1) / 2 : block_size;
  const std::size_t n_rows = nodes.locally_owned_size() * block_size;
  const Buffer<double> first_node =
      can_rotate ? first_node_of(nodes, coordinates, dimension) : Buffer<double>();
  Modes modes{count, Buffer<double>(n_rows * count, nodes.executor())};
  parallel_for(
      nodes.executor(), n_rows,
      WriteStandardModes{block_size, count, coordinates.data(), first_node.data(), modes.values.data()});
  return modes;
}

Modes given_modes(const std::vector<Buffer<double>> &vectors, const Executor &executor)
{
  const std::size_t n = vectors.front().size();
  Modes modes{static_cast<int>(vectors.size()), Buffer<double>(n * vectors.size(), executor)};
  for (int mode = 0; mode < modes.count; ++mode)
    parallel_for(executor, n, WriteMode{vectors[mode].data(), modes.count, modes.values.data() + mode});
  return modes;
}

Tentative tentative_prolongation(const OwnedRows &aggregates, const Partitioner &nodes, int block_size,
                                 const Modes &modes, const RowFacts &facts)
{
  Factors factors;
  if (modes.is_constant)
    factors.Q = {aggregates.pattern, 1, 1, ones<double>(aggregates.pattern->n_entries(), nodes.executor())};
  else
    factors = factorise(aggregates.pattern, block_size, modes, facts);
  Nodes columns = aggregates.columns;
  if (is_distributed(nodes))
  {
    if (!modes.is_constant)
      factors = join_pieces(factors, *columns);
    const RowExchange ghost_rows = RowExchange::to_ghosts(aggregates, nodes);
    columns = ghost_rows.result().columns;
    factors.Q = ghost_rows(factors.Q);
    if (!modes.is_constant && has_neighbours(*columns))
      factors.R = with_ghosts(factors.R, *columns, modes.count * modes.count);
  }
  return {std::move(factors.Q), columns, {modes.count, std::move(factors.R), modes.is_constant}};
}
} // namespace fela::multigrid
