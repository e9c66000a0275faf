#pragma once

#include <fela/interop/foreign.h>
#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/write_entries.h>

/// @file
/// Copies between other libraries' types and Fela's. Each rank keeps its rows and entries in their order.

namespace fela
{
/// A copy of another library's matrix on an executor. Its global indices count the rows of rank 0, then of
/// rank 1 and so on, whatever they were. Making and updating it are collective.
template <typename Number>
class ImportedMatrix
{
public:
  template <ForeignMatrix Matrix>
  explicit ImportedMatrix(const Matrix &A, const Executor &executor = default_executor())
      : ImportedMatrix(Foreign<Matrix>::rows(A), {}, executor)
  {}

  /// Unless `order` is empty, this rank's row and column i are those that had the number `order[i]`.
  ImportedMatrix(const ForeignRows<Number> &rows, std::vector<Index> order, const Executor &executor);

  /// Uploads only the values. Throws InvalidInput if the pattern is another.
  template <ForeignMatrix Matrix>
  void update(const Matrix &A)
  {
    update(Foreign<Matrix>::rows(A));
  }
  void update(const ForeignRows<Number> &rows);

  const DistributedMatrix<Number> &matrix() const { return imported; }

private:
  DistributedMatrix<Number> imported;
  std::vector<Index> row_order;
  std::uint64_t pattern_digest = 0;
};

template <ForeignMatrix Matrix, typename... Rest>
ImportedMatrix(const Matrix &, Rest...) -> ImportedMatrix<ForeignNumber<Matrix>>;

/// A copy of a matrix that lies on one process.
template <ForeignMatrix Matrix>
CUDAWrappers::SparseMatrix<ForeignNumber<Matrix>> import_matrix(const Matrix &A,
                                                                const Executor &executor = default_executor())
{
  const auto rows = Foreign<Matrix>::rows(A);
  require(rows.communicator.size() == 1, "the matrix lies on ", rows.communicator.size(),
          " ranks, so it needs an ImportedMatrix");
  return ImportedMatrix<ForeignNumber<Matrix>>(rows, {}, executor).matrix().local().share();
}

namespace internal
{
template <typename Number, typename Other>
void upload_entries(DeviceVector<Number> &dst, const ForeignEntries<const Other> &src);

template <typename Number, typename Other>
void download_entries(const ForeignEntries<Other> &dst, const DeviceVector<Number> &src);

void require_equal_sizes(std::size_t foreign, std::size_t own);

/// Throws InvalidInput unless both vectors have equally many entries on this rank.
template <ForeignVector Other, typename Vector>
void require_same_size(const Other &other, const Vector &own)
{
  require_equal_sizes(Foreign<Other>::entries(other).size(), VectorAccess<Vector>::flat(own).size());
}

/// Runs a copy into `dst`, from or to Fela's vector `own`. If the ghosts of `dst` are to be renewed
/// afterwards, no rank may drop out alone.
template <typename Destination, typename Vector>
void copy_before_renewal(const Destination &dst, const Vector &own, FunctionRef<void()> copy)
{
  if constexpr (requires { dst.has_ghost_elements(), VectorAccess<Vector>::communicator(own); })
    if (dst.has_ghost_elements())
      return VectorAccess<Vector>::communicator(own).fail_together(copy);
  copy();
}

/// One rank's rows on the host. Columns are places in `column_ids`, which begins with the owned ones.
template <typename Number>
struct ExportedRows
{
  /// Collective. The ranks name the columns that they own by `owned_column_ids`.
  ExportedRows(const DistributedMatrix<Number> &A, std::size_t n_rows,
               const std::vector<std::int64_t> &owned_column_ids);

  std::vector<Offset> row_starts;
  std::vector<Index> columns;
  std::vector<Number> values;
  std::vector<std::int64_t> column_ids;
};
} // namespace internal

/// Copies the entries that this rank owns, of which both vectors must have equally many. `dst` is a device,
/// block or distributed vector, of either precision. It is collective if `dst` has ghosts to renew.
template <typename Vector, ForeignVector Other>
void import_vector(Vector &dst, const Other &src)
{
  internal::write_entries(dst, [&](auto &flat) {
    internal::copy_before_renewal(dst, dst,
                                  [&] { internal::upload_entries(flat, Foreign<Other>::entries(src)); });
  });
}

/// The way back. It waits.
template <ForeignVector Other, typename Vector>
void export_vector(Other &dst, const Vector &src)
{
  internal::copy_before_renewal(dst, src, [&] {
    internal::download_entries(Foreign<Other>::entries(dst), VectorAccess<Vector>::flat(src));
  });
  if constexpr (requires { Foreign<Other>::written(dst); })
    Foreign<Other>::written(dst);
}

/// Lets any of Fela's square operators, which it borrows, act on another library's vectors. Each product
/// copies both vectors. One of the wrong size on any rank throws on all.
template <typename Operator, typename Vector>
class OnForeignVectors
{
public:
  /// `model` is a vector of the kind that `op.vmult` takes.
  OnForeignVectors(const Operator &op, const Vector &model) : wrapped(op)
  {
    operand.reinit(model);
    result.reinit(model);
  }
  OnForeignVectors(const Operator &&, const Vector &) = delete;

  template <ForeignVector Other>
  void vmult(Other &dst, const Other &src) const
  {
    upload(dst, src);
    wrapped.vmult(result, operand);
    export_vector(dst, result);
  }

  template <ForeignVector Other>
    requires requires(const Operator &op, Vector &v) { op.Tvmult(v, v); }
  void Tvmult(Other &dst, const Other &src) const
  {
    upload(dst, src);
    wrapped.Tvmult(result, operand);
    export_vector(dst, result);
  }

  std::size_t m() const { return operand.size(); }
  std::size_t n() const { return m(); }

private:
  Communicator ranks() const
  {
    if constexpr (requires { VectorAccess<Vector>::communicator(operand); })
      return VectorAccess<Vector>::communicator(operand);
    else
      return communicator_of(wrapped);
  }

  template <typename Other>
  void upload(const Other &dst, const Other &src) const
  {
    ranks().fail_together([&] {
      internal::require_same_size(src, operand);
      internal::require_same_size(dst, result);
    });
    import_vector(operand, src);
  }

  const Operator &wrapped;
  mutable Vector operand, result;
};
} // namespace fela
