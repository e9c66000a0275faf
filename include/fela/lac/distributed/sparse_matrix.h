#pragma once

#include <fela/lac/distributed/vector.h>
#include <fela/lac/sparse_matrix.h>

#include <memory>

namespace fela::LinearAlgebra::distributed
{
/// A sparse matrix whose rows are shared out among ranks, in ascending ranges. Each rank stores its rows as
/// one local matrix, in which the columns that it owns come first and its ghost columns after them.
///
/// It is move-only. Constructors, products and norms are collective, and bad input on one rank throws on all.
/// Vectors need the matrix's owners, but not its ghosts. A product zeroes those of its result, or renews them
/// if they were copies.
template <typename Number>
class SparseMatrix
{
public:
  using value_type = Number;
  using size_type = types::global_dof_index;
  using Vector = DistributedVector<Number>;
  using Local = fela::CUDAWrappers::SparseMatrix<Number>;

  SparseMatrix() = default;

  /// Takes over this rank's rows, whose columns are the local indices of the partitioner. Any shape will do.
  SparseMatrix(Local rows, std::shared_ptr<const Partitioner> columns);

  /// A square matrix from the CSR arrays of this rank's rows, with global columns, on the host or the device.
  SparseMatrix(std::size_t n_owned_rows, const IndexArray &row_starts, const IndexArray &global_columns,
               const ValueArray &values, const Communicator &communicator,
               const Executor &executor = default_executor());

  /// A square matrix from contributions to any rank's rows, by global indices. They are summed in a fixed
  /// order. At least one of the arrays must know its size.
  static SparseMatrix from_triplets(std::size_t n_owned_rows, const IndexArray &rows,
                                    const IndexArray &columns, const ValueArray &values,
                                    const Communicator &communicator,
                                    const Executor &executor = default_executor());

  /// The sum of the ranks' subdomain matrices, whose rows and columns are the local indices of the
  /// partitioners: the rows of ghosts are added to their owners'. The sum's columns may have more ghosts.
  static SparseMatrix from_subdomain(CsrMatrix<Number> subdomain, const Partitioner &rows,
                                     std::shared_ptr<const Partitioner> columns);

  SparseMatrix(SparseMatrix &&) noexcept = default;
  SparseMatrix &operator=(SparseMatrix &&) noexcept = default;

  /// A second handle on the same matrix, which keeps it alive and sees changes of its values.
  SparseMatrix share() const;

  /// New values for the same pattern, as many and in the same order as this rank first gave.
  /// @{
  void update_values(const ValueArray &values);
  void update_values(const Buffer<Number> &values);
  /// @}

  /// Has `modify` change the values of local().csr() in place. It involves no other rank.
  void modify_values(FunctionRef<void(Buffer<Number> &)> modify);

  SparseMatrix &operator*=(Number factor);
  SparseMatrix &operator/=(Number divisor);

  /// Rows, columns and stored entries of the whole matrix.
  /// @{
  size_type m() const { return storage ? row_partitioner()->size() : 0; }
  size_type n() const { return storage ? column_partitioner()->size() : 0; }
  size_type n_nonzero_elements() const;
  /// @}

  /// This rank's rows.
  const Local &local() const;

  /// Who owns the rows, and the columns. They are one object if every rank owns as many of each.
  /// @{
  const std::shared_ptr<const Partitioner> &row_partitioner() const;
  const std::shared_ptr<const Partitioner> &column_partitioner() const;
  /// @}

  const Communicator &get_mpi_communicator() const { return column_partitioner()->get_mpi_communicator(); }
  const Executor &executor() const { return local().executor(); }
  std::size_t memory_consumption() const; ///< In bytes on this rank.

  /// dst = A src, dst += A src, and the same with the transpose. Ghosts travel while the owned columns are
  /// multiplied.
  /// @{
  void vmult(Vector &dst, const Vector &src) const;
  void vmult_add(Vector &dst, const Vector &src) const;
  void Tvmult(Vector &dst, const Vector &src) const;
  void Tvmult_add(Vector &dst, const Vector &src) const;
  /// @}

  /// The product on the owned entries alone. To save a reduction, a wrong size throws on its own rank only.
  void vmult(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const;
  static constexpr bool works_on_owned_entries = true;

  /// dst = b - A x, and returns its l2 norm.
  Number residual(Vector &dst, const Vector &x, const Vector &b) const;

  Number linfty_norm() const;    ///< The largest sum of magnitudes in a row.
  Number frobenius_norm() const; ///< The root of the sum of all squares.

  /// The diagonal of this rank's rows. It involves no other rank.
  DeviceVector<Number> owned_diagonal() const;
  /// This rank's rows in its own columns. It involves no other rank.
  CsrMatrix<Number> owned_block() const;

  /// Throws InvalidInput unless each rank owns as many columns as rows.
  void require_square() const;

  /// local() if that is the whole matrix, and else null. Solvers then run exactly as they do without MPI.
  const Local *whole() const { return is_replayable() ? &local() : nullptr; }
  bool is_replayable() const { return get_mpi_communicator().size() == 1; }

private:
  struct Storage;

  static SparseMatrix added_up(MappedPattern subdomain, Buffer<Number> given, const Partitioner &rows,
                               const Partitioner &columns);
  Storage &stored() const;
  std::size_t n_given() const;
  void require_operands(const Vector &rows, const Vector &columns) const;
  void multiply(DeviceVector<Number> &dst, const DeviceVector<Number> &src, bool add) const;

  std::shared_ptr<Storage> storage;
};
} // namespace fela::LinearAlgebra::distributed

namespace fela
{
/// A short name for the distributed matrix.
template <typename Number>
using DistributedMatrix = LinearAlgebra::distributed::SparseMatrix<Number>;

/// Global indices as the local ones of a partitioner, whose ghosts are those of them that other ranks own.
struct LocalIndices
{
  /// Collective. `role` names the indices in errors.
  LocalIndices(const Buffer<Offset> &global, std::size_t n_owned, const Communicator &communicator,
               const char *role = "index");

  std::shared_ptr<const Partitioner> partitioner;
  Buffer<Index> indices;
};
} // namespace fela
