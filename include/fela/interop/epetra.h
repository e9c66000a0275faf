#pragma once

#include <fela/interop/solvers.h>

#include <Epetra_Comm.h>
#include <Epetra_CrsMatrix.h>
#include <Epetra_Map.h>
#include <Epetra_MultiVector.h>
#ifdef EPETRA_MPI
#include <Epetra_MpiComm.h>
#endif

#include <algorithm>
#include <concepts>

/// @file
/// Makes Epetra_CrsMatrix, Epetra_Vector and their relatives foreign types. doc/trilinos.md shows the uses.

namespace fela
{
namespace internal::epetra
{
inline Communicator communicator_of([[maybe_unused]] const Epetra_Comm &comm)
{
#ifdef EPETRA_MPI
  return foreign_communicator(comm.NumProc(),
                              [&] { return dynamic_cast<const Epetra_MpiComm &>(comm).Comm(); });
#else
  return {};
#endif
}

inline ForeignNumbering numbering_of(const Epetra_BlockMap &map)
{
  return ForeignNumbering::of(map.NumMyElements(), map.LinearMap(),
                              [&](std::size_t i) { return map.GID64(static_cast<int>(i)); });
}

template <typename GlobalIndex>
std::vector<Owner> owners_of(const Epetra_Map &columns, const Epetra_Map &domain)
{
  return find_owners<GlobalIndex>(
      domain.Comm().MyPID(), columns.NumMyElements(),
      [&](std::size_t i) { return columns.GID64(static_cast<int>(i)); },
      [&](GlobalIndex index) { return domain.LID(index); },
      [&](const std::vector<GlobalIndex> &indices, std::vector<int> &ranks, std::vector<int> &places) {
        // Epetra leaves the places out of its answers to all ranks if this rank's array is null.
        int unused = 0;
        domain.RemoteIDList(static_cast<int>(indices.size()), indices.data(), ranks.data(),
                            places.empty() ? &unused : places.data());
      });
}

template <typename Number>
ForeignEntries<Number> entries_of(const Epetra_MultiVector &v)
{
  require(v.NumVectors() == 1, "the multivector has ", v.NumVectors(), " columns: pass one at a time");
  return {{{v.Pointers()[0], static_cast<std::size_t>(v.MyLength())}}, numbering_of(v.Map())};
}

template <typename GlobalIndex>
Epetra_Map map_of(const std::vector<std::int64_t> &ids, const Epetra_Map &like)
{
  const std::vector<GlobalIndex> indices(ids.begin(), ids.end());
  return {GlobalIndex{-1}, static_cast<int>(indices.size()), indices.data(),
          static_cast<GlobalIndex>(like.IndexBase64()), like.Comm()};
}
} // namespace internal::epetra

/// Reads an Epetra matrix, which must be complete.
template <std::derived_from<Epetra_CrsMatrix> Matrix>
struct Foreign<Matrix>
{
  static ForeignRows<double> rows(const Epetra_CrsMatrix &A)
  {
    namespace epetra = internal::epetra;
    require(A.Filled(), "the Epetra matrix is not complete: call FillComplete(), or deal.II's compress()");
    require(A.RowMap().SameAs(A.RangeMap()), "the Epetra matrix's row map must be its range map");
    require(A.Comm().NumProc() == 1 || A.NumGlobalRows64() == 0 || A.RowMap().DistributedGlobal(),
            "the Epetra matrix is replicated on every rank");
    const auto length = [&A](std::size_t row) -> std::size_t {
      return A.NumMyEntries(static_cast<int>(row));
    };
    const auto read = [&A](std::size_t row, Index *columns, double *values) {
      int n = 0, *stored_columns = nullptr;
      double *stored_values = nullptr;
      require(A.ExtractMyRowView(static_cast<int>(row), n, stored_values, stored_columns) == 0,
              "Epetra gives no view of local row ", row);
      std::copy_n(stored_columns, n, columns);
      std::copy_n(stored_values, n, values);
    };
    const auto owners = [&A] {
      return A.ColMap().GlobalIndicesLongLong() ? epetra::owners_of<long long>(A.ColMap(), A.DomainMap())
                                                : epetra::owners_of<int>(A.ColMap(), A.DomainMap());
    };
    return {.n_rows = static_cast<std::size_t>(A.NumMyRows()),
            .n_columns = static_cast<std::size_t>(A.ColMap().NumMyElements()),
            .length = length,
            .read = read,
            .communicator = epetra::communicator_of(A.Comm()),
            .n_owned_columns = static_cast<std::size_t>(A.DomainMap().NumMyElements()),
            .column_owners = owners,
            .row_numbering = epetra::numbering_of(A.RangeMap()),
            .column_numbering = epetra::numbering_of(A.DomainMap())};
  }
};

/// Reads and writes an Epetra vector of one column.
template <std::derived_from<Epetra_MultiVector> Vector>
struct Foreign<Vector>
{
  static ForeignEntries<double> entries(Vector &v) { return internal::epetra::entries_of<double>(v); }
  static ForeignEntries<const double> entries(const Vector &v)
  {
    return internal::epetra::entries_of<const double>(v);
  }
};

/// A complete copy, whose rows and columns the maps name. On each rank they must be as long as the matrix's
/// own ranges. Collective.
inline std::unique_ptr<Epetra_CrsMatrix> to_epetra(const DistributedMatrix<double> &A,
                                                   const Epetra_Map &range, const Epetra_Map &domain)
{
  std::vector<std::int64_t> owned_ids(domain.NumMyElements());
  for (int i = 0; i < domain.NumMyElements(); ++i)
    owned_ids[i] = domain.GID64(i);
  const internal::ExportedRows<double> rows(A, range.NumMyElements(), owned_ids);

  std::vector<int> lengths(range.NumMyElements());
  for (std::size_t row = 0; row < lengths.size(); ++row)
    lengths[row] = static_cast<int>(rows.row_starts[row + 1] - rows.row_starts[row]);
  const Epetra_Map columns = domain.GlobalIndicesLongLong()
                                 ? internal::epetra::map_of<long long>(rows.column_ids, domain)
                                 : internal::epetra::map_of<int>(rows.column_ids, domain);
  auto copy = std::make_unique<Epetra_CrsMatrix>(Copy, range, columns, lengths.data(), true);
  A.get_mpi_communicator().fail_together([&] {
    for (int row = 0; row < range.NumMyElements(); ++row)
      require(copy->InsertMyValues(row, lengths[row], rows.values.data() + rows.row_starts[row],
                                   rows.columns.data() + rows.row_starts[row]) >= 0,
              "Epetra refuses local row ", row);
  });
  A.get_mpi_communicator().require(copy->FillComplete(domain, range) >= 0,
                                   "Epetra cannot complete the matrix");
  return copy;
}

/// The same for a matrix on one process.
inline std::unique_ptr<Epetra_CrsMatrix> to_epetra(const CUDAWrappers::SparseMatrix<double> &A,
                                                   const Epetra_Map &range, const Epetra_Map &domain)
{
  return to_epetra(internal::on_one_process(A), range, domain);
}
} // namespace fela
