#pragma once

#include <fela/lac/write_entries.h>
#include <fela/matrix_free/matrix_free.h>

namespace fela
{
namespace matrix_free
{
template <typename Number>
class CellOperator;
}

/// The matrix of a linear physics, applied cell by cell. It equals the one that Assembler makes with the same
/// constraints, in their rows too, and its products repeat bit for bit. It keeps what it needs of its
/// arguments, is move-only, and has work arrays of its own, so one thread at a time may apply it.
template <typename Number = double>
class MatrixFreeOperator
{
public:
  using value_type = Number;
  using size_type = types::global_dof_index;
  using Vector = DeviceVector<Number>;

  /// Collective. Throws InvalidInput if the physics does not fit, or was not compiled for this degree.
  template <int dim>
  MatrixFreeOperator(const CUDAWrappers::MatrixFree<dim, Number> &data, const Physics &physics)
      : MatrixFreeOperator(data.space(), physics)
  {}

  MatrixFreeOperator(MatrixFreeOperator &&) noexcept;
  MatrixFreeOperator &operator=(MatrixFreeOperator &&) noexcept;
  ~MatrixFreeOperator();

  /// dst = A src, and dst += A src. Vectors are plain or distributed, and `dst` must not be `src`.
  /// @{
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(owners(), dst, src, [&](auto &y, const auto &x) { multiply(y, x, false); });
  }

  template <typename VectorType>
  void vmult_add(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(owners(), dst, src, [&](auto &y, const auto &x) { multiply(y, x, true); });
  }
  /// @}

  /// Only for a physics that declares `is_symmetric`, as the ready-made ones do. Others throw InvalidInput.
  /// @{
  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    require_symmetry();
    vmult(dst, src);
  }
  template <typename VectorType>
  void Tvmult_add(VectorType &dst, const VectorType &src) const
  {
    require_symmetry();
    vmult_add(dst, src);
  }
  /// @}

  /// Takes from a right-hand side what inhomogeneous constraints contribute. They must constrain the same
  /// unknowns in the same way as the operator's own, but may prescribe other values.
  template <typename VectorType>
  void subtract_prescribed(VectorType &b, const AffineConstraints &constraints) const
  {
    internal::require_shared_alike(owners(), b);
    internal::write_entries(b, [&](Vector &owned) { subtract_image(owned, *constraints.closed()); });
  }

  /// This rank's entries, which are exact with constraints of any kind. Collective.
  Vector diagonal() const;

  size_type m() const; ///< On all ranks together.
  size_type n() const { return m(); }
  const Executor &executor() const;
  const Communicator &get_mpi_communicator() const;

  /// Which rank owns which entries of its vectors.
  const Partitioner &owners() const;

  /// In bytes, without what is shared with the MatrixFree.
  std::size_t memory_consumption() const;

  bool is_replayable() const { return get_mpi_communicator().size() == 1; }
  static constexpr bool works_on_owned_entries = true;

  const matrix_free::CellOperator<Number> &cells() const; ///< For PreconditionMG.

private:
  MatrixFreeOperator(const std::shared_ptr<const matrix_free::Space> &space, const Physics &physics);
  void multiply(Vector &dst, const Vector &src, bool add) const;
  void require_symmetry() const;
  void subtract_image(Vector &b, const AffineConstraints::Closed &constraints) const;

  std::unique_ptr<matrix_free::CellOperator<Number>> implementation;
};
} // namespace fela
