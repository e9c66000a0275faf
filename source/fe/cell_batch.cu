#include "base/selection.h"
#include "fe/cell_batch.h"
#include "fe/incidence.h"

#include <fela/base/parallel_teams.h>

namespace fela::internal
{
namespace
{
using Items = CellBatch::Items;
using Visit = CellBatch::Visit;

// A place takes one byte. Rows too long for that come from degrees at which a search costs next to nothing.
constexpr int far_place = 254;
constexpr int no_place = 255;

struct CopyTestNode
{
  Items items;
  DoFView test;
  Index *nodes;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const auto slot = static_cast<Index>(position);
    nodes[slot] = test.nodes_of(items.cell(slot / test.nodes_per_cell))[slot % test.nodes_per_cell];
  }
};

/// True at the first slot of each node, and after the last slot that has one.
struct StartsVisit
{
  const std::uint32_t *nodes;
  std::size_t n_slots;
  std::uint32_t no_node;

  FELA_HOST_DEVICE bool operator()(std::size_t k) const
  {
    return k == 0 || nodes[k - 1] != (k < n_slots ? nodes[k] : no_node);
  }
};

struct MakeVisit
{
  const std::uint32_t *nodes;

  FELA_HOST_DEVICE void operator()(Visit &visit, Index begin, Index end) const
  {
    visit = {static_cast<Index>(nodes[begin]), begin, end};
  }
};

/// What the kernels that work on the rows of a matrix share. A team takes one visit.
struct Rows
{
  Items items;
  DoFView test;
  DoFView trial;
  PatternView pattern;
  const Index *slots;
  const Visit *visits;

  FELA_HOST_DEVICE const Index *trial_nodes(Index slot) const
  {
    return trial.nodes_of(items.cell(slot / test.nodes_per_cell));
  }

  /// The place of a column that the row is known to hold. No branch depends on the data, so none is
  /// mispredicted.
  FELA_HOST_DEVICE Index search(Index row, Index column) const
  {
    const Index *columns = pattern.columns + pattern.begin(row);
    Index place = 0;
    for (Index n = pattern.length(row); n > 1; n -= n / 2)
      place += (columns[place + n / 2] <= column) * (n / 2);
    return place;
  }
};

struct FindPlaces : Rows
{
  std::uint8_t *places;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t v) const
  {
    const Visit visit = visits[v];
    for (Index k = visit.begin; k < visit.end; ++k)
    {
      const Index *nodes = trial_nodes(slots[k]);
      std::uint8_t *place = places + static_cast<std::size_t>(k) * trial.nodes_per_cell;
      for (int j = team.rank; j < trial.nodes_per_cell; j += team.size)
        place[j] = static_cast<std::uint8_t>(
            nodes[j] < 0 ? no_place : std::min(search(visit.node, nodes[j]), +far_place));
    }
  }
};

/// The ways to find where trial nodes lie in a visit's row. `of_slot()` gives a function that sets the place
/// of a trial node, and returns whether the cell has it. The first way reads what FindPlaces wrote.
struct StoredPlaces : Rows
{
  const std::uint8_t *places;

  FELA_HOST_DEVICE void enter(const Team &, Index) const {}

  FELA_HOST_DEVICE auto of_slot(const Team &, Index row, Index k) const
  {
    return [this, row, k,
            stored = places + static_cast<std::size_t>(k) * trial.nodes_per_cell](int j, Index &place) {
      place = stored[j];
      if (place >= far_place) [[unlikely]]
      {
        if (place == no_place)
          return false;
        place = search(row, trial_nodes(slots[k])[j]);
      }
      return true;
    };
  }
};

struct SearchedPlaces : Rows
{
  FELA_HOST_DEVICE void enter(const Team &, Index) const {}

  FELA_HOST_DEVICE auto of_slot(const Team &, Index row, Index k) const
  {
    return [this, row, nodes = trial_nodes(slots[k])](int j, Index &place) {
      place = search(row, nodes[j]);
      return nodes[j] >= 0;
    };
  }
};

/// A host's thread has room for a table of all columns.
struct TabulatedPlaces : Rows
{
  using Place = std::int16_t;

  FELA_HOST_DEVICE static Place *table(const Team &team) { return team.scratch<Place>() + 1; }

  FELA_HOST_DEVICE void enter(const Team &team, Index row) const
  {
    const Index *columns = pattern.columns + pattern.begin(row);
    table(team)[-1] = -1;
    for (Index k = 0, n = pattern.length(row); k < n; ++k)
      table(team)[columns[k]] = static_cast<Place>(k);
  }

  FELA_HOST_DEVICE auto of_slot(const Team &team, Index, Index k) const
  {
    return [places = table(team), nodes = trial_nodes(slots[k])](int j, Index &place) {
      place = places[nodes[j]];
      return place >= 0;
    };
  }
};

