#pragma once

#include "support/matrices.h"

#include <fela/lac/distributed/sparse_matrix.h>

/// Objects that every rank knows whole, shared out among the ranks of Communicator::world().
namespace fela::test
{
struct Share
{
  /// This rank's part of `n` indices, in whole blocks. The parts differ in size, and from 3 ranks on rank 1
  /// owns nothing.
  explicit Share(std::size_t n, std::size_t block_size = 1);

  std::size_t size() const { return end - first; }

  template <typename T>
  std::vector<T> of(const std::vector<T> &whole) const
  {
    return {whole.begin() + first, whole.begin() + end};
  }

  std::size_t first;
  std::size_t end;
};

template <typename Number = double>
DistributedMatrix<Number> distributed(const HostMatrix &A, std::size_t block_size = 1)
{
  const Share share(A.n_rows(), block_size);
  const Offset before = A.row_starts[share.first];
  std::vector<Offset> starts;
  for (std::size_t row = share.first; row <= share.end; ++row)
    starts.push_back(A.row_starts[row] - before);
  return {share.size(), starts, A.columns.data() + before, A.values.data() + before, Communicator::world()};
}

template <typename Number = double>
DistributedVector<Number> distributed(const Values &whole,
                                      const std::shared_ptr<const Partitioner> &partitioner)
{
  DistributedVector<Number> v(partitioner);
  const auto [first, end] = partitioner->local_range();
  v.owned() = to_device<Number>(Values(whole.begin() + first, whole.begin() + end));
  return v;
}

template <typename Number>
Values gathered(const DistributedVector<Number> &v)
{
  const std::vector<Number> values = v.gather();
  return {values.begin(), values.end()};
}
} // namespace fela::test
