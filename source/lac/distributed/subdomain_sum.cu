#include "lac/distributed/subdomain_sum.h"

#include <fela/base/parallel.h>
#include <fela/lac/rows.h>

#include <limits>

namespace fela::internal
{
namespace
{
/// A rank's own rows and those that it received. The former have the subdomain's numbers for their ghosts.
struct TwoPatterns
{
  PatternView own;
  PatternView received;
  Index n_owned_columns;
  const Index *new_ghost_columns;

  /// Calls `use(column, own entry, received entry)` along a row of the sum, with -1 for a missing entry.
  template <typename Use>
  FELA_HOST_DEVICE void merge(std::size_t row, const Use &use) const
  {
    constexpr Index none = std::numeric_limits<Index>::max();
    for (Offset a = own.begin(row), b = received.begin(row); a < own.end(row) || b < received.end(row);)
    {
      Index from_own = a < own.end(row) ? own.columns[a] : none;
      if (from_own != none && from_own >= n_owned_columns)
        from_own = new_ghost_columns[from_own - n_owned_columns];
      const Index from_others = b < received.end(row) ? received.columns[b] : none;
      const Index column = from_own < from_others ? from_own : from_others;
      use(column, from_own == column ? a++ : -1, from_others == column ? b++ : -1);
    }
  }
};

struct CountEntries : TwoPatterns
{
  Offset *counts;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    Offset count = 0;
    if (received.length(row) == 0)
      count = own.length(row);
    else
      merge(row, [&](Index, Offset, Offset) { ++count; });
    counts[row] = count;
  }
};

struct WriteColumns : TwoPatterns
{
  const Offset *starts;
  Index *columns;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    Offset k = starts[row];
    merge(row, [&](Index column, Offset, Offset) { columns[k++] = column; });
  }
};

template <typename Number>
struct AddRows : TwoPatterns
{
  const Number *own_values;
  const Number *received_values;
  const Offset *starts;
  Number *sums;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    Number *sum = sums + starts[row];
    if (received.length(row) == 0)
      for (Index k = team.rank; k < own.length(row); k += team.size)
        sum[k] = own_values[own.begin(row) + k];
    else if (team.is_leader())
      merge(row, [&](Index, Offset a, Offset b) {
        *sum++ = (a < 0 ? 0 : own_values[a]) + (b < 0 ? 0 : received_values[b]);
      });
  }
};

template <typename T>
std::vector<T> download(const T *first, std::size_t n, const Executor &executor)
{
  std::vector<T> values(n);
  Utilities::CUDA::copy_to_host(first, values, executor);
  return values;
}

struct Position
{
  types::global_dof_index row;
  types::global_dof_index column;
};
} // namespace

SubdomainSum::SubdomainSum(std::shared_ptr<const CsrPattern> subdomain, const Partitioner &rows,
                           const Partitioner &subdomain_columns)
    : own(std::move(subdomain))
{
  const Executor &executor = own->executor();
  const Communicator &communicator = rows.get_mpi_communicator();
  const std::size_t n_rows = rows.locally_owned_size(), n_columns = subdomain_columns.locally_owned_size();

  const auto starts = download(own->row_starts.data() + n_rows, rows.n_ghost_indices() + 1, executor);
  const auto tail = download(own->columns.data() + starts.front(), starts.back() - starts.front(), executor);
  std::map<int, std::vector<Position>> outgoing;
  for (const auto &[owner, first, count] : rows.ghost_targets())
  {
    sent[owner] = {starts[first], starts[first + count] - starts[first]};
    for (std::size_t g = first; g < first + count; ++g)
      for (Offset k = starts[g]; k < starts[g + 1]; ++k)
        outgoing[owner].push_back(
            {rows.ghost_list()[g], subdomain_columns.local_to_global(tail[k - starts[0]])});
  }
  const auto incoming = communicator.exchange(outgoing);

  auto ghosts = subdomain_columns.ghost_list();
  for (const auto &[sender, positions] : incoming)
    for (const Position &position : positions)
      ghosts.push_back(position.column);
  columns = std::make_shared<Partitioner>(n_columns, std::move(ghosts), communicator, executor);

  std::vector<Index> local_rows, local_columns, renumbered;
  for (const auto &[sender, positions] : incoming)
    for (const Position &position : positions)
    {
      local_rows.push_back(rows.global_to_local(position.row));
      local_columns.push_back(columns->global_to_local(position.column));
    }
  received = import_coordinates(n_rows, columns->n_local_indices(), local_rows.size(), local_rows,
                                local_columns, executor);
  for (const auto ghost : subdomain_columns.ghost_list())
    renumbered.push_back(columns->global_to_local(ghost));
  new_ghost_columns = Buffer<Index>(renumbered, executor);

  const TwoPatterns both{own->view(), received.pattern->view(), static_cast<Index>(n_columns),
                         new_ghost_columns.data()};
  CsrPattern sum{n_rows, columns->n_local_indices(), Buffer<Offset>(n_rows + 1, executor), {}};
  parallel_for(executor, n_rows, CountEntries{both, sum.row_starts.data()});
  counts_to_starts(sum.row_starts);
  sum.columns = Buffer<Index>(sum.row_starts.read(n_rows), executor);
  parallel_for(executor, n_rows, WriteColumns{both, sum.row_starts.data(), sum.columns.data()});
  pattern = std::make_shared<CsrPattern>(std::move(sum));
}

template <typename Number>
void SubdomainSum::add_up(Buffer<Number> &sums, const Number *subdomain_values) const
{
  const Executor &executor = own->executor();
  std::map<int, std::vector<Number>> outgoing;
  for (const auto &[owner, entries] : sent)
    outgoing[owner] = download(subdomain_values + entries.first, entries.second, executor);
  std::vector<Number> incoming;
  for (const auto &[sender, values] : columns->get_mpi_communicator().exchange(outgoing))
    incoming.insert(incoming.end(), values.begin(), values.end());

  const CsrMatrix<Number> others = received.with_values(Buffer<Number>(incoming, executor));
  const TwoPatterns both{own->view(), received.pattern->view(),
                         static_cast<Index>(columns->locally_owned_size()), new_ghost_columns.data()};
  for_each_row(*pattern, AddRows<Number>{both, subdomain_values, others.values.data(),
                                         pattern->row_starts.data(), sums.data()});
}

template void SubdomainSum::add_up(Buffer<float> &, const float *) const;
template void SubdomainSum::add_up(Buffer<double> &, const double *) const;
} // namespace fela::internal
