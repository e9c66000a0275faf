#include "multigrid/row_exchange.h"

#include <fela/lac/block_rows.h>
#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/kernels.h>

namespace fela::multigrid
{
namespace
{
namespace kernel = LinearAlgebra::CUDAWrappers::kernel;

struct LengthOfRow
{
  PatternView pattern;
  FELA_HOST_DEVICE void operator()(Offset &length, Index row) const { length = pattern.length(row); }
};

/// Copies chosen rows of an array that has `width` values for each entry of the pattern.
template <typename T>
struct PackRow
{
  PatternView pattern;
  const Index *rows;
  const Offset *starts;
  int width;
  const T *all;
  T *packed;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const T *from = all + pattern.begin(rows[i]) * width;
    for (Offset j = team.rank, n = (starts[i + 1] - starts[i]) * width; j < n; j += team.size)
      packed[starts[i] * width + j] = from[j];
  }
};

template <typename T>
Buffer<T> packed(const CsrPattern &pattern, const Buffer<T> &all, int width, const Buffer<Index> &rows,
                 const Buffer<Offset> &starts, std::size_t n_entries)
{
  Buffer<T> result(n_entries * width, pattern.executor());
  parallel_teams(pattern.executor(), rows.size(), Lanes::for_items(pattern.mean_row_length() * width),
                 PackRow<T>{pattern.view(), rows.data(), starts.data(), width, all.data(), result.data()});
  return result;
}

/// Fills one of the rows behind the rank's own. Its blocks came in the order of the sender's columns.
struct UnpackRow
{
  BlockView<double> A;
  std::size_t first_row;
  Offset first_entry;
  const Offset *sources; ///< None if that order is ours.
  const double *received;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const PlainRow row(A, first_row + i);
    const Offset begin = A.begin(row.node) - first_entry;
    const double *from = received + (row.values - A.values - first_entry * A.height * A.width);
    for (Index j = team.rank; j < row.length; j += team.size)
    {
      const Index block = A.block_of(j);
      row.values[j] = from[j + (sources != nullptr ? sources[begin + block] - begin - block : 0) * A.width];
    }
  }
};

struct WriteIdentities
{
  BlockView<double> A;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const PlainRow row(A, i);
    for (Index j = team.rank; j < row.length; j += team.size)
      row.values[j] = j - A.block_of(j) * A.width == row.r ? 1 : 0;
  }
};

template <typename T>
Buffer<T> joined(const T *first, std::size_t n_first, const Buffer<T> &second)
{
  const Executor &executor = second.executor();
  Buffer<T> both(n_first + second.size(), executor);
  executor.copy(both.data(), first, n_first * sizeof(T));
  executor.copy(both.data() + n_first, second.data(), second.bytes());
  return both;
}

Buffer<Offset> global_columns(const OwnedRows &rows)
{
  const Partitioner &columns = *rows.columns;
  return renumbered<Offset>(rows.pattern->columns, columns.locally_owned_size(), columns.local_range().first,
                            ghost_indices(columns).data());
}

LocalIndices as_local(const Buffer<Offset> &global, const Partitioner &owners)
{
  return {global, owners.locally_owned_size(), owners.get_mpi_communicator()};
}
} // namespace

RowExchange RowExchange::to_ghosts(const OwnedRows &rows, const Partitioner &nodes)
{
  return {rows, Route::to_ghosts(nodes), nodes.import_indices().clone()};
}

RowExchange RowExchange::to_owners(const OwnedRows &rows, const Partitioner &nodes)
{
  auto ghosts = sequence<Index>(nodes.n_ghost_indices(), nodes.executor());
  kernel::vec_add<Index>(ghosts.data(), nodes.locally_owned_size(), ghosts.size(), nodes.executor());
  return {rows, Route::to_owners(nodes), std::move(ghosts)};
}

