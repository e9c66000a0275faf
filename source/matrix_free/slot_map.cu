#include "base/selection.h"
#include "fe/incidence.h"
#include "matrix_free/slot_map.h"

#include <fela/base/scan_and_sort.h>
#include <fela/lac/kernels.h>

namespace fela::matrix_free
{
namespace
{
struct IsFlagged
{
  const std::uint8_t *flags;
  FELA_HOST_DEVICE bool operator()(std::size_t i) const { return flags[i] != 0; }
};

/// Counts a tie's entries, or once there is room for them, copies them.
struct CopyTie
{
  CsrView<double> all;
  const Index *dofs;
  Offset *starts;
  Index *columns = nullptr;
  double *weights = nullptr;

  FELA_HOST_DEVICE void operator()(std::size_t tie) const
  {
    Offset count = 0;
    for (Offset k = all.begin(dofs[tie]); k < all.end(dofs[tie]); ++k)
      if (all.values[k] != 0)
      {
        if (columns != nullptr)
        {
          columns[starts[tie] + count] = all.columns[k];
          weights[starts[tie] + count] = all.values[k];
        }
        ++count;
      }
    if (columns == nullptr)
      starts[tie] = count;
  }
};

struct RenumberGhost
{
  Index n_owned;
  const Index *ghosts;
  FELA_HOST_DEVICE void operator()(Index &dof) const { dof = dof < n_owned ? dof : ghosts[dof - n_owned]; }
};

struct PointToTie
{
  const Index *tied_dofs;
  Index n_local;
  Index *source_of_dof;

  FELA_HOST_DEVICE void operator()(std::size_t tie) const
  {
    source_of_dof[tied_dofs[tie]] = n_local + static_cast<Index>(tie);
  }
};
} // namespace

Buffer<Index> constrained_dofs(const AffineConstraints::Closed &constraints)
{
  const Buffer<std::uint8_t> &flags = constraints.is_constrained;
  return internal::positions_where(flags.executor(), flags.size(), IsFlagged{flags.data()});
}

void number_in_reach(Buffer<Index> &dofs, const AffineConstraints::Closed &constraints)
{
  if (constraints.reach == constraints.partitioner)
    return;
  std::vector<Index> ghosts;
  for (const types::global_dof_index ghost : constraints.partitioner->ghost_list())
    ghosts.push_back(constraints.reach->global_to_local(ghost));
  const Buffer<Index> on_device(ghosts, dofs.executor());
  const auto n_owned = static_cast<Index>(constraints.reach->locally_owned_size());
  parallel_for(dofs.executor(), dofs.size(),
               entrywise(RenumberGhost{n_owned, on_device.data()}, dofs.data()));
}

Ties Ties::of(const AffineConstraints::Closed &constraints)
{
  const Executor &executor = constraints.is_constrained.executor();
  Buffer<Index> dofs = constrained_dofs(constraints);
  const std::size_t n = dofs.size();
  CsrPattern pattern{n, constraints.reach->n_local_indices(), Buffer<Offset>::zeros(n + 1, executor),
                     Buffer<Index>(executor)};
  Buffer<double> weights(executor);
  if (constraints.has_entries() && n > 0)
  {
    CopyTie copy{constraints.weights.csr().view(), dofs.data(), pattern.row_starts.data()};
    parallel_for(executor, n, copy);
    counts_to_starts(pattern.row_starts);
    pattern.columns = Buffer<Index>(pattern.row_starts.read(n), executor);
    weights = Buffer<double>(pattern.n_entries(), executor);
    copy.columns = pattern.columns.data();
    copy.weights = weights.data();
    parallel_for(executor, weights.empty() ? 0 : n, copy);
  }
  number_in_reach(dofs, constraints);
  return {std::move(dofs), {std::make_shared<const CsrPattern>(std::move(pattern)), std::move(weights)}};
}

SlotMap::SlotMap(const Buffer<Index> &slot_dofs, std::shared_ptr<const Partitioner> local_unknowns,
                 Ties constraints)
    : partitioner(std::move(local_unknowns)), ties(std::move(constraints)), n_cell_slots(slot_dofs.size())
{
  const Executor &home = executor();
  const std::size_t n_slots = n_cell_slots + ties.n_entries() + ties.size();
  require(std::max(n_slots, n_sources()) <= max_rows, "the cells' ", n_cell_slots, " unknowns and ",
          ties.size(), " constraints exceed the limit of ", max_rows);

  Buffer<Index> source_of_dof = sequence<Index>(n_local(), home);
  parallel_for(home, ties.size(),
               PointToTie{ties.dofs.data(), static_cast<Index>(n_local()), source_of_dof.data()});
  sources = Buffer<Index>(n_slots, home);
  LinearAlgebra::CUDAWrappers::kernel::gather(sources.data(), slot_dofs.data(), source_of_dof.const_data(),
                                              n_cell_slots, home);
  const Buffer<Index> &masters = ties.weights.pattern->columns;
  home.copy(sources.data() + n_cell_slots, masters.data(), masters.bytes());
  home.copy(sources.data() + n_cell_slots + masters.size(), ties.dofs.data(), ties.dofs.bytes());

  lists = SlotLists(internal::cells_of_nodes(sources, 1, n_sources()));
}

SlotView SlotMap::view() const
{
  return {static_cast<Index>(n_local()),
          static_cast<Index>(n_cell_slots),
          sources.data(),
          lists.view(),
          ties.dofs.data(),
          ties.weights.view()};
}

std::size_t SlotMap::memory_consumption() const
{
  return sources.bytes() + lists.bytes() + ties.dofs.bytes() + ties.weights.pattern->bytes() +
         ties.weights.values.bytes();
}
} // namespace fela::matrix_free
