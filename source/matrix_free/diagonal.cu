#include "base/selection.h"
#include "matrix_free/diagonal.h"
#include "matrix_free/sampled_cells.h"
#include "matrix_free/tensor_product.h"

#include <fela/base/scan_and_sort.h>
#include <fela/lac/kernels.h>

#include <cmath>

namespace fela::matrix_free
{
namespace
{
/// The product of two parts of one shape function is a product over the axes too. In each it is the value
/// squared, the value times the slope, or the slope squared; here are these three, with the weights.
Buffer<double> squared_shapes(const Shapes &shapes, const Executor &executor)
{
  std::vector<double> entries;
  for (int n_slopes = 0; n_slopes < 3; ++n_slopes)
    for (int node = 0; node < shapes.n_nodes(); ++node)
      for (int q = 0; q < shapes.n_points(); ++q)
      {
        const double value = shapes.evaluation.value(q, node), slope = shapes.evaluation.slope(q, node);
        entries.push_back(shapes.weights[q] * (n_slopes > 0 ? slope : value) *
                          (n_slopes > 1 ? slope : value));
      }
  return Buffer<double>(entries, executor);
}

template <typename Number>
struct DiagonalOfCell
{
  SampledCells<Number> samples;
  const double *squares;
  Index n_cells;
  Number *results;

  FELA_HOST_DEVICE TensorProduct<double> product(int a, int b) const
  {
    const auto along = [&](int part) {
      return squares + ((a == part ? 1 : 0) + (b == part ? 1 : 0)) * samples.n_nodes_1d * samples.n_points_1d;
    };
    return {samples.dim, samples.n_nodes_1d, samples.n_points_1d, {along(1), along(2), along(3)}};
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t item) const
  {
    const Index cell = samples.first_cell + static_cast<Index>(item);
    Number *slots = results + (samples.trial_component * n_cells + cell) * samples.n_nodes();
    for (int a = samples.first_part; a < samples.first_part + samples.n_parts; ++a)
      for (int b = samples.first_part; b <= a; ++b)
      {
        const Number *one = samples.between(cell, a, b), *other = samples.between(cell, b, a);
        product(a, b)(
            team, [&](int q) { return a == b ? one[q] : one[q] + other[q]; },
            [&](int i, double value) {
              slots[i] = static_cast<Number>(a == samples.first_part ? value : slots[i] + value);
            });
      }
  }
};

/// A master is an unknown that a tie refers to. Its basis function is a combination of several shape
/// functions in a cell, which this lists: by master, cell, component and node.
struct ListShapes
{
  SlotView map;
  Index n_ties;
  Index n_cells;
  int n_nodes;
  int n_components;
  const Index *masters;
  Offset *starts;
  Index *rows = nullptr; // none while counting
  Index *columns = nullptr;
  double *weights = nullptr;

  FELA_HOST_DEVICE void operator()(std::size_t number) const
  {
    Offset next = rows == nullptr ? 0 : starts[number];
    const auto add = [&](Index slot, double weight) {
      if (const Index item = slot / n_nodes; rows != nullptr)
      {
        rows[next] = static_cast<Index>(number);
        columns[next] = (item % n_cells * n_components + item / n_cells) * n_nodes + slot % n_nodes;
        weights[next] = weight;
      }
      ++next;
    };
    for (Index k = 0; k < map.lists.length(masters[number]); ++k)
      if (const Index slot = map.lists.slot(masters[number], k); slot < map.n_cell_slots)
        add(slot, 1);
      else
      {
        const Offset entry = slot - map.n_cell_slots;
        const Index source = map.n_local + lower_bound(map.ties.row_starts, n_ties, entry + 1) - 1;
        for (Index j = 0; j < map.lists.length(source); ++j)
          add(map.lists.slot(source, j), map.ties.values[entry]);
      }
    if (rows == nullptr)
      starts[number] = next;
  }
};

struct IsMaster
{
  SlotView map;
  Offset n_entries;

