#pragma once

#include <fela/lac/write_entries.h>
#include <fela/preconditioners/by_rank.h>

namespace fela
{
namespace internal
{
/// The inverses of a matrix's diagonal blocks, each stored column after column.
template <typename Number>
class InverseBlocks
{
public:
  InverseBlocks() = default;
  InverseBlocks(const CUDAWrappers::SparseMatrix<Number> &A, std::size_t block_size, double relaxation);

  InverseBlocks(const DistributedMatrix<Number> &A, std::size_t block_size, double relaxation)
  {
    set_up_by_rank(A, [&](const auto &block) { *this = {block, block_size, relaxation}; });
  }

  void multiply(DeviceVector<Number> &dst, const DeviceVector<Number> &src, bool transposed) const;
  std::size_t n_rows() const { return rows; }

private:
  std::size_t rows = 0;
  int size = 1;
  Buffer<Number> entries;
};
} // namespace internal

/// Solves with the blocks of consecutive rows on the diagonal, such as the displacements of one node or the
/// unknowns of one discontinuous cell. The last block, of each rank's rows, may be smaller than the others.
template <typename MatrixType = CUDAWrappers::SparseMatrix<double>>
class PreconditionBlockJacobi
{
public:
  using value_type = typename MatrixType::value_type;

  /// The size of the blocks, and a factor for their inverses.
  struct AdditionalData
  {
    AdditionalData(std::size_t rows_per_block, double relaxation_factor = 1)
        : block_size(rows_per_block), relaxation(relaxation_factor)
    {}

    std::size_t block_size; ///< From 1 to 256.
    double relaxation;
  };

  PreconditionBlockJacobi() = default;
  /// Calls initialize().
  PreconditionBlockJacobi(const MatrixType &A, const AdditionalData &data) { initialize(A, data); }

  /// Inverts the blocks, with pivoting. Throws InvalidInput naming one that is singular or not finite.
  void initialize(const MatrixType &A, const AdditionalData &data)
  {
    inverses = {A, data.block_size, data.relaxation};
  }

  /// Multiplies by the inverted blocks. `dst` must not be `src`.
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { inverses.multiply(y, x, false); });
  }

  /// The same with their transposes.
  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { inverses.multiply(y, x, true); });
  }

  std::size_t m() const { return inverses.n_rows(); } ///< This rank's rows.
  std::size_t n() const { return m(); }
  static constexpr bool is_replayable() { return true; }
  static constexpr bool works_on_owned_entries = true;

private:
  internal::InverseBlocks<value_type> inverses;
};

template <typename MatrixType>
PreconditionBlockJacobi(const MatrixType &,
                        const typename PreconditionBlockJacobi<MatrixType>::AdditionalData &)
    -> PreconditionBlockJacobi<MatrixType>;
} // namespace fela
