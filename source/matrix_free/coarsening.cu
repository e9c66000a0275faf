#include "matrix_free/coarsening.h"
#include "matrix_free/tensor_product.h"

#include <fela/base/atomics.h>
#include <fela/base/parallel.h>
#include <fela/base/scan_and_sort.h>

#include <cmath>
#include <map>
#include <set>

namespace fela::matrix_free
{
namespace
{
struct KeepNode
{
  SlotView fine;
  const int *picks; // among the fine slots of a coarse cell
  int n_coarse;
  int n_fine;
  Index *slot_dofs;
  Index *is_kept;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const auto slot = static_cast<Index>(position);
    slot_dofs[slot] = fine.dof_of(slot / n_coarse * n_fine + picks[slot % n_coarse]);
    atomic_max(is_kept[slot_dofs[slot]], 1);
  }
};

/// The coarse numbers of the fine unknowns.
struct Numbering
{
  const Index *n_kept_before;

  FELA_HOST_DEVICE Index of(Index dof) const
  {
    return n_kept_before[dof + 1] > n_kept_before[dof] ? n_kept_before[dof] : -1;
  }
  FELA_HOST_DEVICE void operator()(Index &dof) const { dof = of(dof); }
};

struct GlobalNumber
{
  Numbering numbering;
  Offset first;
  Offset *numbers;

  FELA_HOST_DEVICE void operator()(std::size_t dof) const
  {
    const Index local = numbering.of(static_cast<Index>(dof));
    numbers[dof] = local < 0 ? -1 : first + local;
  }
};

std::shared_ptr<const Partitioner> partition_kept(const SlotMap &fine, const Buffer<Index> &n_kept_before)
{
  const Executor &executor = fine.executor();
  const Offset n_owned = n_kept_before.read(fine.n_owned());
  std::vector<types::global_dof_index> ghosts;
  if (fine.ranks().size() > 1)
  {
    Buffer<Offset> owned(fine.n_owned(), executor), of_ghosts(fine.partitioner->n_ghost_indices(), executor);
    const Offset first = fine.ranks().prefix_sums(n_owned)[fine.ranks().rank()];
    parallel_for(executor, owned.size(), GlobalNumber{{n_kept_before.data()}, first, owned.data()});
    fine.partitioner->update_ghosts_start(owned.const_data(), of_ghosts.data()).finish();
    std::ranges::copy_if(of_ghosts.to_host(), std::back_inserter(ghosts),
                         [](Offset ghost) { return ghost >= 0; });
  }
  return std::make_shared<const Partitioner>(n_owned, std::move(ghosts), fine.ranks(), executor);
}

/// Where a fine unknown lies: at a coarse one, or else in a slot, if in any.
struct Whereabouts
{
  Index coarse_dof;
  Index slot;
};

struct Locate
{
  Numbering numbering;
  SlotView fine;
  FELA_HOST_DEVICE void operator()(Whereabouts &found, Index dof) const
  {
    found = {numbering.of(dof), fine.first_slot(dof)};
  }
};

std::vector<Whereabouts> locate(const Buffer<Index> &dofs, const Locate &how)
{
  Buffer<Whereabouts> found(dofs.size(), dofs.executor());
  parallel_for(dofs.executor(), dofs.size(), entrywise(how, found.data(), dofs.data()));
  return found.to_host();
}

/// Weights by global coarse unknown.
using Row = std::map<Offset, double>;

/// Writes fine unknowns as combinations of coarse ones, on the host.
class Interpolant
{
public:
  Interpolant(int dimension, const Table &table, const std::vector<int> &places,
              const Buffer<Index> &coarse_slot_dofs, const Partitioner &coarse_unknowns)
      : dim(dimension), matrix(table), lattice_place(places.size()), on_device(coarse_slot_dofs),
        coarse(coarse_unknowns)
  {
    for (int i = 0; i < std::ssize(places); ++i)
      lattice_place[places[i]] = i;
  }

