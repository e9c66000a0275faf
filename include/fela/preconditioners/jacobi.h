#pragma once

#include <fela/lac/sparse_matrix.h>
#include <fela/lac/write_entries.h>

namespace fela
{
namespace internal
{
/// Replaces each entry d by `relaxation / d`. Throws InvalidInput naming the first row where that fails.
template <typename Number>
void invert_diagonal(DeviceVector<Number> &diagonal, double relaxation, const Communicator &ranks = {});

template <typename Number>
void multiply_entries(DeviceVector<Number> &dst, const DeviceVector<Number> &factors,
                      const DeviceVector<Number> &src);
} // namespace internal

/// Divides by the diagonal. The matrix may be of any type with `value_type` and a `diagonal()` that returns a
/// device vector or a distributed one, or an `owned_diagonal()`.
/// Solvers fold this preconditioner into their own kernels.
template <typename MatrixType = CUDAWrappers::SparseMatrix<double>>
class PreconditionJacobi
{
public:
  using value_type = typename MatrixType::value_type;
  using Vector = DeviceVector<value_type>;

  /// A factor for the inverse of the diagonal.
  struct AdditionalData
  {
    AdditionalData(double relaxation_factor = 1) : relaxation(relaxation_factor) {}
    double relaxation;
  };

  PreconditionJacobi() = default;
  /// Calls initialize().
  explicit PreconditionJacobi(const MatrixType &A, const AdditionalData &data = {}) { initialize(A, data); }

  /// Copies the diagonal. Throws InvalidInput naming a row where it is zero, absent or not finite.
  void initialize(const MatrixType &A, const AdditionalData &data = {})
  {
    if constexpr (requires { A.m() == A.n(); })
      require(A.m() == A.n(), "Jacobi preconditioning needs a square matrix, not ", A.m(), " x ", A.n());
    Vector diagonal;
    Communicator ranks = communicator_of(A);
    if constexpr (requires { A.owned_diagonal(); })
      diagonal = A.owned_diagonal();
    else if constexpr (requires { A.diagonal().owned(); })
    {
      const auto &whole = A.diagonal();
      diagonal = whole.owned();
      ranks = whole.get_mpi_communicator();
    }
    else
      diagonal = A.diagonal();
    internal::invert_diagonal(diagonal, data.relaxation, ranks);
    inverse_diagonal = std::move(diagonal);
  }

  /// dst[i] = relaxation · src[i] / A(i, i).
  /// @{
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(
        dst, src, [&](auto &y, const auto &x) { internal::multiply_entries(y, inverse_diagonal, x); });
  }

  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    vmult(dst, src);
  }
  /// @}

  std::size_t m() const { return inverse_diagonal.size(); } ///< This rank's rows.
  std::size_t n() const { return m(); }

  /// What vmult() multiplies by. Solvers that see this function do that themselves.
  const Vector &pointwise_factors() const { return inverse_diagonal; }
  static constexpr bool is_replayable() { return true; }
  static constexpr bool works_on_owned_entries = true;

private:
  Vector inverse_diagonal;
};

// g++ 12 cannot deduce this from the constructor.
template <typename MatrixType>
PreconditionJacobi(const MatrixType &, double) -> PreconditionJacobi<MatrixType>;
} // namespace fela
