#pragma once

#include <fela/lac/operator_ref.h>
#include <fela/lac/sparse_matrix.h>

namespace fela
{
namespace internal
{
/// Replaces each entry d by `relaxation / d`. Throws InvalidInput naming the first row where that fails.
template <typename Number>
void invert_diagonal(DeviceVector<Number> &diagonal, double relaxation);

template <typename Number>
void multiply_entries(DeviceVector<Number> &dst, const DeviceVector<Number> &factors,
                      const DeviceVector<Number> &src);
} // namespace internal

/// Divides by the diagonal. The matrix may be of any type with `value_type` and a `diagonal()` that returns a
/// device vector. Solvers fold this preconditioner into their own kernels.
template <typename MatrixType = CUDAWrappers::SparseMatrix<double>>
class PreconditionJacobi
{
public:
  using value_type = typename MatrixType::value_type;
  using Vector = DeviceVector<value_type>;

  struct AdditionalData
  {
    AdditionalData(double relaxation_factor = 1) : relaxation(relaxation_factor) {}
    double relaxation;
  };

  PreconditionJacobi() = default;
  explicit PreconditionJacobi(const MatrixType &A, const AdditionalData &data = {}) { initialize(A, data); }

  /// Copies the diagonal. Throws InvalidInput naming a row where it is zero, absent or not finite.
  void initialize(const MatrixType &A, const AdditionalData &data = {})
  {
    if constexpr (requires { A.m() == A.n(); })
      require(A.m() == A.n(), "Jacobi preconditioning needs a square matrix, not ", A.m(), " x ", A.n());
    Vector diagonal = A.diagonal();
    internal::invert_diagonal(diagonal, data.relaxation);
    inverse_diagonal = std::move(diagonal);
  }

  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::multiply_entries(VectorAccess<VectorType>::flat(dst), inverse_diagonal,
                               VectorAccess<VectorType>::flat(src));
  }

  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    vmult(dst, src);
  }

  std::size_t m() const { return inverse_diagonal.size(); }
  std::size_t n() const { return m(); }

  const Vector &pointwise_factors() const { return inverse_diagonal; }
  static constexpr bool is_replayable() { return true; }

private:
  Vector inverse_diagonal;
};

// g++ 12 cannot deduce this from the constructor.
template <typename MatrixType>
PreconditionJacobi(const MatrixType &, double) -> PreconditionJacobi<MatrixType>;
} // namespace fela
