#include <fela/lac/partitioner.h>

#include <algorithm>
#include <numeric>

// Who owns and who reads what. The exchanges are in ghost_exchange.cu.

namespace fela::Utilities::MPI
{
namespace
{
/// Checks that the ranks' sets are ranges that follow each other, and returns the size of this one.
std::size_t count_owned(const IndexSet &owned, const IndexSet &ghosts, const Communicator &communicator)
{
  const auto starts = communicator.prefix_sums(owned.n_elements());
  communicator.fail_together([&] {
    const int rank = communicator.rank();
    require(owned.is_contiguous(), "the indices that rank ", rank, " owns are not one range");
    require(starts.back() == owned.size(), "the ranks own ", starts.back(),
            " indices in all, but the set of rank ", rank, " has size ", owned.size());
    require(ghosts.n_elements() == 0 || ghosts.size() == owned.size(), "the set of ghosts has size ",
            ghosts.size(), ", but that of the owned indices ", owned.size());
    if (owned.n_elements() > 0)
      require(owned.nth_index_in_set(0) == starts[rank], "the range of rank ", rank, " starts at ",
              owned.nth_index_in_set(0), ", but those of the ranks before it end at ", starts[rank]);
  });
  return owned.n_elements();
}
} // namespace

Partitioner::Partitioner(size_type size, const Executor &executor) : starts{0, size}, shared(executor) {}

Partitioner::Partitioner(const IndexSet &locally_owned, const IndexSet &ghost_indices,
                         const Communicator &communicator, const Executor &executor)
    : Partitioner(count_owned(locally_owned, ghost_indices, communicator), ghost_indices.get_index_vector(),
                  communicator, executor)
{}

Partitioner::Partitioner(const IndexSet &locally_owned, const Communicator &communicator,
                         const Executor &executor)
    : Partitioner(locally_owned, IndexSet(), communicator, executor)
{}

Partitioner::Partitioner(std::size_t n_owned, std::vector<size_type> ghost_indices,
                         const Communicator &communicator, const Executor &executor)
    : ranks(communicator), starts(communicator.prefix_sums<size_type>(n_owned)),
      ghosts(std::move(ghost_indices)), shared(executor)
{
  std::erase_if(ghosts, [&](size_type index) { return in_local_range(index); });
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  ghosts.shrink_to_fit();
  ranks.fail_together([&] {
    if (!ghosts.empty())
      require(ghosts.back() < size(), "the ghost index ", ghosts.back(), " is not below the size ", size());
    require(n_local_indices() <= max_rows, "rank ", ranks.rank(), " would hold ", n_local_indices(),
            " indices, but one rank can hold at most ", max_rows);
  });
  find_neighbours();
}

void Partitioner::find_neighbours()
{
  std::map<int, std::vector<Index>> wanted;
  for (std::size_t g = 0; g < ghosts.size(); ++g)
  {
    if (owners.empty() || ghosts[g] >= starts[owners.back().rank + 1])
      owners.push_back({owner(ghosts[g]), g, 0});
    ++owners.back().count;
    wanted[owners.back().rank].push_back(static_cast<Index>(ghosts[g] - starts[owners.back().rank]));
  }

  std::vector<Index> indices;
  for (const auto &[reader, its_indices] : ranks.exchange(wanted))
  {
    readers.push_back({reader, indices.size(), its_indices.size()});
    indices.insert(indices.end(), its_indices.begin(), its_indices.end());
  }
  ranks.require(indices.size() <= max_rows, "other ranks keep ", indices.size(), " ghosts of rank ",
                ranks.rank(), ", but at most ", max_rows, " are possible");

  std::vector<Index> positions(indices.size()), firsts;
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::sort(positions, {}, [&](Index position) { return std::pair(indices[position], position); });
  for (std::size_t k = 0; k <= positions.size(); ++k)
    if (k == 0 || k == positions.size() || indices[positions[k]] != indices[positions[k - 1]])
      firsts.push_back(static_cast<Index>(k));
  const Executor home = executor();
  shared = Buffer<Index>(indices, home);
  positions_by_index = Buffer<Index>(positions, home);
  group_starts = Buffer<Index>(firsts, home);
}

IndexSet Partitioner::locally_owned_range() const
{
  IndexSet set(size());
  set.add_range(local_range().first, local_range().second);
  return set;
}

IndexSet Partitioner::ghost_indices() const
{
  IndexSet set(size());
  for (const size_type index : ghosts)
    set.add_index(index);
  return set;
}

int Partitioner::owner(size_type global_index) const
{
  require(global_index < size(), "index ", global_index, " is not below the size ", size());
  return static_cast<int>(std::ranges::upper_bound(starts, global_index) - starts.begin()) - 1;
}

bool Partitioner::is_ghost_entry(size_type global_index) const
{
  return std::ranges::binary_search(ghosts, global_index);
}

Index Partitioner::global_to_local(size_type global_index) const
{
  if (in_local_range(global_index))
    return static_cast<Index>(global_index - local_range().first);
  const auto ghost = std::ranges::lower_bound(ghosts, global_index);
  require(ghost != ghosts.end() && *ghost == global_index, "index ", global_index,
          " is neither owned by rank ", ranks.rank(), " nor one of its ghosts");
  return static_cast<Index>(locally_owned_size() + (ghost - ghosts.begin()));
}

Partitioner::size_type Partitioner::local_to_global(std::size_t local_index) const
{
  require(local_index < n_local_indices(), "rank ", ranks.rank(), " has ", n_local_indices(),
          " local indices, and so no number ", local_index);
  return local_index < locally_owned_size() ? local_range().first + local_index
                                            : ghosts[local_index - locally_owned_size()];
}

bool Partitioner::has_same_owners(const Partitioner &other) const
{
  return this == &other || (starts == other.starts && ranks == other.ranks);
}

bool Partitioner::is_compatible(const Partitioner &other) const
{
  return this == &other || (has_same_owners(other) && ghosts == other.ghosts);
}
} // namespace fela::Utilities::MPI
