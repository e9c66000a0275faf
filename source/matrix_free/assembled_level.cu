#include "matrix_free/assembled_level.h"
#include "matrix_free/sampled_cells.h"

#include <fela/base/scan_and_sort.h>

namespace fela::matrix_free
{
namespace
{
/// Each slot stands for some free unknowns, its terms. A cell adds an entry for each pair of its slots'
/// terms.
struct SlotTerms
{
  SlotView map;
  Index n_cells;
  int dim;
  int n_nodes;
  int n_components;

  FELA_HOST_DEVICE Index source(Index cell, int local) const
  {
    return map.sources[((local >> dim) * n_cells + cell) * n_nodes + (local & (n_nodes - 1))];
  }

  FELA_HOST_DEVICE Index count(Index source) const
  {
    return source < map.n_local ? 1 : map.ties.length(source - map.n_local);
  }

  /// In the cell's slots before this one.
  FELA_HOST_DEVICE Offset count_before(Index cell, int local) const
  {
    Offset sum = 0;
    for (int i = 0; i < local; ++i)
      sum += count(source(cell, i));
    return sum;
  }

  FELA_HOST_DEVICE Offset count_in(Index cell) const { return count_before(cell, n_nodes * n_components); }

  FELA_HOST_DEVICE std::pair<Index, double> term(Index source, Index k) const
  {
    if (source < map.n_local)
      return {source, 1};
    const Offset entry = map.ties.begin(source - map.n_local) + k;
    return {map.ties.columns[entry], map.ties.values[entry]};
  }
};

struct CountEntries
{
  SlotTerms terms;
  Offset *counts;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    const Offset n = terms.count_in(static_cast<Index>(cell));
    counts[cell] = n * n;
  }
};

using Jet = SampledCells<float>::Jet;

struct TabulateShape
{
  SampledCells<float> samples;
  Jet *shapes;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    shapes[i] =
        samples.shape(static_cast<int>(i) % samples.n_nodes(), static_cast<int>(i) / samples.n_nodes());
  }
};

/// One row of a cell's matrix, between two components.
struct WriteEntries
{
  static constexpr int most_nodes = ReferenceCell::max_vertices;

  SampledCells<float> samples;
  const Jet *shapes; // by point and node
  SlotTerms terms;
  const Offset *starts;
  Index *rows;
  Index *columns;
  float *values;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const int n = terms.n_nodes, test = static_cast<int>(position) % n;
    const Index cell = samples.first_cell + static_cast<int>(position) / n;
    double integrals[most_nodes] = {};
    for (int q = 0; q < samples.n_points(); ++q)
    {
      const Jet factors = samples.factors_of_trial(cell, q, shapes[q * n + test]);
      for (int trial = 0; trial < most_nodes; ++trial)
        integrals[trial] += trial < n ? factors * shapes[q * n + trial] : 0;
    }

    const int i = samples.test_component * n + test, first_j = samples.trial_component * n;
    const Index row_source = terms.source(cell, i);
    const Offset width = terms.count_in(cell);
    Offset row_start = starts[cell] + terms.count_before(cell, i) * width + terms.count_before(cell, first_j);
    for (Index a = 0; a < terms.count(row_source); ++a, row_start += width)
    {
      const auto [row, row_weight] = terms.term(row_source, a);
      Offset k = row_start;
      for (int trial = 0; trial < n; ++trial)
        for (Index b = 0, source = terms.source(cell, first_j + trial); b < terms.count(source); ++b, ++k)
        {
          const auto [column, column_weight] = terms.term(source, b);
          rows[k] = row;
          columns[k] = column;
          values[k] = static_cast<float>(row_weight * column_weight * integrals[trial]);
        }
    }
  }
};

struct WriteTiedRow
{
  Index n_owned;

  FELA_HOST_DEVICE void operator()(Index &row, Index &column, float &value, Index dof, float diagonal) const
  {
    row = column = dof;
    value = dof < n_owned ? diagonal : 0;
  }
};

struct BreaksNodeBlocks
{
  SlotView map;
  int n_components;

  FELA_HOST_DEVICE int operator()(std::size_t position) const
  {
    const Index per_component = map.n_cell_slots / n_components, slot = static_cast<Index>(position);
    const Index first = map.dof_of(slot % per_component);
    return first % n_components == 0 && map.dof_of(slot) == first + slot / per_component ? 0 : 1;
  }
};

/// Visits one slot of each source that is an owned unknown, or the tie of one.
template <typename Visit>
struct AtFirstSlot
{
  SlotView map;
  Index n_owned;
  Visit visit;

