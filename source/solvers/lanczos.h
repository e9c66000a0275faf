#pragma once

#include "solvers/iteration.h"

#include <cmath>
#include <limits>

/// The Lanczos process for a symmetric matrix A and a positive definite preconditioner M. It builds a
/// tridiagonal matrix, whose eigenvalues approach those of M A, from vectors u that are orthogonal in the
/// product u · M u.
namespace fela::internal
{
struct LanczosScalars
{
  double diagonal = 0;     ///< The latest column's entry on the diagonal,
  double off_diagonal = 0; ///< and the one below it.

  /// Vectors are stored as they come, and divided by their length √(u · M u) when they are read.
  double inverse_length = 0;
  double earlier_weight = 0; ///< How much of the earlier u to subtract from the product.
  double inverse_scale = 1;  ///< Keeps the next u of order 1 whatever the units of A.
};

/// u · M u and u · u, which together show whether M is positive definite on u.
using LanczosLengths = Terms<2>;

FELA_HOST_DEVICE inline bool shows_indefiniteness(const LanczosLengths &squares)
{
  return squares[0] <= 0 && squares[1] > 0;
}

namespace lanczos
{
template <typename Number>
struct Product
{
  const LanczosScalars *s;
  const Number *z, *earlier_u;
  Number *q;

  FELA_HOST_DEVICE Terms<2> operator()(Index i, Number product) const
  {
    const double z_i = z[i], q_i = product * s->inverse_length - s->earlier_weight * earlier_u[i];
    q[i] = static_cast<Number>(q_i);
    return {z_i * q_i, q_i * q_i};
  }
};

template <typename Scalars>
struct TakeDiagonal
{
  Scalars *s;

  FELA_HOST_DEVICE void operator()(const Terms<2> &sums) const
  {
    s->diagonal = sums[0] * s->inverse_length;
    s->inverse_scale = sums[1] > 0 ? 1 / std::sqrt(sums[1]) : 1;
    s->use_diagonal();
  }
};

/// The next u, and with a pointwise preconditioner also z = M u.
template <typename Number, typename UseVector>
struct NextVector
{
  const LanczosScalars *s;
  Pointwise<Number> M;
  const Number *q;
  Number *u, *earlier_u, *z;
  UseVector use_vector;

  FELA_HOST_DEVICE LanczosLengths operator()(std::size_t i) const
  {
    const Number factor = M[i], old_u = u[i];
    const auto u_i = static_cast<Number>((q[i] - s->diagonal * s->inverse_length * old_u) * s->inverse_scale);
    use_vector(i, (M.is_complete ? factor * old_u : z[i]) * s->inverse_length);
    earlier_u[i] = old_u;
    u[i] = u_i;
    if (M.is_complete)
      z[i] = factor * u_i;
    return {double{u_i} * (factor * u_i), double{u_i} * u_i};
  }
};

struct Lengths
{
  FELA_HOST_DEVICE LanczosLengths operator()(double u, double z) const { return {u * z, u * u}; }
};

template <typename Scalars>
struct TakeLength
{
  Scalars *s;
  bool is_due;

  FELA_HOST_DEVICE void operator()(const LanczosLengths &squares) const
  {
    if (!is_due)
      return;
    const double length = std::sqrt(squares[0]);
    s->off_diagonal = length / s->inverse_scale;
    s->earlier_weight = s->off_diagonal * s->inverse_length;
    s->inverse_length = length > 0 ? 1 / length : 0;
    s->use_off_diagonal(shows_indefiniteness(squares));
  }
};
} // namespace lanczos

template <typename Number>
class Lanczos
{
public:
  /// Works in `start`.
  Lanczos(const OperatorRef<Number> &matrix, const OperatorRef<Number> &M, DeviceVector<Number> &start)
      : A(matrix), preconditioner(M), u(start), earlier_u(u.size(), u.executor()), z(uninitialised_like(u)),
        q(uninitialised_like(u))
  {}

  /// Preconditions u and hands its LanczosLengths to `finish`. Before the first step, this must lead to
  /// LanczosScalars::inverse_length being set.
  template <typename Finish>
  void measure(const Finish &finish)
  {
    apply_plainly(preconditioner, z, u);
    sums.reduce(u.size(), entrywise(lanczos::Lengths{}, u.const_data(), z.const_data()),
                Sum<LanczosLengths>{}, finish);
  }

  /// Queues one more column. `Scalars` derives from LanczosScalars, and these are called in turn on the
  /// device: `s->use_diagonal()`; `use_vector(i, entry)` for the normalised M u that was multiplied; and
  /// `s->use_off_diagonal(preconditioner_is_indefinite)`.
  template <typename Scalars, typename UseVector>
  void step(Scalars *s, const UseVector &use_vector)
  {
    const Pointwise<Number> M(preconditioner, u);
    sums.apply(A, q, z, lanczos::Product<Number>{s, z.data(), earlier_u.data(), q.data()}, Sum<Terms<2>>{},
               lanczos::TakeDiagonal<Scalars>{s});
    (M.is_complete ? sums : own_sums)
        .reduce(u.size(),
                lanczos::NextVector<Number, UseVector>{s, M, q.data(), u.data(), earlier_u.data(), z.data(),
                                                       use_vector},
                Sum<LanczosLengths>{}, lanczos::TakeLength<Scalars>{s, M.is_complete});
    if (!M.is_complete)
      measure(lanczos::TakeLength<Scalars>{s, true});
  }

private:
  const OperatorRef<Number> &A, &preconditioner;
  DeviceVector<Number> &u;
  DeviceVector<Number> earlier_u, z, q;
  const GlobalSums sums{A.communicator, u.executor()};
  const GlobalSums own_sums{{}, u.executor()}; ///< For totals that nothing reads.
};
} // namespace fela::internal
