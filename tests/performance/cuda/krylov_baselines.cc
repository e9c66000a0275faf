#include "performance/krylov_baselines.h"

#include "performance/cuda/vendor.h"
#include "solvers/rotation.h"

#include <fela/preconditioners/jacobi.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;
using internal::Rotation;

class Composed
{
public:
  Composed(const CUDAWrappers::SparseMatrix<double> &matrix, Vector &solution, const Vector &rhs)
      : A(matrix), jacobi(matrix), x(solution), b(rhs)
  {}

  void cg(unsigned steps)
  {
    Vector r = b, z = zeros(), p = zeros(), q = zeros();
    for (double rz = 1; steps > 0; --steps)
    {
      precondition(z, r);
      const double old_rz = std::exchange(rz, dot(r, z));
      combine(p, rz / old_rz, 1, z);
      A.vmult(q, p);
      const double alpha = rz / dot(p, q);
      add(x, alpha, p);
      add(r, -alpha, q);
      dot(r, r);
    }
  }

  void minres(unsigned steps)
  {
    Vector u = b, old_u = zeros(), z = zeros(), q = zeros(), w = zeros(), old_w = zeros();
    precondition(z, u);
    double beta = std::sqrt(dot(u, z)), old_beta = 1, residual = beta;
    for (Rotation last, earlier; steps > 0; --steps)
    {
      A.vmult(q, z);
      const double alpha = dot(z, q) / (beta * beta);
      combine(old_u, -beta / old_beta, 1 / beta, q);
      add(old_u, -alpha / beta, u);
      u.swap(old_u);
      precondition(q, u);
      old_beta = std::exchange(beta, std::sqrt(dot(u, q)));

      std::array column{0.0, old_beta, alpha};
      earlier.apply(column[0], column[1]);
      last.apply(column[1], column[2]);
      const double pivot = std::hypot(column[2], beta);
      earlier = std::exchange(last, Rotation::onto_first(column[2], beta, pivot));
      combine(old_w, -column[0] / pivot, 1 / (old_beta * pivot), z);
      add(old_w, -column[1] / pivot, w);
      w.swap(old_w);
      z.swap(q);
      add(x, last.cosine * residual, w);
      residual *= -last.sine;
    }
  }

  void bicgstab(unsigned steps)
  {
    Vector r = b, p = zeros(), y = zeros(), v = zeros(), t = zeros();
    for (double rho = 1, alpha = 1, omega = 1; steps > 0; --steps)
    {
      const double old_rho = std::exchange(rho, dot(b, r));
      add(p, -omega, v);
      combine(p, rho / old_rho * alpha / omega, 1, r);
      precondition(y, p);
      A.vmult(v, y);
      alpha = rho / dot(b, v);
      add(x, alpha, y);
      add(r, -alpha, v);
      dot(r, r);
      precondition(y, r);
      A.vmult(t, y);
      omega = dot(t, r) / dot(t, t);
      add(x, omega, y);
      add(r, -omega, t);
      dot(r, r);
    }
  }

