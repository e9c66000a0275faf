#include "driver/gathered_factors.h"

#include <numeric>

namespace fela::internal
{
namespace
{
/// On rank 0, all ranks' items one after another.
template <typename T>
std::vector<T> joined(const Communicator &ranks, std::vector<T> own)
{
  std::map<int, std::vector<T>> outgoing;
  outgoing[0] = std::move(own);
  std::vector<T> all;
  for (const auto &[sender, items] : ranks.exchange(outgoing))
    all.insert(all.end(), items.begin(), items.end());
  return all;
}
} // namespace

template <typename Number>
GatheredFactors<Number>::GatheredFactors(
    const DistributedMatrix<Number> &A,
    FunctionRef<Factors(const CUDAWrappers::SparseMatrix<Number> &)> factorise)
    : rows(A.row_partitioner())
{
  if (A.whole() != nullptr)
  {
    factors = factorise(*A.whole());
    return;
  }
  require(A.m() <= max_rows, "cannot gather ", A.m(), " rows on one rank for the direct solver");
  const Communicator &ranks = rows->get_mpi_communicator();
  const CsrMatrix<Number> &own = A.local().csr();
  std::vector<Offset> lengths = own.pattern->row_starts.to_host();
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  if (ranks.rank() > 0)
    lengths.erase(lengths.begin());
  std::vector<Offset> starts = joined(ranks, std::move(lengths));
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<Index> columns = own.pattern->columns.to_host();
  for (Index &column : columns)
    column = static_cast<Index>(rows->local_to_global(column));
  columns = joined(ranks, std::move(columns));
  const std::vector<Number> values = joined(ranks, own.values.to_host());
  ranks.fail_together([&] {
    if (ranks.rank() == 0)
      factors = factorise({A.m(), A.m(), starts, columns, values, A.executor()});
  });
}

template <typename Number>
void GatheredFactors<Number>::solve(DeviceVector<Number> &x, const DeviceVector<Number> &b) const
{
  const Communicator &ranks = rows->get_mpi_communicator();
  if (ranks.size() == 1)
  {
    factors.solve(x, b);
    return;
  }
  const std::vector<Partitioner::Neighbour> first_rank{{0, 0, b.size()}};
  std::vector<Partitioner::Neighbour> all_ranks;
  if (const auto &starts = rows->rank_starts(); ranks.rank() == 0)
    for (int rank = 0; rank < ranks.size(); ++rank)
      all_ranks.push_back({rank, starts[rank], starts[rank + 1] - starts[rank]});

  const Executor &executor = rows->executor();
  DeviceVector<Number> whole_b(factors.m(), executor), whole_x = whole_b;
  start_transfer(ranks, executor, first_rank, b.data(), all_ranks, whole_b.data(), sizeof(Number)).finish();
  bool has_failed = false;
  try
  {
    if (ranks.rank() == 0)
      factors.solve(whole_x, whole_b);
  }
  catch (const NoConvergence &)
  {
    has_failed = true;
  }
  if (ranks.broadcast(has_failed))
    throw NoConvergence(1, std::numeric_limits<double>::quiet_NaN(), Verdict::not_finite);
  start_transfer(ranks, executor, all_ranks, whole_x.data(), first_rank, x.data(), sizeof(Number)).finish();
}

template class GatheredFactors<float>;
template class GatheredFactors<double>;
} // namespace fela::internal
