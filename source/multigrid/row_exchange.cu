#include "multigrid/row_exchange.h"

#include <fela/lac/block_rows.h>
#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/kernels.h>

namespace fela::multigrid
{
namespace
{
namespace kernel = LinearAlgebra::CUDAWrappers::kernel;

using Piece = RowExchange::Piece;

FELA_HOST_DEVICE Index entries_before(const PatternView &pattern, Index row, Index column)
{
  return lower_bound(pattern.columns + pattern.begin(row), pattern.length(row), column);
}

struct LengthOfPiece
{
  PatternView pattern;

  FELA_HOST_DEVICE void operator()(Offset &length, Piece piece) const
  {
    length = entries_before(pattern, piece.row, piece.end_column) -
             entries_before(pattern, piece.row, piece.first_column);
  }
};

/// Copies a piece, so that the pieces together are laid out like a matrix.
template <typename T>
struct PackPiece
{
  BlockView<const T> A;
  const Piece *pieces;
  const Offset *starts;
  T *packed;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const Index node = pieces[i].row, skipped = entries_before(A, node, pieces[i].first_column);
    const Offset length = (starts[i + 1] - starts[i]) * A.width;
    for (int r = 0; r < A.height; ++r)
      for (Offset j = team.rank; j < length; j += team.size)
        packed[starts[i] * A.height * A.width + r * length + j] = A.row(node, r)[skipped * A.width + j];
  }
};

template <typename T>
Buffer<T> packed(const BlockView<const T> &A, const Buffer<Piece> &pieces, const Buffer<Offset> &starts,
                 std::size_t n_entries)
{
  Buffer<T> result(n_entries * A.height * A.width, starts.executor());
  parallel_teams(starts.executor(), pieces.size(), Lanes{8},
                 PackPiece<T>{A, pieces.data(), starts.data(), result.data()});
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

Buffer<Offset> as_global(const Buffer<Index> &local, const Partitioner &nodes)
{
  return renumbered<Offset>(local, nodes.locally_owned_size(), nodes.local_range().first,
                            ghost_indices(nodes).data());
}

std::vector<Piece> rows_that_others_read(const Partitioner &nodes)
{
  std::vector<Piece> pieces;
  if (has_neighbours(nodes))
    for (const Index row : nodes.import_indices().to_host())
      pieces.push_back({row});
  return pieces;
}

LocalIndices as_local(const Buffer<Offset> &global, const Partitioner &owners)
{
  return {global, owners.locally_owned_size(), owners.get_mpi_communicator()};
}
} // namespace

RowExchange RowExchange::to_ghosts(const OwnedRows &rows, const Partitioner &nodes)
{
  return {rows, Route::to_ghosts(nodes), rows_that_others_read(nodes)};
}

RowExchange RowExchange::for_transposing(const OwnedRows &rows)
{
  const Partitioner &nodes = *rows.columns;
  const auto first_ghost_of = [&](int rank) {
    const auto &ghosts = nodes.ghost_list();
    return static_cast<Index>(nodes.locally_owned_size() +
                              (std::ranges::lower_bound(ghosts, nodes.rank_starts()[rank]) - ghosts.begin()));
  };
  std::vector<Piece> pieces = rows_that_others_read(nodes);
  for (const auto &[reader, first, count] : nodes.import_targets())
  {
    const Index first_column = first_ghost_of(reader), end_column = first_ghost_of(reader + 1);
    for (Piece &piece : std::span(pieces).subspan(first, count))
      piece = {piece.row, first_column, end_column};
  }
  return {rows, Route::to_ghosts(nodes), pieces};
}

RowExchange RowExchange::to_owners(const OwnedRows &rows, const Partitioner &nodes)
{
  std::vector<Piece> ghost_rows;
  for (std::size_t row = nodes.locally_owned_size(); row < nodes.n_local_indices(); ++row)
    ghost_rows.push_back({static_cast<Index>(row)});
  return {rows, Route::to_owners(nodes), ghost_rows};
}

RowExchange::RowExchange(const OwnedRows &rows, const Route &row_route, const std::vector<Piece> &pieces)
    : extended(rows)
{
  if (!is_distributed(*rows.columns))
    return;
  const CsrPattern &own = *rows.pattern;
  const Executor &executor = own.executor();
  sent = Buffer<Piece>(pieces, executor);
  sent_starts = Buffer<Offset>(sent.size() + 1, executor);
  Buffer<Offset> received_starts(row_route.n_received() + 1, executor);
  parallel_for(executor, sent.size(),
               entrywise(LengthOfPiece{own.view()}, sent_starts.data(), sent.const_data()));
  row_route.carry(sent_starts.data(), received_starts.data());
  counts_to_starts(sent_starts);
  counts_to_starts(received_starts);
  entry_route = row_route.of_entries(sent_starts.to_host(), received_starts.to_host());

  // The earlier ghosts keep their order among the new ones, so the rank's own rows stay sorted.
  const std::size_t n_received = entry_route->n_received();
  Buffer<Offset> received(n_received, executor);
  const Buffer<Index> sent_columns =
      packed<Index>({own.view(), own.columns.data(), 1, 1}, sent, sent_starts, entry_route->n_sent());
  entry_route->carry(as_global(sent_columns, *rows.columns).data(), received.data());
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
  entry_route->carry(packed(A.view(), sent, sent_starts, entry_route->n_sent()).data(), received.data(),
                     per_block);

  BlockCsr all(extended.pattern, A.height, A.width);
  executor.copy(all.values.data(), A.values.data(), A.values.bytes());
  parallel_teams(executor, all.n_rows() - A.n_rows(), Lanes::for_items(all.mean_row_length()),
                 UnpackRow{all.view(), A.n_rows(), static_cast<Offset>(A.pattern->n_entries()),
                           received_order.sources.data(), received.data()});
  return all;
}

std::size_t RowExchange::memory_consumption() const
{
  return entry_route ? extended.pattern->bytes() + sent.bytes() + sent_starts.bytes() + received_order.bytes()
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
  LocalIndices needed = as_local(as_global(product.pattern->columns, *all.columns), nodes);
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
