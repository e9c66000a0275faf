#pragma once

#include <fela/lac/array_argument.h>
#include <fela/lac/csr.h>
#include <fela/lac/vector.h>

#include <iosfwd>
#include <limits>
#include <memory>

namespace fela
{
struct EntryMap;
struct MappedPattern;

template <typename Stored>
struct ProductMatrix;

namespace CUDAWrappers
{
/// A sparse matrix of float or double in an executor's memory. It is move-only, and 0 × 0 after a move.
///
/// Indices count from 0. Columns may come in any order and may repeat; repeats are summed, and stored zeros
/// stay in the pattern. Malformed input throws InvalidInput naming the fault. Products overwrite `dst`
/// without reading it; it must have the right size and must not be `src`.
template <typename Number>
class SparseMatrix
{
public:
  using value_type = Number;
  using size_type = std::size_t;
  using Vector = DeviceVector<Number>;

  SparseMatrix() = default;

  /// Copies CSR arrays from the host or the device.
  SparseMatrix(size_type n_rows, size_type n_columns, const IndexArray &row_starts, const IndexArray &columns,
               const ValueArray &values, const Executor &executor = default_executor());

  /// Takes over arrays on the device. If they are sorted, nothing is copied.
  explicit SparseMatrix(CsrMatrix<Number> csr);

  /// From entries in any order. At least one of the arrays must know its size.
  static SparseMatrix from_triplets(size_type n_rows, size_type n_columns, const IndexArray &rows,
                                    const IndexArray &columns, const ValueArray &values,
                                    const Executor &executor = default_executor());

  SparseMatrix(SparseMatrix &&) noexcept = default;
  SparseMatrix &operator=(SparseMatrix &&) noexcept = default;

  /// Takes the arguments of any constructor. If they are bad, the matrix stays as it was.
  template <typename... Arguments>
  void reinit(Arguments &&...arguments)
  {
    *this = SparseMatrix(std::forward<Arguments>(arguments)...);
  }

  /// A second handle on the same matrix, which keeps it alive and sees changes of its values.
  SparseMatrix share() const
  {
    SparseMatrix handle;
    handle.storage = storage;
    return handle;
  }

  /// New values for the same pattern, as many and in the same order as the matrix was first given.
  void update_values(const ValueArray &values);

  /// Has `modify` change the values of csr() in place, without a copy.
  void modify_values(FunctionRef<void(Buffer<Number> &)> modify);

  /// Scales every entry.
  /// @{
  SparseMatrix &operator*=(Number factor);
  SparseMatrix &operator/=(Number divisor);
  /// @}

  size_type m() const;                  ///< Rows.
  size_type n() const;                  ///< Columns.
  size_type n_nonzero_elements() const; ///< Stored entries, zeros among them.
  const Executor &executor() const;
  std::size_t memory_consumption() const; ///< In bytes.

  void vmult(Vector &dst, const Vector &src) const;     ///< dst = A src.
  void vmult_add(Vector &dst, const Vector &src) const; ///< dst += A src.

  /// dst = Aᵀ src. The first transposed product builds and keeps the transpose, so that sums run in a fixed
  /// order.
  void Tvmult(Vector &dst, const Vector &src) const;
  /// dst += Aᵀ src.
  void Tvmult_add(Vector &dst, const Vector &src) const;

  /// dst = b - A x, and returns its l2 norm.
  Number residual(Vector &dst, const Vector &x, const Vector &b) const;

  /// uᵀ A v.
  Number matrix_scalar_product(const Vector &u, const Vector &v) const;
  /// vᵀ A v.
  Number matrix_norm_square(const Vector &v) const { return matrix_scalar_product(v, v); }

  Number l1_norm() const;        ///< The largest sum of magnitudes in a column.
  Number linfty_norm() const;    ///< The largest in a row.
  Number frobenius_norm() const; ///< The root of the sum of all squares.

  /// Whether the matrix is square with |a_ij - a_ji| ≤ tolerance · s for every entry, s being the largest of
  /// |a_ij|, |a_ji| and √|a_ii a_jj|. The default allows for the round-off of assembly.
  bool is_symmetric(double tolerance = 1000 * std::numeric_limits<Number>::epsilon()) const;

  /// The diagonal, with zero where the pattern has no entry.
  Vector diagonal() const;
  /// Aᵀ, as a matrix of its own.
  SparseMatrix transpose() const;

  /// The sorted arrays, on the device.
  const CsrMatrix<Number> &csr() const;

  /// For multiply() in product.h.
  const ProductMatrix<Number> &product_form() const;

  /// "(row,column) value", one to a line or all on one.
  void print(std::ostream &out, bool across = false) const;

  /// A table with `zero_string` where there is no entry. A width of 0 fits the precision.
  void print_formatted(std::ostream &out, unsigned precision = 3, bool scientific = true, unsigned width = 0,
                       const char *zero_string = " ", double denominator = 1) const;

  /// Solvers may record this matrix's products and replay them.
  static constexpr bool is_replayable() { return true; }

  /// Throws InvalidInput unless the vectors suit dst = A src.
  void require_operands(const Vector &dst, const Vector &src) const;

private:
  struct Storage;

  SparseMatrix(MappedPattern mapped, Buffer<Number> given_values);
  Storage &stored() const;
  const SparseMatrix &kept_transpose() const;
  SparseMatrix transposed(EntryMap &map) const;
  Vector values_as_vector() const;
  void values_changed();

  std::shared_ptr<Storage> storage;
};
} // namespace CUDAWrappers
} // namespace fela
