#include "solvers/direct/eigen_matrix.h"
#include "solvers/direct/factors.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

namespace fela::internal
{
namespace
{
using Sparse = Eigen::SparseMatrix<double>;
using InPlace = Eigen::Ref<Eigen::MatrixXd>;

template <typename Decomposition>
bool succeeded(const Decomposition &decomposition)
{
  return decomposition.info() == Eigen::Success;
}

bool succeeded(const Eigen::PartialPivLU<InPlace> &lu)
{
  return (lu.matrixLU().diagonal().array() != 0).all();
}

template <typename Matrix, typename Decomposition>
struct EigenFactors : Factors
{
  // Assigned, because the copy constructor of a sparse matrix leaks when memory runs out.
  explicit EigenFactors(const Sparse &A) : decomposition(matrix = A) {}

  void solve(Buffer<double> &x) const override
  {
    Eigen::VectorXd b(x.size());
    x.executor().download(b.data(), x.data(), x.bytes());
    const Eigen::VectorXd solution = decomposition.solve(b);
    x.executor().upload(x.data(), solution.data(), x.bytes());
  }

  Matrix matrix; // a dense decomposition overwrites it
  Decomposition decomposition;
};

template <typename Matrix, typename Decomposition>
std::unique_ptr<Factors> factorise(const Sparse &A)
{
  auto factors = std::make_unique<EigenFactors<Matrix, Decomposition>>(A);
  return succeeded(factors->decomposition) ? std::move(factors) : nullptr;
}
} // namespace

std::unique_ptr<Factors> factorise_with_eigen(const CsrMatrix<double> &A, DirectMethod method)
{
  const Sparse copy = to_eigen(*A.pattern, A.values.to_host());
  if (method.is_dense)
    return method.is_cholesky ? factorise<Eigen::MatrixXd, Eigen::LLT<InPlace>>(copy)
                              : factorise<Eigen::MatrixXd, Eigen::PartialPivLU<InPlace>>(copy);
  return method.is_cholesky ? factorise<Sparse, Eigen::SimplicialLLT<Sparse>>(copy)
                            : factorise<Sparse, Eigen::SparseLU<Sparse>>(copy);
}
} // namespace fela::internal
