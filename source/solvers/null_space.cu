#include "lac/distributed/owned_entries.h"

#include <fela/lac/kernels.h>
#include <fela/solvers/null_space.h>

#include <limits>

namespace fela
{
namespace
{
struct RemovePart
{
  const double *coefficient;

  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &dst, Number src, Number direction) const
  {
    dst = static_cast<Number>(src - *coefficient * direction);
  }
};
} // namespace

template <typename Number>
NullSpace<Number>::NullSpace(std::vector<Vector> vectors, const Communicator &communicator)
    : ranks(communicator)
{
  if (!vectors.empty())
    coefficients = Buffer<double>::zeros(vectors.size(), vectors.front().executor());
  for (Vector &v : vectors)
  {
    const Number given_norm = internal::l2_norm(ranks, v);
    project(v);
    project(v); // removes what cancellation left
    const Number norm = internal::l2_norm(ranks, v);
    require(norm > 100 * std::numeric_limits<Number>::epsilon() * given_norm, "vector ", orthonormal.size(),
            " of the null space is zero, not finite, or a combination of those before it");
    orthonormal.push_back(std::move(v /= norm));
  }
}

template <typename Number>
void NullSpace<Number>::project(Vector &dst, const Vector &src) const
{
  using LinearAlgebra::CUDAWrappers::kernel::bodies::StoreResult;
  const Executor &executor = src.executor();
  dst.require_layout(src.size(), executor, "the projected vector");
  if (empty())
  {
    dst = src;
    return;
  }
  const auto keep_together = executor.lock();
  for (double *coefficient = coefficients.data(); const Vector &direction : orthonormal)
  {
    direction.require_layout(src.size(), executor, "a vector of the null space");
    parallel_reduce(executor, src.size(), entrywise(entry::Dot{}, src.data(), direction.data()),
                    Sum<double>{}, StoreResult<double>{coefficient++});
  }
  internal::sum_over_ranks(ranks, coefficients);
  const Number *rest = src.data();
  for (const double *coefficient = coefficients.data(); const Vector &direction : orthonormal)
  {
    parallel_for(executor, src.size(),
                 entrywise(RemovePart{coefficient++}, dst.data(), rest, direction.data()));
    rest = dst.data();
  }
}

template class NullSpace<float>;
template class NullSpace<double>;
} // namespace fela