RowExchange::RowExchange(const OwnedRows &rows, const Route &row_route, Buffer<Index> rows_to_send)
    : extended(rows), sent_rows(std::move(rows_to_send))
{
  if (!is_distributed(*rows.columns))
    return;
  const CsrPattern &own = *rows.pattern;
  const Executor &executor = own.executor();
  sent_starts = Buffer<Offset>(sent_rows.size() + 1, executor);
  Buffer<Offset> received_starts(row_route.n_received() + 1, executor);
  parallel_for(executor, sent_rows.size(),
               entrywise(LengthOfRow{own.view()}, sent_starts.data(), sent_rows.const_data()));
  row_route.carry(sent_starts.data(), received_starts.data());
  counts_to_starts(sent_starts);
  counts_to_starts(received_starts);
  entry_route = row_route.of_entries(sent_starts.to_host(), received_starts.to_host());

  // The earlier ghosts keep their order among the new ones, so the rank's own rows stay sorted.
  const std::size_t n_received = entry_route->n_received();
  Buffer<Offset> received(n_received, executor);
  entry_route->carry(
      packed(own, global_columns(rows), 1, sent_rows, sent_starts, entry_route->n_sent()).data(),
      received.data());
  const LocalIndices local =
      as_local(joined(received.data(), n_received, ghost_indices(*rows.columns)), *rows.columns);
  const std::size_t n_columns = local.partitioner->n_local_indices();
  MappedPattern sorted = import_pattern(
      std::make_shared<CsrPattern>(CsrPattern{row_route.n_received(), n_columns, std::move(received_starts),
                                              local.indices.copy_of_first(n_received)}));
  received_order = std::move(sorted.map);

  const CsrPattern &more = *sorted.pattern;
  Buffer<Offset> starts = joined(own.row_starts.data(), own.n_rows, more.row_starts);
  kernel::vec_add<Offset>(starts.data() + own.n_rows, own.n_entries(), more.n_rows + 1, executor);
  const Buffer<Index> own_columns =
      renumbered(own.columns, rows.columns->locally_owned_size(), 0, local.indices.data() + n_received);
  extended = {
      std::make_shared<CsrPattern>(CsrPattern{own.n_rows + more.n_rows, n_columns, std::move(starts),
                                              joined(own_columns.data(), own.n_entries(), more.columns)}),
      local.partitioner};
}

BlockCsr RowExchange::operator()(const BlockCsr &A) const
{
  if (!entry_route)
    return {A.pattern, A.height, A.width, borrowed(A.values)};
  const Executor &executor = A.executor();
  const int per_block = A.height * A.width;
  Buffer<double> received(entry_route->n_received() * per_block, executor);
  entry_route->carry(
      packed(*A.pattern, A.values, per_block, sent_rows, sent_starts, entry_route->n_sent()).data(),
      received.data(), per_block);

  BlockCsr all(extended.pattern, A.height, A.width);
  executor.copy(all.values.data(), A.values.data(), A.values.bytes());
  parallel_teams(executor, all.n_rows() - A.n_rows(), Lanes::for_items(all.mean_row_length()),
                 UnpackRow{all.view(), A.n_rows(), static_cast<Offset>(A.pattern->n_entries()),
                           received_order.sources.data(), received.data()});
  return all;
}

std::size_t RowExchange::memory_consumption() const
{
  return entry_route
             ? extended.pattern->bytes() + sent_rows.bytes() + sent_starts.bytes() + received_order.bytes()
             : 0;
}

RowSum::RowSum(const OwnedRows &rows, const Partitioner &nodes) : sum(rows)
{
  if (!is_distributed(nodes))
    return;
  exchange = RowExchange::to_owners(rows, nodes);
  const OwnedRows &all = exchange.result();
  pieces = transpose_pattern_alone(*owners_of_pieces(nodes));
  product = multiply_patterns(*pieces, *all.pattern, 2 * all.pattern->mean_row_length());
  LocalIndices needed = as_local(global_columns({product.pattern, all.columns}), nodes);
  sum = {with_columns(*product.pattern, needed.partitioner->n_local_indices(), std::move(needed.indices)),
         needed.partitioner};
}

BlockCsr RowSum::operator()(BlockCsr A) const
{
  if (!pieces)
    return A;
  BlockCsr identities(pieces, A.height, A.height);
  for_each_row(identities, WriteIdentities{identities.view()});
  A = multiply_values(identities, exchange(A), product);
  A.pattern = sum.pattern;
  return A;
}

std::size_t RowSum::memory_consumption() const
{
  return pieces ? exchange.memory_consumption() + pieces->bytes() + product.pattern->bytes() : 0;
}
} // namespace fela::multigrid
