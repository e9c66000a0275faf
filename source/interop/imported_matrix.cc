#include "interop/read_rows.h"
#include "lac/csr_checks.h"

#include <fela/interop/transfer.h>

#include <algorithm>

namespace fela
{
namespace
{
std::vector<Index> inverse_of(const std::vector<Index> &order, std::size_t size)
{
  require(order.empty() || order.size() == size, "an order of ", order.size(), " cannot renumber ", size);
  std::vector<Index> inverse(order.size(), -1);
  for (std::size_t i = 0; i < order.size(); ++i)
  {
    require(static_cast<std::size_t>(order[i]) < size && inverse[order[i]] < 0,
            "this is no permutation: ", order[i], " is repeated or not below ", size);
    inverse[order[i]] = static_cast<Index>(i);
  }
  return inverse;
}

/// `starts` has each rank's first column, and last their number.
void check_owners(const std::vector<Owner> &owners, std::size_t n_columns,
                  const std::vector<std::size_t> &starts)
{
  require(owners.size() == n_columns, "there are ", owners.size(), " owners for ", n_columns, " columns");
  for (const auto &[rank, place] : owners)
    require(rank >= 0 && rank + 1 < std::ssize(starts) &&
                static_cast<std::size_t>(place) < starts[rank + 1] - starts[rank],
            "the matrix has a column that no rank owns");
}

/// Changes each place as its owner renumbers its entries.
void follow_renumbering(std::vector<Owner> &owners, const std::vector<Index> &new_places,
                        const Communicator &ranks)
{
  std::map<int, std::vector<Index>> questions;
  for (const Owner &owner : owners)
    questions[owner.rank].push_back(owner.place);
  auto asked_here = ranks.exchange(questions);
  if (!new_places.empty())
    for (auto &[asker, places] : asked_here)
      for (Index &place : places)
        place = new_places[place];
  const auto answers = ranks.exchange(asked_here);
  std::vector<std::size_t> n_used(ranks.size());
  for (Owner &owner : owners)
    owner.place = answers.at(owner.rank)[n_used[owner.rank]++];
}

/// A column map can change under the same local columns.
std::uint64_t digest_of(const std::vector<Owner> &owners)
{
  std::uint64_t digest = 0;
  for (const Owner &owner : owners)
    digest = hash(digest + (static_cast<std::uint64_t>(owner.rank) << 32) + owner.place);
  return digest;
}

/// A rank's columns in Fela's numbering.
struct Columns
{
  template <typename Number>
  Columns(const ForeignRows<Number> &rows, const std::vector<Index> &order, const Executor &executor)
  {
    const Communicator &ranks = rows.communicator;
    std::vector<Index> new_places;
    ranks.fail_together([&] {
      internal::check_shape(rows.n_rows, std::max(rows.n_columns, rows.n_owned_columns));
      require(order.empty() || rows.n_rows == rows.n_owned_columns, "only a square matrix can be renumbered");
      new_places = inverse_of(order, rows.n_rows);
    });

    std::vector<Partitioner::size_type> global, ghosts;
    if (ranks.size() == 1 && !rows.column_owners)
      local_indices = std::move(new_places);
    else
    {
      std::vector<Owner> owners = internal::owners_of_columns(rows);
      digest = rows.column_owners ? digest_of(owners) : 0;
      const std::vector<std::size_t> starts = ranks.prefix_sums(rows.n_owned_columns);
      ranks.fail_together([&] { check_owners(owners, rows.n_columns, starts); });
      if (ranks.any(!order.empty()))
        follow_renumbering(owners, new_places, ranks);
      for (const Owner &owner : owners)
      {
        global.push_back(starts[owner.rank] + owner.place);
        if (owner.rank != ranks.rank())
          ghosts.push_back(global.back());
      }
    }
    partitioner =
        std::make_shared<const Partitioner>(rows.n_owned_columns, std::move(ghosts), ranks, executor);
    for (const Partitioner::size_type index : global)
      local_indices.push_back(partitioner->global_to_local(index));
  }

  std::shared_ptr<const Partitioner> partitioner;
  std::vector<Index> local_indices; ///< Of each column that is read; empty if they stay.
  std::uint64_t digest = 0;
};
} // namespace

template <typename Number>
ImportedMatrix<Number>::ImportedMatrix(const ForeignRows<Number> &rows, std::vector<Index> order,
                                       const Executor &executor)
    : row_order(std::move(order))
{
  const Columns columns(rows, row_order, executor);
  CUDAWrappers::SparseMatrix<Number> local;
  rows.communicator.fail_together([&] {
    auto uploaded = internal::upload_rows(rows, {row_order, columns.local_indices, true}, executor);
    pattern_digest = uploaded.pattern_digest + columns.digest;
    CsrPattern pattern{rows.n_rows, columns.partitioner->n_local_indices(), std::move(uploaded.row_starts),
                       std::move(uploaded.columns)};
    local.reinit(
        CsrMatrix<Number>{std::make_shared<CsrPattern>(std::move(pattern)), std::move(uploaded.values)});
  });
  imported = DistributedMatrix<Number>(std::move(local), columns.partitioner);
}

template <typename Number>
void ImportedMatrix<Number>::update(const ForeignRows<Number> &rows)
{
  internal::UploadedRows<Number> uploaded;
  const std::uint64_t column_digest = rows.column_owners ? digest_of(internal::owners_of_columns(rows)) : 0;
  imported.get_mpi_communicator().fail_together([&] {
    const bool has_same_shape = rows.n_rows == imported.local().m() &&
                                rows.n_owned_columns == imported.column_partitioner()->locally_owned_size();
    if (has_same_shape)
      uploaded = internal::upload_rows(rows, {row_order, {}, false}, imported.executor());
    require(has_same_shape && uploaded.pattern_digest + column_digest == pattern_digest,
            "update() needs the pattern that the matrix first had; start afresh for another one");
  });
  imported.update_values(uploaded.values);
}

template <typename Number>
internal::ExportedRows<Number>::ExportedRows(const DistributedMatrix<Number> &A, std::size_t n_rows,
                                             const std::vector<std::int64_t> &owned_column_ids)
    : column_ids(owned_column_ids)
{
  const Partitioner &partitioner = *A.column_partitioner();
  const CsrMatrix<Number> &csr = A.local().csr();
  A.get_mpi_communicator().require(
      n_rows == A.local().m() && column_ids.size() == partitioner.locally_owned_size(),
      "the maps give a rank ", n_rows, " rows and ", column_ids.size(), " columns, but it owns ",
      A.local().m(), " and ", partitioner.locally_owned_size(), " of the matrix");
  column_ids.resize(partitioner.n_local_indices());
  Buffer<std::int64_t> ids(column_ids, A.executor());
  partitioner.update_ghosts(ids.data());
  column_ids = ids.to_host();
  row_starts = csr.pattern->row_starts.to_host();
  columns = csr.pattern->columns.to_host();
  values = csr.values.to_host();
}

template class ImportedMatrix<float>;
template class ImportedMatrix<double>;
template struct internal::ExportedRows<float>;
template struct internal::ExportedRows<double>;
} // namespace fela
