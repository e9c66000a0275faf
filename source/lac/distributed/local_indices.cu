#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>
#include <fela/lac/distributed/sparse_matrix.h>

#include <algorithm>

namespace fela
{
namespace
{
struct Range
{
  Offset first;
  Offset end;
  FELA_HOST_DEVICE bool contains(Offset index) const { return index >= first && index < end; }
};

/// Counts, or lists, the indices in a stretch of the array that lie outside a range.
struct FindOutsiders
{
  static constexpr std::size_t stretch = 32;

  const Offset *indices;
  std::size_t n;
  Range owned;
  Offset *starts;
  Offset *outsiders; // none while counting

  FELA_HOST_DEVICE void operator()(std::size_t s) const
  {
    Offset count = 0;
    for (std::size_t k = s * stretch; k < n && k < (s + 1) * stretch; ++k)
      if (!owned.contains(indices[k]))
      {
        if (outsiders != nullptr)
          outsiders[starts[s] + count] = indices[k];
        ++count;
      }
    if (outsiders == nullptr)
      starts[s] = count;
  }
};

struct MakeLocal
{
  Range owned;
  const types::global_dof_index *ghosts;
  std::size_t n_ghosts;

  FELA_HOST_DEVICE void operator()(Index &local, Offset global) const
  {
    local = static_cast<Index>(
        owned.contains(global)
            ? global - owned.first
            : owned.end - owned.first +
                  lower_bound(ghosts, n_ghosts, static_cast<types::global_dof_index>(global)));
  }
};

std::vector<Offset> find_outsiders(const Buffer<Offset> &indices, Range owned)
{
  const Executor &executor = indices.executor();
  const std::size_t n_stretches = (indices.size() + FindOutsiders::stretch - 1) / FindOutsiders::stretch;
  Buffer<Offset> starts(n_stretches + 1, executor);
  FindOutsiders find{indices.data(), indices.size(), owned, starts.data(), nullptr};
  parallel_for(executor, n_stretches, find);
  counts_to_starts(starts);
  Buffer<Offset> outsiders(starts.read(n_stretches), executor);
  find.outsiders = outsiders.data();
  if (!outsiders.empty())
    parallel_for(executor, n_stretches, find);
  return outsiders.to_host();
}
} // namespace

LocalIndices::LocalIndices(const Buffer<Offset> &global, std::size_t n_owned,
                           const Communicator &communicator, const char *role)
{
  const Executor &executor = global.executor();
  const auto starts = communicator.prefix_sums(static_cast<Offset>(n_owned));
  const Range owned{starts[communicator.rank()], starts[communicator.rank() + 1]};
  std::vector<types::global_dof_index> ghosts;
  communicator.fail_together([&] {
    for (const Offset index : find_outsiders(global, owned))
    {
      require(Range{0, starts.back()}.contains(index), "rank ", communicator.rank(), " has the ", role, ' ',
              index, ", but there are only ", starts.back());
      ghosts.push_back(index);
    }
    indices = Buffer<Index>(global.size(), executor);
  });
  partitioner = std::make_shared<Partitioner>(n_owned, std::move(ghosts), communicator, executor);
  const Buffer<types::global_dof_index> sorted(partitioner->ghost_list(), executor);
  parallel_for(executor, global.size(),
               entrywise(MakeLocal{owned, sorted.data(), sorted.size()}, indices.data(), global.data()));
}
} // namespace fela