template <typename Places>
struct AddMatrices : Places
{
  using Places::pattern, Places::slots, Places::test, Places::trial, Places::visits;

  const double *matrices;
  double *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t v) const
  {
    using One = std::integral_constant<int, 1>;
    using Three = std::integral_constant<int, 3>;
    if (test.n_components == 1 && trial.n_components == 1)
      add(team, visits[v], One{}, One{});
    else if (test.n_components == 3 && trial.n_components == 3)
      add(team, visits[v], Three{}, Three{});
    else
      add(team, visits[v], test.n_components, trial.n_components);
  }

  /// The sizes of a block are constants in the common cases.
  template <typename Size>
  FELA_HOST_DEVICE void add(const Team &team, const Visit visit, Size height, Size width) const
  {
    const int local_length = trial.nodes_per_cell * width, length = pattern.length(visit.node) * width;
    double *rows = values + pattern.begin(visit.node) * height * width;
    this->enter(team, visit.node);
    for (Index k = visit.begin; k < visit.end; ++k)
    {
      const double *local_rows = matrices + static_cast<std::size_t>(slots[k]) * height * local_length;
      const auto find_place = this->of_slot(team, visit.node, k);
      for (int column = team.rank; column < local_length; column += team.size)
      {
        const int j = column / width;
        Index block = 0;
        if (!find_place(j, block))
          continue;
        for (int r = 0; r < height; ++r)
          rows[r * length + (block - j) * width + column] += local_rows[r * local_length + column];
      }
      team.sync(); // another member may add to the same entry next
    }
  }
};

struct AddVectors
{
  int n_components;
  const Index *slots;
  const Visit *visits;
  const double *vectors;
  double *values;

  FELA_HOST_DEVICE void operator()(std::size_t v) const
  {
    const Visit visit = visits[v];
    for (int c = 0; c < n_components; ++c)
    {
      double sum = values[visit.node * n_components + c];
      for (Index k = visit.begin; k < visit.end; ++k)
        sum += vectors[static_cast<std::size_t>(slots[k]) * n_components + c];
      values[visit.node * n_components + c] = sum;
    }
  }
};
} // namespace

CellBatch::CellBatch(const DoFHandler &test_dofs, const PointSet &points, Index first, Index count)
    : items{first, count, points.faces}, test(test_dofs.view())
{
  const Executor &executor = test_dofs.executor();
  Buffer<Index> nodes(static_cast<std::size_t>(count) * test.nodes_per_cell, executor);
  parallel_for(executor, nodes.size(), CopyTestNode{items, test, nodes.data()});
  SortedSlots sorted(nodes.data(), nodes.size(), test_dofs.n_nodes(), executor);

  const Buffer<Index> starts = positions_where(
      executor, nodes.size() + 1,
      StartsVisit{sorted.nodes.data(), nodes.size(), static_cast<std::uint32_t>(test_dofs.n_nodes())});
  visits = Buffer<Visit>(starts.size() - 1, executor);
  parallel_for(executor, visits.size(),
               entrywise(MakeVisit{sorted.nodes.data()}, visits.data(), starts.data(), starts.data() + 1));
  slots = std::move(sorted.slots);
}

void CellBatch::add_matrices(const double *matrices, const DoFHandler &trial_dofs,
                             const SparsityPattern &pattern, double *values)
{
  const Executor &executor = slots.executor();
  const Rows rows{items, test, trial_dofs.view(), pattern.of_nodes->view(), slots.data(), visits.data()};
  const auto add = [&]<typename Places>(const Places &way, std::size_t scratch_bytes = 0) {
    parallel_teams(executor, visits.size(),
                   Lanes{Lanes::for_items(trial_dofs.dofs_per_cell(), 1).size, scratch_bytes},
                   AddMatrices<Places>{way, matrices, values});
  };
  using Place = TabulatedPlaces::Place;
  if (executor.kind() == Executor::Kind::host && pattern.longest_row <= std::numeric_limits<Place>::max())
    return add(TabulatedPlaces{rows}, (trial_dofs.n_nodes() + 1) * sizeof(Place));

  // So many linear tetrahedra meet at each entry that their places would take more memory than its column.
  if (trial_dofs.cell_nodes().size() * test.nodes_per_cell > pattern.of_dofs->columns.bytes())
    return add(SearchedPlaces{rows});

  if (places.empty())
  {
    places = Buffer<std::uint8_t>(slots.size() * trial_dofs.nodes_per_cell(), executor);
    parallel_teams(executor, visits.size(), Lanes::for_items(trial_dofs.nodes_per_cell(), 1),
                   FindPlaces{rows, places.data()});
  }
  add(StoredPlaces{rows, places.data()});
}

void CellBatch::add_vectors(const double *vectors, double *values) const
{
  parallel_for(slots.executor(), visits.size(),
               AddVectors{test.n_components, slots.data(), visits.data(), vectors, values});
}
} // namespace fela::internal