  void add(const Whereabouts &dof, double factor, Row &row)
  {
    if (dof.coarse_dof >= 0)
    {
      row[coarse.local_to_global(dof.coarse_dof)] += factor;
      return;
    }
    require(dof.slot >= 0,
            "multigrid cannot coarsen a constraint that refers to an unknown in none of its owner's cells");
    if (slot_dofs.empty())
      slot_dofs = on_device.to_host();
    const int n_nodes = power(matrix.n_columns, dim), place = lattice_place[dof.slot % lattice_place.size()];
    for (int node = 0; node < n_nodes; ++node)
    {
      double weight = factor;
      for (int axis = 0; axis < dim; ++axis)
        weight *= matrix(place / power(matrix.n_rows, axis) % matrix.n_rows,
                         node / power(matrix.n_columns, axis) % matrix.n_columns);
      if (weight != 0)
        row[coarse.local_to_global(slot_dofs[dof.slot / lattice_place.size() * n_nodes + node])] += weight;
    }
  }

private:
  int dim;
  const Table &matrix;
  std::vector<int> lattice_place;
  const Buffer<Index> &on_device;
  const Partitioner &coarse;
  std::vector<Index> slot_dofs;
};

/// The interpolation of unknowns that lie in none of this rank's cells, from their owners. Collective.
std::map<Index, Row> ask_owners(const std::set<Index> &unknowns, const Partitioner &fine, const Locate &how,
                                Interpolant &interpolant)
{
  struct Term
  {
    types::global_dof_index fine_dof;
    Offset coarse_dof;
    double weight;
  };
  const Communicator &ranks = fine.get_mpi_communicator();
  std::map<int, std::vector<types::global_dof_index>> questions;
  for (const Index dof : unknowns)
    questions[fine.owner(fine.local_to_global(dof))].push_back(fine.local_to_global(dof));

  const auto asked_here = ranks.exchange(questions);
  std::map<int, std::vector<Term>> answers;
  ranks.fail_together([&] {
    for (const auto &[asker, dofs] : asked_here)
    {
      std::vector<Index> local(dofs.size());
      std::ranges::transform(dofs, local.begin(), [&](auto dof) { return fine.global_to_local(dof); });
      const auto found = locate(Buffer<Index>(local, fine.executor()), how);
      for (std::size_t i = 0; i < dofs.size(); ++i)
      {
        Row row;
        interpolant.add(found[i], 1, row);
        for (const auto &[coarse_dof, weight] : row)
          answers[asker].push_back({dofs[i], coarse_dof, weight});
      }
    }
  });

  std::map<Index, Row> rows;
  for (const auto &[owner, terms] : ranks.exchange(answers))
    for (const Term &term : terms)
      rows[fine.global_to_local(term.fine_dof)][term.coarse_dof] = term.weight;
  return rows;
}

AffineConstraints::Entries without_round_off(const Row &row)
{
  AffineConstraints::Entries entries;
  std::ranges::copy_if(row, std::back_inserter(entries),
                       [](const auto &term) { return std::abs(term.second) > 1e-12; });
  return entries;
}

struct FlagIfKeptAtZero
{
  Numbering numbering;
  SlotView fine;
  std::uint8_t *flags;

