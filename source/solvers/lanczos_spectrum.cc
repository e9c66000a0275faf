#include <fela/solvers/eigenvalue_estimate.h>

#include <Eigen/Eigenvalues>

#include <cmath>

namespace fela::internal
{
// After k steps from a random start, the estimate falls short of the largest eigenvalue by the fraction ε
// with a probability of at most 1.648 √n exp(-√ε (2 k - 1)), whatever the spectrum (Kuczyński and
// Woźniakowski, 1992).
unsigned safe_lanczos_steps(std::size_t n)
{
  constexpr double probability = 1e-3, shortfall = 1 - 1 / SpectrumEstimate::safety_factor;
  const double exponent = std::log(1.648 * std::sqrt(n + 1.0) / probability);
  return static_cast<unsigned>(std::ceil((exponent / std::sqrt(shortfall) + 1) / 2));
}

SpectrumEstimate spectrum_of_lanczos_matrix(const std::vector<double> &columns, double epsilon)
{
  const Eigen::Map<const Eigen::Matrix2Xd> entries(columns.data(), 2, columns.size() / 2);
  Eigen::Index steps = 0;
  for (bool is_exhausted = false; !is_exhausted && steps < entries.cols(); ++steps)
  {
    const double diagonal = entries(0, steps), below = entries(1, steps);
    require(below != -1, "cannot estimate eigenvalues: the preconditioner is not positive definite");
    require(std::isfinite(diagonal + below), "cannot estimate eigenvalues: a product is not finite");
    is_exhausted = below <= 100 * epsilon * std::abs(diagonal);
  }

  // Eigen's test for convergence expects entries of order 1.
  const double largest_entry = entries.leftCols(steps).cwiseAbs().maxCoeff(),
               scale = largest_entry > 0 ? largest_entry : 1;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(entries.row(0).head(steps).transpose() / scale,
                                entries.row(1).head(steps - 1).transpose() / scale, Eigen::EigenvaluesOnly);
  return {scale * solver.eigenvalues()[0], scale * solver.eigenvalues()[steps - 1],
          static_cast<unsigned>(steps)};
}
} // namespace fela::internal
