#include "multigrid/coarse_inverse.h"
#include "multigrid/ghost_operators.h"
#include "multigrid/level_matrix.h"
#include "multigrid/row_exchange.h"

#include <fela/lac/block_rows.h>

#include <cmath>
#include <numeric>

namespace fela::multigrid
{
namespace
{
/// Gauss-Jordan elimination in place, with the pivots in order: coarse matrices are definite or nearly so.
struct Invert
{
  BlockView<const double> A;
  int n;
  const double *scale;
  const double *mass;
  double noise;
  double *inverse;

  static std::size_t scratch_bytes(std::size_t n) { return n * (n + 3) * sizeof(double); }

  /// A pivot is the energy of a vector whose other entries stand above it. Masses are lumped, so allow a
  /// margin.
  FELA_HOST_DEVICE bool is_noise(const double *a, const double *length, int k) const
  {
    const double pivot = std::abs(a[k * n + k]);
    if (pivot > 0.1)
      return false;
    double vector_mass = length[k] * length[k];
    for (int i = 0; i < k; ++i)
      vector_mass += a[i * n + k] * length[i] * a[i * n + k] * length[i];
    return pivot <= 16 * noise * vector_mass;
  }

  FELA_HOST_DEVICE double operator()(const Team &team, std::size_t) const
  {
    double *a = team.scratch<double>(), *pivot_row = a + n * n, *pivot_column = pivot_row + n,
           *length = pivot_column + n;
    const Team part = team.split(32);
    const auto for_own_rows = [&](const auto &use) {
      for (int i = team.rank / part.size; i < n; i += team.size / part.size)
        use(i);
    };

    for (int i = team.rank; i < n * n; i += team.size)
      a[i] = 0;
    for (int i = team.rank; i < n; i += team.size)
      length[i] = mass != nullptr ? std::sqrt(mass[i]) * std::abs(scale[i]) : 1;
    team.sync();
    for_own_rows([&](int i) {
      PlainRow(A, i).for_each(
          part, [&](Index column) { return std::abs(scale[column]); },
          [&](Index, Index column, double value, double factor) {
            a[i * n + column] = scale[i] * value * factor;
          });
    });

    for (int k = 0; k < n; ++k)
    {
      team.sync();
      for (int i = team.rank; i < n; i += team.size)
      {
        const double pivot = is_noise(a, length, k) ? 1 : a[k * n + k];
        pivot_row[i] = (i == k ? 1 : a[k * n + i]) / pivot;
        pivot_column[i] = a[i * n + k];
      }
      team.sync();
      for_own_rows([&](int i) {
        for (int j = part.rank; j < n; j += part.size)
          a[i * n + j] = i == k ? pivot_row[j] : (j == k ? 0 : a[i * n + j]) - pivot_column[i] * pivot_row[j];
      });
    }

    double softness = 0;
    for_own_rows([&](int i) {
      double sum = 0;
      for (int j = part.rank; j < n; j += part.size)
      {
        inverse[i * n + j] = a[i * n + j];
        sum += std::abs(a[i * n + j]) * length[j];
      }
      softness = Max<double>{}(softness, part.reduce(sum, Sum<double>{}) * length[i]);
    });
    return softness;
  }
};

/// The same owners, the first of which has all other nodes as its ghosts.
Nodes seen_whole_by_first_owner(const Partitioner &nodes)
{
  std::vector<Partitioner::size_type> all(nodes.in_local_range(0) ? nodes.size() : 0);
  std::iota(all.begin(), all.end(), 0);
  return std::make_shared<Partitioner>(nodes.locally_owned_size(), std::move(all),
                                       nodes.get_mpi_communicator(), nodes.executor());
}
} // namespace

template <typename Number>
CoarseInverse<Number> invert(const BlockCsr &A, const Nodes &nodes, const RowFacts &facts,
                             const Buffer<double> &mass, double noise)
{
  const Executor &executor = A.executor();
  const Nodes gathered = seen_whole_by_first_owner(*nodes);
  const BlockCsr whole = RowExchange::to_ghosts({A.pattern, nodes}, *gathered)(A);
  const Buffer<double> scale = with_ghosts(facts.scale, *gathered, A.height),
                       all_mass = mass.empty() ? Buffer<double>() : with_ghosts(mass, *gathered, A.height);

  // The other ranks add nothing to the result.
  const std::size_t n = whole.n_rows();
  const bool inverts = nodes->in_local_range(0);
  auto values = inverts ? Buffer<double>(n * n, executor) : Buffer<double>::zeros(n * n, executor);
  double softness = 0;
  if (inverts)
    softness = internal::wait_for_result<double>(executor, [&](const auto &post) {
      parallel_teams(
          executor, 1, Block<1024>{Invert::scratch_bytes(n)},
          Invert{whole.view(), static_cast<int>(n), scale.data(), all_mass.data(), noise, values.data()},
          Max<double>{}, post);
    });
  return {reading_ghosts(adding_ghosts(dense_operator<Number>(std::move(values), n), gathered, A.height),
                         gathered, A.height),
          nodes->get_mpi_communicator().max(softness)};
}

template CoarseInverse<float> invert(const BlockCsr &, const Nodes &, const RowFacts &,
                                     const Buffer<double> &, double);
template CoarseInverse<double> invert(const BlockCsr &, const Nodes &, const RowFacts &,
                                      const Buffer<double> &, double);
} // namespace fela::multigrid
