#pragma once

#include "multigrid/ghosts.h"

#include <fela/lac/matrix_product.h>

#include <optional>

/// Whole rows of a matrix on their way between ranks. The patterns travel once, when a plan is made, and
/// values at each call. All of it is collective. On one process a plan hands back what it is given.
namespace fela::multigrid
{
/// Puts rows from other ranks behind a rank's own. Their columns may bring in further ghosts.
class RowExchange
{
public:
  RowExchange() = default;

  /// From a row for each of the owned `nodes` to one for each local node.
  static RowExchange to_ghosts(const OwnedRows &rows, const Partitioner &nodes);

  /// The same for a square matrix, of whose rows a rank gets only the entries in its own columns.
  static RowExchange for_transposing(const OwnedRows &rows);

  /// From a row for each of the local `nodes` to those of owners_of_pieces().
  static RowExchange to_owners(const OwnedRows &rows, const Partitioner &nodes);

  /// The result may refer to the values of A.
  BlockCsr operator()(const BlockCsr &A) const;

  const OwnedRows &result() const { return extended; }
  std::size_t memory_consumption() const;

  /// The entries of a row from one column up to another.
  struct Piece
  {
    Index row;
    Index first_column = 0;
    Index end_column = std::numeric_limits<Index>::max();
  };

private:
  RowExchange(const OwnedRows &rows, const Route &row_route, const std::vector<Piece> &pieces);

  OwnedRows extended;
  std::optional<Route> entry_route;
  Buffer<Piece> sent;
  Buffer<Offset> sent_starts;
  EntryMap received_order;
};

/// Adds the rows of ghosts to their owners', in the order of the ranks.
class RowSum
{
public:
  RowSum() = default;

  /// `rows` has one for each of the local `nodes`.
  RowSum(const OwnedRows &rows, const Partitioner &nodes);

  BlockCsr operator()(BlockCsr A) const;

  /// It has no ghosts but those that its entries need.
  const OwnedRows &result() const { return sum; }
  std::size_t memory_consumption() const;

private:
  RowExchange exchange;
  std::shared_ptr<const CsrPattern> pieces;
  ProductPattern product;
  OwnedRows sum;
};
} // namespace fela::multigrid
