#include "multigrid/aggregation.h"
#include "multigrid/roots.h"

#include <fela/base/scan_and_sort.h>
#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/kernels.h>

namespace fela::multigrid
{
namespace
{
struct Totals
{
  Index n_members;
  Index n_roots;
  FELA_HOST_DEVICE friend Totals operator+(Totals a, Totals b)
  {
    return {a.n_members + b.n_members, a.n_roots + b.n_roots};
  }
};

template <typename Root>
struct CountMembers
{
  const Root *roots;
  Root first_node;
  Offset *is_member;
  Root *is_root;

  FELA_HOST_DEVICE Totals operator()(std::size_t node) const
  {
    const Totals own{roots[node] != no_root, roots[node] == first_node + static_cast<Root>(node)};
    is_member[node] = own.n_members;
    is_root[node] = own.n_roots;
    return own;
  }
};

/// Lists the members' roots, or the numbers of those if there are any.
template <typename Root>
struct ListMember
{
  const Root *roots;
  const Root *number_of_root;
  const Offset *starts;
  Root *list;

  FELA_HOST_DEVICE void operator()(std::size_t node) const
  {
    if (const Root root = roots[node]; root != no_root)
      list[starts[node]] = number_of_root != nullptr ? number_of_root[root] : root;
  }
};

/// How many aggregates this rank owns once ranks that follow each other have pooled theirs on the first of
/// them.
std::size_t pooled_share(const std::vector<Offset> &rank_starts, int rank, std::size_t fewest_per_rank)
{
  const int n_ranks = static_cast<int>(rank_starts.size()) - 1;
  for (int first = 0, end = 0; first <= rank; first = end)
  {
    const auto pooled = [&] { return static_cast<std::size_t>(rank_starts[end] - rank_starts[first]); };
    for (++end; end < n_ranks && pooled() > 0 && pooled() < fewest_per_rank;)
      ++end;
    if (first == rank)
      return pooled();
  }
  return 0;
}

/// Asks the roots' ranks for the numbers of their aggregates.
LocalIndices look_up_aggregates(const Buffer<Offset> &roots, const Buffer<Offset> &roots_before,
                                Offset n_owned_roots, const Partitioner &nodes, std::size_t fewest_per_rank)
{
  namespace kernel = LinearAlgebra::CUDAWrappers::kernel;
  const Executor &executor = nodes.executor();
  const Communicator &communicator = nodes.get_mpi_communicator();
  const std::vector<Offset> rank_starts = communicator.prefix_sums(n_owned_roots);
  const LocalIndices local_roots(roots, nodes.locally_owned_size(), communicator);

  Buffer<Offset> numbers(local_roots.partitioner->n_local_indices(), executor);
  executor.copy(numbers.data(), roots_before.data(), nodes.locally_owned_size() * sizeof(Offset));
  kernel::vec_add(numbers.data(), rank_starts[communicator.rank()], nodes.locally_owned_size(), executor);
  local_roots.partitioner->update_ghosts(numbers.data());

  Buffer<Offset> aggregates(roots.size(), executor);
  kernel::gather(aggregates.data(), local_roots.indices.data(), numbers.const_data(), roots.size(), executor);
  return {aggregates, pooled_share(rank_starts, communicator.rank(), fewest_per_rank), communicator};
}

template <typename Root>
OwnedRows number_aggregates(const Buffer<Root> &roots, const Partitioner &nodes,
                            [[maybe_unused]] std::size_t fewest_per_rank)
{
  constexpr bool has_all_roots = std::is_same_v<Root, Index>;
  const Executor &executor = nodes.executor();
  const std::size_t n = nodes.locally_owned_size();
  Buffer<Offset> starts(n + 1, executor);
  Buffer<Root> roots_before(n + 1, executor);
  const Totals totals =
      parallel_reduce(executor, n,
                      CountMembers<Root>{roots.data(), static_cast<Root>(nodes.local_range().first),
                                         starts.data(), roots_before.data()},
                      Sum<Totals>{});
  counts_to_starts(starts);
  counts_to_starts(roots_before);
  Buffer<Root> list(totals.n_members, executor);
  parallel_for(executor, n,
               ListMember<Root>{roots.data(), has_all_roots ? roots_before.data() : nullptr, starts.data(),
                                list.data()});

  const auto rows = [&](Buffer<Index> columns, const Nodes &aggregates) -> OwnedRows {
    return {std::make_shared<CsrPattern>(
                CsrPattern{n, aggregates->n_local_indices(), std::move(starts), std::move(columns)}),
            aggregates};
  };
  if constexpr (has_all_roots)
    return rows(std::move(list), std::make_shared<Partitioner>(totals.n_roots, executor));
  else
  {
    LocalIndices aggregates = look_up_aggregates(list, roots_before, totals.n_roots, nodes, fewest_per_rank);
    return rows(std::move(aggregates.indices), aggregates.partitioner);
  }
}
} // namespace

OwnedRows aggregate(const CsrPattern &pattern, const Partitioner &nodes, const Couplings &couplings,
                    std::size_t fewest_per_rank)
{
  return is_distributed(nodes)
             ? number_aggregates(find_roots<Offset>(pattern, nodes, couplings), nodes, fewest_per_rank)
             : number_aggregates(find_roots<Index>(pattern, nodes, couplings), nodes, fewest_per_rank);
}
} // namespace fela::multigrid