  FELA_HOST_DEVICE bool operator()(std::size_t dof) const
  {
    const Index source = static_cast<Index>(dof), n = map.lists.length(source);
    const Offset last = n > 0 ? map.lists.slot(source, n - 1) : -1;
    return last >= map.n_cell_slots && last < map.n_cell_slots + n_entries;
  }
};

CUDAWrappers::SparseMatrix<double> shapes_of_masters(const Space &space, const Buffer<Index> &masters)
{
  const SlotMap &map = *space.slots;
  const Executor &executor = space.executor();
  Buffer<Offset> starts(masters.size() + 1, executor);
  ListShapes list{map.view(),
                  static_cast<Index>(map.ties.size()),
                  static_cast<Index>(space.n_cells()),
                  space.nodes_per_cell(),
                  space.n_components,
                  masters.data(),
                  starts.data()};
  parallel_for(executor, masters.size(), list);
  counts_to_starts(starts);
  const std::size_t n = starts.read(masters.size());
  Buffer<Index> rows(n, executor), columns(n, executor);
  Buffer<double> weights(n, executor);
  list.rows = rows.data();
  list.columns = columns.data();
  list.weights = weights.data();
  parallel_for(executor, n == 0 ? 0 : masters.size(), list);
  return CUDAWrappers::SparseMatrix<double>::from_triplets(masters.size(), map.n_cell_slots, rows, columns,
                                                           weights, executor);
}

template <typename Number>
struct DiagonalOfMaster
{
  SampledCells<Number> samples;
  CsrView<double> shapes;
  int n_components;
  double *sums;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t master) const
  {
    const int n_nodes = samples.n_nodes(), per_cell = n_nodes * n_components;
    const auto first_from = [&](Index cell) {
      return shapes.begin(master) +
             lower_bound(shapes.columns + shapes.begin(master), shapes.length(master), cell * per_cell);
    };
    double sum = 0;
    for (Offset first = first_from(samples.first_cell),
                last = first_from(samples.first_cell + samples.n_cells);
         first < last;)
    {
      const Index cell = shapes.columns[first] / per_cell;
      const Offset end = first_from(cell + 1);
      for (int q = team.rank; q < samples.n_points(); q += team.size)
      {
        SmallVector<4> trial = {}, test = {};
        for (Offset k = first; k < end; ++k)
        {
          const int c = shapes.columns[k] % per_cell / n_nodes;
          const SmallVector<4> term = shapes.values[k] * samples.shape(shapes.columns[k] % n_nodes, q);
          if (c == samples.trial_component)
            trial += term;
          if (c == samples.test_component)
            test += term;
        }
        sum += samples.factors_of_trial(cell, q, test) * trial;
      }
      first = end;
    }
    sum = team.reduce(sum, Sum<double>{});
    if (team.is_leader())
      sums[master] += sum;
  }
};

/// Sums the slots of the sources from `first` on, each into its unknown.
template <typename Number>
struct SumSlots
{
  SlotView map;
  Index first;
  const Number *results;
  Number *diagonal;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const Index source = first + static_cast<Index>(i);
    diagonal[source < map.n_local ? source : map.tied_dofs[source - map.n_local]] =
        map.cell_sum(source, results);
  }
};

template <typename Number>
struct StoreAtDof
{
  Number *diagonal;
  FELA_HOST_DEVICE void operator()(Index dof, double value) const
  {
    diagonal[dof] = static_cast<Number>(value);
  }
};

template <typename Number>
struct MakePositive
{
  Number *diagonal;
  FELA_HOST_DEVICE void operator()(Index dof) const
  {
    diagonal[dof] = diagonal[dof] == 0 ? 1 : std::abs(diagonal[dof]);
  }
};
} // namespace

template <typename Number>
Buffer<Number> compute_diagonal(const CellOperator<Number> &A)
{
  if (A.known_diagonal)
    return A.known_diagonal->clone();
  const Space &space = *A.space;
  const SlotMap &map = *space.slots;
  const Executor &executor = space.executor();
  const auto n_entries = static_cast<Offset>(map.ties.n_entries());
  const Buffer<Index> masters =
      internal::positions_where(executor, n_entries > 0 ? map.n_local() : 0, IsMaster{map.view(), n_entries});
  const auto master_shapes = shapes_of_masters(space, masters);
  auto master_sums = Buffer<double>::zeros(masters.size(), executor);

  const Buffer<double> squares = squared_shapes(space.shapes, executor);
  Number *results = A.traffic.results();
  for_each_sample(A, !masters.empty(), [&](const SampledCells<Number> &samples) {
    const DiagonalOfCell<Number> of_cell{samples, squares.data(), static_cast<Index>(space.n_cells()),
                                         results};
    if (samples.trial_component == samples.test_component)
      parallel_teams(executor, samples.n_cells, of_cell.product(0, 0).teams(), of_cell);
    parallel_teams(executor, masters.size(), Lanes::for_items(space.points_per_cell()),
                   DiagonalOfMaster<Number>{samples, master_shapes.csr().view(), space.n_components,
                                            master_sums.data()});
  });

  Buffer<Number> diagonal(map.n_local(), executor);
  // The free unknowns first, since the ties overwrite the zeros that this leaves at theirs.
  parallel_for(executor, map.n_local(), SumSlots<Number>{map.view(), 0, results, diagonal.data()});
  parallel_for(executor, map.ties.size(),
               SumSlots<Number>{map.view(), map.view().n_local, results, diagonal.data()});
  parallel_for(executor, masters.size(),
               entrywise(StoreAtDof<Number>{diagonal.data()}, masters.data(), master_sums.const_data()));
  map.partitioner->compress(VectorOperation::add, diagonal.data());
  parallel_for(executor, map.ties.size(),
               entrywise(MakePositive<Number>{diagonal.data()}, map.ties.dofs.data()));
  map.partitioner->update_ghosts(diagonal.data());
  return diagonal;
}

template <typename Number>
Buffer<Number> complete_with_diagonal(CellOperator<Number> &A)
{
  Buffer<Number> diagonal = compute_diagonal(A);
  const Buffer<Index> &tied = A.space->slots->ties.dofs;
  A.tie_diagonal = Buffer<Number>(tied.size(), tied.executor());
  LinearAlgebra::CUDAWrappers::kernel::gather(A.tie_diagonal.data(), tied.data(), diagonal.const_data(),
                                              tied.size(), tied.executor());
  return diagonal;
}

template Buffer<float> compute_diagonal(const CellOperator<float> &);
template Buffer<double> compute_diagonal(const CellOperator<double> &);
template Buffer<float> complete_with_diagonal(CellOperator<float> &);
template Buffer<double> complete_with_diagonal(CellOperator<double> &);
} // namespace fela::matrix_free
