#pragma once

#include <fela/preconditioners/jacobi.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

namespace fela
{
/// The AdditionalData of PreconditionChebyshev, but for the inner preconditioner.
struct ChebyshevSettings
{
  /// The family of Chebyshev polynomials.
  enum class PolynomialType : std::uint8_t
  {
    first_kind,
    fourth_kind ///< Made for smoothing (Lottes, 2023). It needs no `smoothing_range`.
  };

  /// As the degree, asks for as many steps as reduce the error by `smoothing_range`, which is then below 1.
  /// It equals deal.II's numbers::invalid_unsigned_int.
  static constexpr unsigned automatic_degree = std::numeric_limits<unsigned>::max();

  ChebyshevSettings(unsigned n_applications = 1, double range = 0, unsigned estimate_steps = 8,
                    double unused_residual = 1e-2, double largest = 1)
      : degree(n_applications), smoothing_range(range), eig_cg_n_iterations(estimate_steps),
        eig_cg_residual(unused_residual), max_eigenvalue(largest)
  {}

  unsigned degree; ///< How often the inner preconditioner P is applied.

  /// If above 1, the polynomial is small on [λ / smoothing_range, λ], λ bounding the eigenvalues of P A.
  /// Otherwise it is small on the whole estimated spectrum.
  double smoothing_range;

  /// The least number of steps for estimate_spectrum(). With 0, λ is `max_eigenvalue` instead.
  unsigned eig_cg_n_iterations;
  double eig_cg_residual; ///< Has no effect, as in deal.II. An estimate that ended early would not be safe.
  double max_eigenvalue;

  PolynomialType polynomial_type = PolynomialType::first_kind;
};

/// What PreconditionChebyshev::estimate_eigenvalues() finds.
struct ChebyshevEigenvalues
{
  double min_eigenvalue_estimate;
  double max_eigenvalue_estimate; ///< With the safety factor.
  unsigned cg_iterations;
  unsigned degree;
};

namespace internal
{
/// PreconditionChebyshev with the caller's types erased.
template <typename Number>
class ChebyshevIteration
{
public:
  using Vector = DeviceVector<Number>;

  /// Throws InvalidInput if the settings make no sense.
  explicit ChebyshevIteration(const ChebyshevSettings &chosen);

  /// Only the first call estimates.
  const ChebyshevEigenvalues &eigenvalues(const OperatorRef<Number> &A, const OperatorRef<Number> &P,
                                          const Vector &model);

  void run(const OperatorRef<Number> &A, const OperatorRef<Number> &P, Vector &x, const Vector &b,
           bool starts_from_zero);

private:
  ChebyshevSettings settings;
  std::optional<ChebyshevEigenvalues> estimate;
  double lower_end = 0;
  Vector other_x, residual, correction;
};
} // namespace internal

/// A polynomial in P A, times P, for a symmetric positive definite matrix A and inner preconditioner P. It is
/// symmetric positive definite itself. With a sparse matrix and a pointwise P, each product is one kernel
/// that also does the rest of its step.
///
/// It borrows the matrix, estimates eigenvalues when it is first applied, and serves one thread at a time.
template <typename MatrixType = CUDAWrappers::SparseMatrix<double>,
          typename VectorType = DeviceVector<typename MatrixType::value_type>,
          typename PreconditionerType = PreconditionJacobi<MatrixType>>
class PreconditionChebyshev
{
public:
  using EigenvalueInformation = ChebyshevEigenvalues;
  using Flat = DeviceVector<typename VectorType::value_type>;
  static constexpr bool works_on_owned_entries =
      fela::works_on_owned_entries<MatrixType> && fela::works_on_owned_entries<PreconditionerType>;

  /// The polynomial and the inner preconditioner.
  struct AdditionalData : ChebyshevSettings
  {
    using ChebyshevSettings::ChebyshevSettings;

    /// If there is none, one is constructed from the matrix.
    std::shared_ptr<PreconditionerType> preconditioner;
  };

  /// Throws InvalidInput if the settings make no sense. The matrix must outlive this object.
  void initialize(const MatrixType &A, const AdditionalData &data = {})
  {
    internal::ChebyshevIteration<Number> checked(data);
    auto chosen = data.preconditioner;
    if constexpr (std::is_constructible_v<PreconditionerType, const MatrixType &>)
      chosen = chosen ? chosen : std::make_shared<PreconditionerType>(A);
    require(chosen != nullptr, "PreconditionChebyshev needs AdditionalData::preconditioner");
    matrix = &A;
    inner = std::move(chosen);
    iteration = std::move(checked);
  }

  void initialize(const MatrixType &&, const AdditionalData & = {}) = delete;

  void clear() { *this = {}; } ///< Until the next initialize().

  /// Applies the polynomial, which is symmetric, in `degree - 1` products.
  /// @{
  void vmult(VectorType &dst, const VectorType &src) const { run(dst, src, true); }
  void Tvmult(VectorType &dst, const VectorType &src) const { vmult(dst, src); }

  void vmult(Flat &dst, const Flat &src) const
    requires(works_on_owned_entries && !std::is_same_v<VectorType, Flat>)
  {
    run(dst, src, true);
  }
  /// @}

  /// Improves x as a solution of A x = b, in `degree` products.
  /// @{
  void step(VectorType &x, const VectorType &b) const { run(x, b, false); }
  void Tstep(VectorType &x, const VectorType &b) const { step(x, b); }
  /// @}

  /// Estimates them now, unless that has been done. `model` gives only the vectors' layout.
  EigenvalueInformation estimate_eigenvalues(const VectorType &model) const
  {
    require_initialized();
    return iteration->eigenvalues({*matrix, model}, {*inner, model}, Access::flat(model));
  }

  std::size_t m() const { return matrix == nullptr ? 0 : matrix->m(); }
  std::size_t n() const { return m(); }
  bool is_replayable() const
  {
    return matrix != nullptr && fela::is_replayable(*matrix) && fela::is_replayable(*inner);
  }

private:
  using Number = typename VectorType::value_type;
  using Access = VectorAccess<VectorType>;

  void require_initialized() const
  {
    require(matrix != nullptr, "PreconditionChebyshev is used before initialize()");
  }

  template <typename V>
  void run(V &x, const V &b, bool starts_from_zero) const
  {
    require_initialized();
    internal::apply_to_entries(x, b, [&](Flat &dst, const Flat &src) {
      iteration->run({*matrix, b}, {*inner, b}, dst, src, starts_from_zero);
    });
  }

  const MatrixType *matrix = nullptr;
  std::shared_ptr<const PreconditionerType> inner;
  mutable std::optional<internal::ChebyshevIteration<Number>> iteration;
};
} // namespace fela
