#pragma once

#include <fela/base/communicator.h>
#include <fela/base/hash.h>
#include <fela/base/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

/// @file
/// How Fela reads the matrices and vectors of other libraries, which lie on the host.

namespace fela
{
/// Specialise this for a matrix with `static ForeignRows<Number> rows(const T &)`, and for a vector with
/// `static ForeignEntries<Number> entries(T &)` and the same for a const vector. A vector may also have
/// `static void written(T &)`, which is called after Fela has changed its entries.
template <typename T>
struct Foreign;

/// A matrix type for which Foreign is specialised.
template <typename T>
concept ForeignMatrix = requires(const T &A) { Foreign<T>::rows(A); };

/// A vector type for which Foreign is specialised.
template <typename T>
concept ForeignVector = requires(const T &v) { Foreign<T>::entries(v); };

/// Where an entry of a vector lies: on which rank, and at which place among the entries that it owns.
struct Owner
{
  int rank;
  Index place;
};

/// The global indices that a rank holds, as far as a library tells them.
struct ForeignNumbering
{
  std::uint64_t digest = 0; ///< Of their order: 0 if they are consecutive.
  std::optional<std::int64_t> first{};

  /// Of `n` entries, whose global indices are `global_index_at(i)`.
  template <typename GlobalIndexAt>
  static ForeignNumbering of(std::size_t n, bool is_consecutive, const GlobalIndexAt &global_index_at)
  {
    ForeignNumbering numbering;
    if (n > 0)
      numbering.first = global_index_at(0);
    for (std::size_t i = 1; i < n && !is_consecutive; ++i)
      if (const std::uint64_t index = global_index_at(i); index - 1 != std::uint64_t(global_index_at(i - 1)))
        numbering.digest += hash(hash(i) + index);
    return numbering;
  }

  /// Joins a block's.
  void operator+=(const ForeignNumbering &block) { digest += block.digest; }

  /// False only if the two are known to differ.
  bool matches(const ForeignNumbering &other) const
  {
    return digest == other.digest && (!first || !other.first || first == other.first);
  }
};

/// One rank's rows of a matrix, which is borrowed.
template <typename Number>
struct ForeignRows
{
  using value_type = Number;

  std::size_t n_rows = 0;
  std::size_t n_columns = 0; ///< The bound of the columns that `read` gives.

  /// Several threads call these at once. `read` writes a row's entries in any order, but ascending columns
  /// are quickest, and the first entry may be out of place.
  std::function<std::size_t(std::size_t row)> length;
  std::function<void(std::size_t row, Index *columns, Number *values)> read;

  /// @name Only for matrices that are shared out among ranks
  /// @{
  Communicator communicator{};
  std::size_t n_owned_columns = n_columns;

  /// Collective. Without it, the columns are the places of this rank's own entries.
  std::function<std::vector<Owner>()> column_owners{};

  /// Of the vectors that a product returns and takes.
  ForeignNumbering row_numbering{};
  ForeignNumbering column_numbering{};
  /// @}
};

/// The entries of a vector that one rank owns, in one or more pieces.
template <typename Number>
struct ForeignEntries
{
  using value_type = std::remove_const_t<Number>;

  std::vector<std::span<Number>> pieces;
  ForeignNumbering numbering{};
  std::shared_ptr<const void> keep_alive{}; ///< What the pieces are valid with, besides the vector.

  std::size_t size() const
  {
    std::size_t n = 0;
    for (const std::span<Number> &piece : pieces)
      n += piece.size();
    return n;
  }
};

/// The type of a foreign matrix's values.
template <ForeignMatrix Matrix>
using ForeignNumber = typename decltype(Foreign<Matrix>::rows(std::declval<const Matrix &>()))::value_type;

/// A table of blocks, given row after row, as one matrix. Each rank's part of a block vector is its part of
/// the first block, then of the second, and so on.
template <typename Number>
ForeignRows<Number> join_blocks(std::size_t n_block_rows, std::size_t n_block_columns,
                                std::vector<ForeignRows<Number>> blocks);

namespace internal
{
/// One process needs no MPI, so that a Fela without it serves a library that has it.
template <typename GetMpiComm>
Communicator foreign_communicator(int n_ranks, [[maybe_unused]] const GetMpiComm &get_mpi_comm)
{
#ifdef FELA_WITH_MPI
  if (n_ranks > 1)
    return Communicator(get_mpi_comm());
#endif
  require(n_ranks == 1, "the data lies on ", n_ranks, " ranks, but Fela was built without MPI");
  return {};
}

/// For libraries that find the owners of global indices by `look_up(indices, ranks, places)`, which is
/// collective. `owned_place(index)` is negative for another rank's index.
template <typename GlobalIndex, typename GlobalIndexAt, typename OwnedPlace, typename LookUp>
std::vector<Owner> find_owners(int this_rank, std::size_t n, const GlobalIndexAt &global_index_at,
                               const OwnedPlace &owned_place, const LookUp &look_up)
{
  std::vector<Owner> owners(n);
  std::vector<GlobalIndex> others;
  for (std::size_t i = 0; i < n; ++i)
  {
    const auto index = static_cast<GlobalIndex>(global_index_at(i));
    owners[i] = {this_rank, static_cast<Index>(owned_place(index))};
    if (owners[i].place < 0)
      others.push_back(index);
  }
  std::vector<int> ranks(others.size(), -1), places(others.size(), -1);
  look_up(others, ranks, places);
  for (std::size_t next = 0; Owner & owner : owners)
    if (owner.place < 0)
    {
      owner = {ranks[next], places[next]};
      ++next;
    }
  return owners;
}
} // namespace internal

/// Lets a std::vector stand for a vector on the host.
template <std::floating_point Number>
struct Foreign<std::vector<Number>>
{
  static ForeignEntries<Number> entries(std::vector<Number> &v) { return {{v}}; }
  static ForeignEntries<const Number> entries(const std::vector<Number> &v) { return {{v}}; }
};
} // namespace fela
