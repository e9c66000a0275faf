#include "multigrid/near_null_space.h"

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
  double *modes;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    const int component = static_cast<int>(row % block_size);
    for (int mode = 0; mode < block_size; ++mode)
      modes[row * count + mode] = mode == component;
    // Rotating about the first node, not the origin, keeps the digits of a mesh that lies far out.
    const auto position = [&](int d) { return coordinates[row - component + d] - coordinates[d]; };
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
} // namespace

Modes standard_modes(std::size_t n_rows, int block_size, const DeviceVector<double> &coordinates,
                     const Executor &executor)
{
  if (block_size == 1)
    return {};
  const bool can_rotate = coordinates.size() == n_rows && block_size <= 3;
  const int count = can_rotate ? block_size * (block_size + 1) / 2 : block_size;
  Modes modes{count, Buffer<double>(n_rows * count, executor)};
  parallel_for(executor, n_rows,
               WriteStandardModes{block_size, count, coordinates.data(), modes.values.data()});
  return modes;
}

Modes given_modes(const std::vector<DeviceVector<double>> &vectors)
{
  const DeviceVector<double> &first = vectors.front();
  Modes modes{static_cast<int>(vectors.size()),
              Buffer<double>(first.size() * vectors.size(), first.executor())};
  for (int mode = 0; mode < modes.count; ++mode)
    parallel_for(first.executor(), first.size(),
                 WriteMode{vectors[mode].data(), modes.count, modes.values.data() + mode});
  return modes;
}

Tentative tentative_prolongation(const std::shared_ptr<const CsrPattern> &aggregates, int block_size,
                                 const Modes &modes, const RowFacts &facts)
{
  const Executor &executor = aggregates->executor();
  Tentative tentative{BlockCsr(aggregates, block_size, modes.count), {modes.count, {}}};
  Buffer<double> &values = tentative.prolongation.values;
  if (modes.is_constant())
  {
    LinearAlgebra::CUDAWrappers::kernel::set(values.data(), 1.0, values.size(), executor);
    return tentative;
  }
  const auto members = transpose_pattern_alone(*aggregates);
  tentative.coarse_modes.values = Buffer<double>(members->n_rows * modes.count * modes.count, executor);
  parallel_teams(executor, members->n_rows, Lanes::for_items(members->mean_row_length() * block_size, 1),
                 Orthonormalise{members->view(), aggregates->row_starts.data(), block_size, modes.count,
                                modes.values.data(), facts.scale.data(), facts.radius.data(), values.data(),
                                tentative.coarse_modes.values.data()});
  return tentative;
}
} // namespace fela::multigrid
