#include "matrix_free/slot_traffic.h"

#include <fela/base/parallel_teams.h>
#include <fela/matrix_free/kernel/lanes.h>

namespace fela::matrix_free
{
namespace
{
template <typename Number>
using Target = typename SlotTraffic<Number>::Target;

template <typename Number>
struct EvaluateTie
{
  CsrView<double> ties;
  Operand<Number> masters;
  Number *values;

  FELA_HOST_DEVICE void operator()(std::size_t tie) const
  {
    double sum = 0;
    for (Offset k = ties.begin(tie); k < ties.end(tie); ++k)
      sum += ties.values[k] * masters[static_cast<Index>(k)];
    values[tie] = static_cast<Number>(sum);
  }
};

template <typename Number>
struct CopyOwnEntry
{
  Operand<Number> own;
  Number *values;
  FELA_HOST_DEVICE void operator()(std::size_t tie) const { values[tie] = own[static_cast<Index>(tie)]; }
};

template <typename Number>
Operand<Number> from_slot(std::size_t first, Operand<Number> operand)
{
  operand.sources += first;
  return operand;
}

template <typename Number>
struct FillTieSlots
{
  SlotView map;
  Index n_owned;
  Offset n_entries;
  const Number *x;
  const Number *diagonal;
  Number *results;

  FELA_HOST_DEVICE void operator()(std::size_t tie) const
  {
    Number *tail = results + map.n_cell_slots;
    if (map.ties.length(tie) > 0)
    {
      const Number sum = map.cell_sum(map.n_local + static_cast<Index>(tie), results);
      for (Offset k = map.ties.begin(tie); k < map.ties.end(tie); ++k)
        tail[k] = static_cast<Number>(map.ties.values[k] * sum);
    }
    const Index dof = map.tied_dofs[tie];
    tail[n_entries + tie] = diagonal != nullptr && dof < n_owned ? diagonal[tie] * x[dof] : 0;
  }
};

/// A row of a Target, as factor · sum + rest.
template <typename Number>
struct RowTerms
{
  RowTerms() = default;

  FELA_HOST_DEVICE RowTerms(const Target<Number> &target, Index row)
  {
    const multigrid::Combination<Number> &c = target.combination;
    factor = c.product * (target.row_scale != nullptr ? target.row_scale[row] : 1);
    rest = c.addend_factor * (c.addend != nullptr ? c.addend[row] : 0) +
           c.source * (c.source != 0 ? target.x[row] : 0);
  }

  FELA_HOST_DEVICE Number operator()(Number sum) const { return factor * sum + rest; }

  Number factor;
  Number rest;
};

template <typename Number>
struct CombineRow
{
  Target<Number> target;
  const Number *sums;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    target.y[row] = RowTerms<Number>(target, static_cast<Index>(row))(sums[row]);
  }
};

/// Sums a group of rows. Each load here waits for the one before, so a GPU's thread takes `n_rows` rows, and
/// `n_terms` terms of each, at a time.
template <typename Number, int n_rows, int n_terms>
struct SumRows
{
  static constexpr int n_threads = SlotLists::group_size / n_rows;

  Target<Number> target;
  SlotLists::View lists;
  const Number *results;
  Index n_all;

  static void launch(const SlotMap &map, const Number *results, const Target<Number> &target)
  {
    const std::size_t n = map.n_local();
    if (n > 0)
      parallel_teams(map.executor(), (n - 1) / SlotLists::group_size + 1,
                     Block<n_threads>{SlotLists::n_windows * sizeof(Index)},
                     SumRows{target, map.lists.view(), results, static_cast<Index>(n)});
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t count) const
  {
    // A GPU starts at the end, whose slots are still in its cache.
    const auto group = static_cast<Index>(n_terms > 1 ? (n_all - 1) / SlotLists::group_size - count : count);
    auto *windows = team.scratch<Index>();
#ifdef __CUDA_ARCH__
    if (team.rank < SlotLists::n_windows)
      windows[team.rank] = lists.windows_of(group)[team.rank];
    sum(team, group, team.rank, windows);
#else
    std::copy_n(lists.windows_of(group), SlotLists::n_windows, windows);
    for (int thread = 0; thread < n_threads; ++thread)
      sum(team, group, thread, windows);
#endif
  }