  FELA_HOST_DEVICE void operator()(std::size_t tie) const
  {
    if (const Index dof = numbering.of(fine.tied_dofs[tie]); dof >= 0 && fine.ties.length(tie) == 0)
      flags[dof] = 1;
  }
};

/// A kept node keeps its tie, with the unknowns that it refers to interpolated. Collective.
AffineConstraints coarsen_ties(const SlotMap &fine, const Numbering &numbering,
                               const std::shared_ptr<const Partitioner> &coarse, Interpolant interpolant)
{
  const Executor &executor = fine.executor();
  const std::size_t n_local = coarse->n_local_indices();
  AffineConstraints constraints(coarse);
  auto flags = Buffer<std::uint8_t>::zeros(n_local, executor);
  parallel_for(executor, fine.ties.size(), FlagIfKeptAtZero{numbering, fine.view(), flags.data()});
  constraints.prescribe(flags, DeviceVector<double>(n_local, executor));

  const Locate how{numbering, fine.view()};
  std::vector<Whereabouts> tied, masters;
  std::vector<Offset> starts;
  std::vector<Index> columns;
  std::vector<double> weights;
  if (fine.ties.n_entries() > 0)
  {
    const CsrPattern &pattern = *fine.ties.weights.pattern;
    tied = locate(fine.ties.dofs, how);
    masters = locate(pattern.columns, how);
    starts = pattern.row_starts.to_host();
    columns = pattern.columns.to_host();
    weights = fine.ties.weights.values.to_host();
  }
  std::set<Index> elsewhere;
  for (std::size_t k = 0; k < masters.size(); ++k)
    if (masters[k].coarse_dof < 0 && masters[k].slot < 0)
      elsewhere.insert(columns[k]);
  const std::map<Index, Row> from_owners = ask_owners(elsewhere, *fine.partitioner, how, interpolant);

  for (std::size_t tie = 0; tie < tied.size(); ++tie)
    if (tied[tie].coarse_dof >= 0 && starts[tie] < starts[tie + 1])
    {
      Row row;
      for (Offset k = starts[tie]; k < starts[tie + 1]; ++k)
        if (const auto answer = from_owners.find(columns[k]); answer != from_owners.end())
          for (const auto &[other, weight] : answer->second)
            row[other] += weights[k] * weight;
        else
          interpolant.add(masters[k], weights[k], row);
      const auto dof = static_cast<Offset>(coarse->local_to_global(tied[tie].coarse_dof));
      const AffineConstraints::Entries entries = without_round_off(row);
      // A node from which its own master is interpolated stays free, and stands in for that master.
      if (std::ranges::count(entries, dof, &std::pair<Offset, double>::first) == 0)
        constraints.add_constraint(dof, entries);
    }
  constraints.close();
  return constraints;
}
} // namespace

Coarsening::Coarsening(const Space &fine) : n_pieces(fine.degree() == 1 ? 2 : 1)
{
  const SlotMap &map = *fine.slots;
  const Executor &executor = fine.executor();
  const int dim = fine.dimension(), degree = n_pieces == 2 ? 1 : coarser_degree(fine.degree());

  // Rounding to the nearest is symmetric, so cells agree on a face's nodes however they are turned.
  const std::vector<double> fine_nodes = in_pieces(n_pieces, fine.shapes.nodes);
  const int side = static_cast<int>(fine_nodes.size());
  const auto pick = [&](int node) { return (2 * node * (side - 1) + degree) / (2 * degree); };
  std::vector<double> nodes(degree + 1);
  for (int node = 0; node <= degree; ++node)
    nodes[node] = fine_nodes[pick(node)];
  interpolation = lagrange_values(nodes, fine_nodes);

  const std::vector<int> places = fine_places(dim, n_pieces, fine.shapes.n_nodes(), false);
  std::vector<int> picks(power(degree + 1, dim));
  for (int node = 0, n = degree + 1; node < std::ssize(picks); ++node)
    picks[node] = places[pick(node % n) + side * (pick(node / n % n) + side * pick(node / n / n))];

  const Buffer<int> device_picks(picks, executor);
  Buffer<Index> slot_dofs(map.n_cell_slots / places.size() * picks.size(), executor);
  auto kept = Buffer<Index>::zeros(map.n_local() + 1, executor);
  parallel_for(executor, slot_dofs.size(),
               KeepNode{map.view(), device_picks.data(), static_cast<int>(picks.size()),
                        static_cast<int>(places.size()), slot_dofs.data(), kept.data()});
  map.partitioner->compress(VectorOperation::max, kept.data());
  map.partitioner->update_ghosts(kept.data());
  counts_to_starts(kept);
  const Numbering numbering{kept.data()};
  parallel_for(executor, slot_dofs.size(), entrywise(numbering, slot_dofs.data()));

  const auto partitioner = partition_kept(map, kept);
  const auto constraints =
      coarsen_ties(map, numbering, partitioner, {dim, interpolation, places, slot_dofs, *partitioner})
          .closed();
  number_in_reach(slot_dofs, *constraints);
  const auto geometry =
      n_pieces == 1 ? fine.geometry : std::make_shared<const CellGeometry>(fine.geometry->coarsened());
  space = std::make_shared<const Space>(
      Space{fine.n_components, fine.n_refinements - (n_pieces - 1), geometry,
            Shapes(nodes, QGauss({CellKind::line}, degree + 1), geometry->reference_side()),
            std::make_shared<const SlotMap>(slot_dofs, constraints->reach, Ties::of(*constraints))});
}
} // namespace fela::matrix_free
