#pragma once

#include "lac/distributed/matrix_storage.h"
#include "multigrid/ghosts.h"

#include <fela/lac/rows.h>

namespace fela::multigrid
{
namespace ghost_terms
{
struct Count
{
  PatternView pattern;
  Index n_owned;

  FELA_HOST_DEVICE void operator()(Offset &count, Index row) const
  {
    count =
        pattern.length(row) - lower_bound(pattern.columns + pattern.begin(row), pattern.length(row), n_owned);
  }
};

template <typename Stored, typename ValueOf>
struct Copy
{
  PatternView pattern;
  ValueOf value_of;
  Index n_owned;
  const Index *rows;
  const Offset *starts;
  Index *columns;
  Stored *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const Offset shift = pattern.end(rows[i]) - starts[i + 1];
    for (Offset k = starts[i] + team.rank; k < starts[i + 1]; k += team.size)
    {
      columns[k] = pattern.columns[k + shift] - n_owned;
      values[k] = static_cast<Stored>(value_of(rows[i], k + shift));
    }
  }
};

template <typename Stored, typename Number>
struct Add
{
  CsrView<Stored> terms;
  const Index *rows;
  const Number *ghosts;
  Number factor;
  Number *y;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    Number sum = 0;
    for (Offset k = terms.begin(i) + team.rank; k < terms.end(i); k += team.size)
      sum += terms.values[k] * ghosts[terms.columns[k]];
    sum = team.reduce(sum, Sum<Number>{});
    if (team.is_leader())
      y[rows[i]] += factor * sum;
  }
};
} // namespace ghost_terms

/// A copy of a matrix's entries in ghost columns, so that the rest can be multiplied while the ghosts travel.
/// This header launches kernels.
template <typename Stored, typename Number>
class GhostTerms
{
public:
  /// `value_of` is that of fill_values().
  template <typename ValueOf>
  GhostTerms(const CsrPattern &pattern, const ValueOf &value_of, Nodes column_nodes, int unknowns_per_node)
      : nodes(std::move(column_nodes)), width(unknowns_per_node),
        rows(LinearAlgebra::distributed::rows_reaching_beyond(pattern, n_owned())),
        ghosts(pattern.n_columns - n_owned(), pattern.executor())
  {
    const Executor &executor = pattern.executor();
    CsrPattern own{rows.size(), ghosts.size(), Buffer<Offset>(rows.size() + 1, executor), {}};
    parallel_for(
        executor, rows.size(),
        entrywise(ghost_terms::Count{pattern.view(), n_owned()}, own.row_starts.data(), rows.const_data()));
    counts_to_starts(own.row_starts);
    own.columns = Buffer<Index>(own.row_starts.read(rows.size()), executor);
    terms.values = Buffer<Stored>(own.n_entries(), executor);
    for_each_row(own, ghost_terms::Copy<Stored, ValueOf>{pattern.view(), value_of, n_owned(), rows.data(),
                                                         own.row_starts.data(), own.columns.data(),
                                                         terms.values.data()});
    terms.pattern = std::make_shared<CsrPattern>(std::move(own));
  }

  Index n_owned() const { return static_cast<Index>(nodes->locally_owned_size() * width); }

  Utilities::MPI::Exchange fetch_ghosts(const Number *x) const
  {
    return nodes->update_ghosts_start(x, ghosts.data(), width);
  }

  /// Once the exchange is finished.
  void add_to(Number *y, Number factor) const
  {
    for_each_row(*terms.pattern,
                 ghost_terms::Add<Stored, Number>{terms.view(), rows.data(), ghosts.data(), factor, y});
  }

  std::size_t bytes() const
  {
    return rows.bytes() + ghosts.bytes() + terms.pattern->bytes() + terms.values.bytes();
  }

private:
  Nodes nodes;
  int width;
  Buffer<Index> rows;
  mutable Buffer<Number> ghosts;
  CsrMatrix<Stored> terms;
};
} // namespace fela::multigrid
