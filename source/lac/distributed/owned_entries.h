#pragma once

#include <fela/base/communicator.h>
#include <fela/lac/vector.h>

#include <vector>

/// For vectors of which each rank holds the entries that it owns. All of this is collective.
namespace fela::internal
{
template <typename Number>
double l2_norm(const Communicator &ranks, const DeviceVector<Number> &v)
{
  return ranks.size() == 1 ? v.l2_norm() : ranks.sum(Squares::of(v.l2_norm())).root();
}

/// The global index of this rank's first entry.
inline std::size_t first_index(const Communicator &ranks, std::size_t n_owned)
{
  return ranks.prefix_sums(n_owned)[ranks.rank()];
}

/// Replaces values on the device by their sums over the ranks, in one reduction.
template <typename T>
void sum_over_ranks(const Communicator &ranks, Buffer<T> &values)
{
  if (ranks.size() == 1)
    return;
  std::vector<T> sums = values.to_host();
  ranks.reduce_each(std::span(sums), Sum<T>{});
  Utilities::CUDA::copy_to_dev(sums, values.data(), values.executor());
}
} // namespace fela::internal
