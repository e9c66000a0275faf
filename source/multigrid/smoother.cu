#include "multigrid/smoother.h"

#include <fela/base/hash.h>
#include <fela/base/parallel.h>
#include <fela/preconditioners/identity.h>
#include <fela/solvers/eigenvalue_estimate.h>

#include <algorithm>
#include <cmath>

namespace fela::multigrid
{
namespace
{
/// A few Lanczos steps find the top of the spectrum's bulk, but not an eigenvector above it that lives on a
/// few bad cells. By Gershgorin's theorem that can only be where the radii are large, so those rows get as
/// much weight as all others together.
template <typename Number>
struct StartVector
{
  const float *radius;
  float largest_radius;
  float bulk_weight;
  std::size_t first_row;
  Number *start;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    float weight = (1 + radius[row]) / (1 + largest_radius);
    for (int squaring = 0; squaring < 4; ++squaring)
      weight *= weight;
    start[row] = static_cast<Number>(hash_to_unit_interval(first_row + row) * (bulk_weight + weight));
  }
};

template <typename Number>
struct AsMatrix
{
  const LevelOperator<Number> &op;
  void vmult(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const
  {
    op.apply(dst.data(), src.data(), {});
  }
};

template <typename Number>
double estimate_largest_eigenvalue(const LevelOperator<Number> &matrix, const RowFacts &facts, unsigned steps,
                                   const Communicator &communicator)
{
  const std::size_t n = facts.radius.size();
  const std::vector<std::size_t> rank_starts = communicator.prefix_sums(n);
  DeviceVector<Number> start(Buffer<Number>(n, facts.radius.executor()));
  parallel_for(start.executor(), n,
               StartVector<Number>{facts.radius.data(), static_cast<float>(facts.largest_radius),
                                   1 / std::sqrt(static_cast<float>(rank_starts.back())),
                                   rank_starts[communicator.rank()], start.data()});
  const AsMatrix<Number> as_matrix{matrix};
  const PreconditionIdentity identity;
  OperatorRef<Number> A(as_matrix, start), M(identity, start);
  A.communicator = M.communicator = communicator;
  const double estimate = internal::run_lanczos(A, M, start, steps).largest;
  return std::max(estimate, 1.0); // the diagonal is 1
}
} // namespace

template <typename Number>
Smoother chebyshev_smoother(const LevelOperator<Number> &matrix, const RowFacts &facts, bool is_finest,
                            bool constant_mode, bool takes_no_risk, const Communicator &communicator)
{
  const double estimate = estimate_largest_eigenvalue(matrix, facts, is_finest ? 5 : 7, communicator);
  const double gershgorin = 1 + facts.largest_radius;
  const double upper =
      takes_no_risk ? gershgorin : std::min(gershgorin, (is_finest ? 1.15 : 1.12) * estimate);

  // The lower end stays where the coarse level takes over, so a longer interval needs a higher degree.
  const int least_degree = is_finest ? 2 : 3;
  const int degree = constant_mode
                         ? std::clamp(static_cast<int>(std::lround(std::min(upper, 4.0))), least_degree, 4)
                         : least_degree;
  return {chebyshev_weights(degree, std::min(0.3, upper / 4), upper), estimate};
}

template Smoother chebyshev_smoother(const LevelOperator<float> &, const RowFacts &, bool, bool, bool,
                                     const Communicator &);
template Smoother chebyshev_smoother(const LevelOperator<double> &, const RowFacts &, bool, bool, bool,
                                     const Communicator &);
} // namespace fela::multigrid