  /// From the left, with two rounds of classical Gram-Schmidt in matrix-vector products.
  void gmres(unsigned steps)
  {
    Buffer<double> basis((gmres_cycle + 1) * b.size(), b.executor()), weights(2 * gmres_cycle, b.executor());
    const auto V = [&](int k) { return Vector::wrap(basis.data() + k * b.size(), b.size(), b.executor()); };
    const auto gemv = [&](cublasOperation_t how, int count, double a, const double *src, double s,
                          double *dst) {
      call(cublasDgemv, how, n, count, &a, basis.data(), n, src, 1, &s, dst, 1);
    };
    Vector w = zeros();
    const auto normalise = [&](Vector v) {
      const double norm = std::sqrt(dot(v, v)), factor = 1 / norm;
      call(cublasDscal, n, &factor, v.data(), 1);
      return norm;
    };
    for (int length = 0; steps > 0; steps -= length)
    {
      length = std::min<int>(steps, gmres_cycle);
      std::vector<std::vector<double>> columns;
      std::vector<Rotation> rotations;
      std::vector<double> y(length + 1);
      Vector first = V(0);
      precondition(first, residual(w));
      y[0] = normalise(V(0));
      for (int j = 0; j < length; ++j)
      {
        Vector next = V(j + 1);
        A.vmult(w, V(j));
        precondition(next, w);
        for (double *round : {weights.data(), weights.data() + j + 1})
        {
          gemv(CUBLAS_OP_T, j + 1, 1, next.data(), 0, round);
          gemv(CUBLAS_OP_N, j + 1, -1, round, 1, next.data());
        }
        auto &h = columns.emplace_back(2 * (j + 1));
        Utilities::CUDA::copy_to_host(weights.data(), h, b.executor());
        std::transform(h.begin(), h.begin() + j + 1, h.begin() + j + 1, h.begin(), std::plus());
        h[j + 1] = normalise(V(j + 1));
        for (int k = 0; k < j; ++k)
          rotations[k].apply(h[k], h[k + 1]);
        rotations.push_back(Rotation::onto_first(h[j], h[j + 1], std::hypot(h[j], h[j + 1])));
        rotations[j].apply(h[j], h[j + 1]);
        rotations[j].apply(y[j], y[j + 1]);
      }
      for (int j = length - 1; j >= 0; --j)
      {
        y[j] /= columns[j][j];
        for (int k = 0; k < j; ++k)
          y[k] -= y[j] * columns[j][k];
      }
      Utilities::CUDA::copy_to_dev(y, weights.data(), b.executor());
      gemv(CUBLAS_OP_N, length, 1, weights.data(), 1, x.data());
    }
  }

  void richardson(unsigned steps)
  {
    for (Vector r = b, z = zeros(); steps > 0; --steps)
    {
      precondition(z, r);
      add(x, richardson_damping, z);
      residual(r);
      dot(r, r);
    }
  }

private:
  template <typename Function, typename... Arguments>
  static void call(Function function, Arguments... arguments)
  {
    check_cuda(function(vendor_handles().cublas_handle, arguments...), "call cuBLAS");
  }

  Vector zeros() const { return Vector(b.size(), b.executor()); }

  double dot(const Vector &u, const Vector &v) const
  {
    double result = 0;
    call(cublasDdot, n, u.data(), 1, v.data(), 1, &result);
    return result;
  }

  void add(Vector &u, double a, const Vector &v) const { call(cublasDaxpy, n, &a, v.data(), 1, u.data(), 1); }

  /// u = s u + a v.
  void combine(Vector &u, double s, double a, const Vector &v) const
  {
    call(cublasDgeam, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &s, u.data(), n, &a, v.data(), n, u.data(), n);
  }

  void precondition(Vector &z, const Vector &r) const
  {
    call(cublasDdgmm, CUBLAS_SIDE_LEFT, n, 1, r.data(), n, jacobi.pointwise_factors().data(), 1, z.data(), n);
  }

  const Vector &residual(Vector &r) const
  {
    A.vmult(r, x);
    combine(r, -1, 1, b);
    return r;
  }

  const CusparseProduct A;
  const PreconditionJacobi<> jacobi;
  Vector &x;
  const Vector &b;
  const int n = static_cast<int>(b.size());
};
} // namespace

std::optional<Baseline> time_composed(const std::string &method, unsigned steps,
                                      const CUDAWrappers::SparseMatrix<double> &A, Vector &x, const Vector &b)
{
  if (!A.executor().is_cuda())
    return {};
  const std::map<std::string, void (Composed::*)(unsigned)> methods{{"CG", &Composed::cg},
                                                                    {"MINRES", &Composed::minres},
                                                                    {"BiCGStab", &Composed::bicgstab},
                                                                    {"GMRES", &Composed::gmres},
                                                                    {"Richardson", &Composed::richardson}};
  Composed composed(A, x, b);
  return Baseline{"cuBLAS and cuSPARSE", time_best(A.executor(), [&] {
                    x = 0;
                    (composed.*methods.at(method))(steps);
                  })};
}
} // namespace fela::benchmark