  FELA_HOST_DEVICE void operator()(std::size_t source) const
  {
    if (const Index slot = map.first_slot(static_cast<Index>(source));
        slot >= 0 && map.dof_of(slot) < n_owned)
      visit(map.dof_of(slot), slot);
  }
};

template <typename Visit>
void for_each_owned(const SlotMap &map, const Visit &visit)
{
  parallel_for(map.executor(), map.n_sources(),
               AtFirstSlot<Visit>{map.view(), static_cast<Index>(map.n_owned()), visit});
}

struct CopyCoordinate
{
  const double *corners;
  Index per_component;
  int dim;
  Coordinates origin; // near the mesh, or float would lose its shape
  float *coordinates;

  FELA_HOST_DEVICE void operator()(Index dof, Index slot) const
  {
    const int d = slot / per_component;
    coordinates[dof] =
        static_cast<float>(corners[std::ptrdiff_t{slot % per_component} * dim + d] - origin[d]);
  }
};

struct MarkComponent
{
  Index per_component;
  int component;
  float *mode;
  FELA_HOST_DEVICE void operator()(Index dof, Index slot) const
  {
    mode[dof] = slot / per_component == component ? 1 : 0;
  }
};
} // namespace

DistributedMatrix<float> assemble(const CellOperator<float> &A)
{
  const Space &space = *A.space;
  const SlotMap &map = *space.slots;
  const Executor &executor = space.executor();
  const SlotTerms terms{map.view(), static_cast<Index>(space.n_cells()), space.dimension(),
                        space.nodes_per_cell(), space.n_components};
  Buffer<Offset> starts(space.n_cells() + 1, executor);
  parallel_for(executor, space.n_cells(), CountEntries{terms, starts.data()});
  counts_to_starts(starts);

  const std::size_t n_of_cells = starts.read(space.n_cells()), n = n_of_cells + map.ties.size();
  Buffer<Index> rows(n, executor), columns(n, executor);
  Buffer<float> values(n, executor);
  for_each_sample(A, true, [&](const SampledCells<float> &samples) {
    Buffer<Jet> shapes(samples.n_points() * terms.n_nodes, executor);
    parallel_for(executor, shapes.size(), TabulateShape{samples, shapes.data()});
    parallel_for(executor, samples.n_cells * terms.n_nodes,
                 WriteEntries{samples, shapes.data(), terms, starts.data(), rows.data(), columns.data(),
                              values.data()});
  });
  parallel_for(executor, map.ties.size(),
               entrywise(WriteTiedRow{static_cast<Index>(map.n_owned())}, rows.data() + n_of_cells,
                         columns.data() + n_of_cells, values.data() + n_of_cells, map.ties.dofs.data(),
                         A.tie_diagonal.data()));
  const auto local = CUDAWrappers::SparseMatrix<float>::from_triplets(map.n_local(), map.n_local(), rows,
                                                                      columns, values, executor);
  return DistributedMatrix<float>::from_subdomain({local.csr().pattern, local.csr().values.clone()},
                                                  *map.partitioner, map.partitioner);
}

PreconditionAMG<float>::AdditionalData describe_for_amg(const Space &space)
{
  PreconditionAMG<float>::AdditionalData data;
  const int n_components = space.n_components, dim = space.dimension();
  if (n_components == 1)
    return data;
  const SlotMap &map = *space.slots;
  const Executor &executor = space.executor();
  const auto per_component = static_cast<Index>(map.n_cell_slots / n_components);
  if (map.ranks().any(map.n_owned() % n_components != 0 ||
                      parallel_reduce(executor, map.n_cell_slots, BreaksNodeBlocks{map.view(), n_components},
                                      Max<int>{}) > 0))
  {
    for (int c = 0; c < n_components; ++c)
      for_each_owned(map, MarkComponent{per_component, c,
                                        data.near_null_space.emplace_back(map.n_owned(), executor).data()});
    return data;
  }
  data.block_size = n_components;
  if (n_components == dim)
  {
    const Buffer<double> corners = space.geometry->positions({0, 1}, nullptr);
    Coordinates origin = {};
    for (int d = 0; d < dim; ++d)
      origin[d] = map.ranks().min(corners.empty() ? Min<double>::identity() : corners.read(d));
    data.coordinates = DeviceVector<float>(map.n_owned(), executor);
    for_each_owned(map, CopyCoordinate{corners.data(), per_component, dim, origin, data.coordinates.data()});
  }
  return data;
}
} // namespace fela::matrix_free