  FELA_HOST_DEVICE void sum(const Team &team, Index group, int thread, const Index *windows) const
  {
    const Index first_row = group * SlotLists::group_size + thread;
    Index first[n_rows], count[n_rows], most = 0;
    RowTerms<Number> terms[n_rows];
    Number sums[n_rows] = {};
    FELA_UNROLL
    for (int j = 0; j < n_rows; ++j)
    {
      const Index row = std::min(first_row + j * n_threads, n_all - 1);
      first[j] = lists.starts[row];
      count[j] = lists.starts[row + 1] - first[j];
      most = std::max(most, count[j]);
      terms[j] = RowTerms<Number>(target, row);
    }

    team.sync(); // for the windows, as late as can be
    if (windows[0] == SlotLists::too_many_windows)
    {
      FELA_UNROLL
      for (int j = 0; j < n_rows; ++j)
        for (Index k = 0; k < count[j]; ++k)
          sums[j] += results[lists.whole_slot(first[j] + k, group)];
    }
    else
      for (Index done = 0; done < most; done += n_terms)
      {
        Number values[n_rows][n_terms];
        FELA_UNROLL
        for (int i = 0; i < n_rows * n_terms; ++i)
        {
          const Index j = i / n_terms, k = done + i % n_terms;
          values[j][i % n_terms] = k < count[j] ? results[lists.decode(first[j] + k, windows)] : 0;
        }
        FELA_UNROLL
        for (int i = 0; i < n_rows * n_terms; ++i)
          sums[i / n_terms] += values[i / n_terms][i % n_terms];
      }
    FELA_UNROLL
    for (int j = 0; j < n_rows; ++j)
      if (first_row + j * n_threads < n_all)
        target.y[first_row + j * n_threads] = terms[j](sums[j]);
  }
};

template <typename Number>
void sum_rows(const SlotMap &map, const Number *results, const Target<Number> &target)
{
  if (map.executor().kind() == Executor::Kind::host)
    SumRows<Number, 1, 1>::launch(map, results, target);
  else if (map.n_cell_slots > 5 * map.n_local())
    SumRows<Number, 1, 4>::launch(map, results, target);

  else
    SumRows<Number, 2, 4>::launch(map, results, target);
}
} // namespace

template <typename Number>
SlotTraffic<Number>::SlotTraffic(std::shared_ptr<const SlotMap> slot_map)
    : map(std::move(slot_map)),
      others(Buffer<Number>::zeros(map->n_sources() - map->n_owned(), map->executor())),
      by_slot(map->sources.size(), map->executor()),
      local_sums(map->ranks().size() > 1 ? map->n_local() : 0, map->executor())
{}

template <typename Number>
Operand<Number> SlotTraffic<Number>::with_ghosts(const Number *x) const
{
  if (map->ranks().size() > 1)
    map->partitioner->update_ghosts_start(x, others.data()).finish();
  return {map->sources.data(), static_cast<Index>(map->n_owned()), x, others.data()};
}

template <typename Number>
Operand<Number> SlotTraffic<Number>::read(const Number *x) const
{
  const Operand<Number> operand = with_ghosts(x);
  if (map->ties.n_entries() > 0)
    parallel_for(
        map->executor(), map->ties.size(),
        EvaluateTie<Number>{map->ties.weights.view(), from_slot(map->n_cell_slots, operand), tie_values()});
  return operand;
}

template <typename Number>
Operand<Number> SlotTraffic<Number>::read_plain(const Number *x) const
{
  const Operand<Number> operand = with_ghosts(x);
  parallel_for(
      map->executor(), map->ties.size(),
      CopyOwnEntry<Number>{from_slot(map->n_cell_slots + map->ties.n_entries(), operand), tie_values()});
  return operand;
}

template <typename Number>
void SlotTraffic<Number>::sum(const Target &target) const
{
  parallel_for(map->executor(), map->ties.size(),
               FillTieSlots<Number>{map->view(), static_cast<Index>(map->n_owned()),
                                    static_cast<Offset>(map->ties.n_entries()), target.x, target.tie_diagonal,
                                    by_slot.data()});
  if (map->ranks().size() == 1)
    return sum_rows<Number>(*map, by_slot.data(), target);
  sum_rows<Number>(*map, by_slot.data(), {local_sums.data()});
  map->partitioner->compress(VectorOperation::add, local_sums.data());
  parallel_for(map->executor(), map->n_owned(), CombineRow<Number>{target, local_sums.data()});
}

template class SlotTraffic<float>;
template class SlotTraffic<double>;
} // namespace fela::matrix_free
