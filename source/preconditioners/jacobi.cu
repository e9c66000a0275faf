#include "lac/distributed/owned_entries.h"

#include <fela/base/parallel.h>
#include <fela/lac/entry_functions.h>
#include <fela/preconditioners/jacobi.h>

#include <cmath>

namespace fela::internal
{
namespace
{
template <typename Number>
struct Invert
{
  Number *diagonal;
  Number relaxation;

  /// Returns the row if it cannot be inverted, and then leaves it as it is.
  FELA_HOST_DEVICE std::size_t operator()(std::size_t row) const
  {
    const Number inverse = relaxation / diagonal[row];
    if (!std::isfinite(inverse) || !std::isfinite(diagonal[row]))
      return row;
    diagonal[row] = inverse;
    return Min<std::size_t>::identity();
  }
};
} // namespace

template <typename Number>
void invert_diagonal(DeviceVector<Number> &diagonal, double relaxation, const Communicator &ranks)
{
  require(std::isfinite(relaxation) && relaxation != 0, "the relaxation factor cannot be ", relaxation);
  const std::size_t row =
      parallel_reduce(diagonal.executor(), diagonal.size(),
                      Invert<Number>{diagonal.data(), static_cast<Number>(relaxation)}, Min<std::size_t>{});
  const std::size_t first = first_index(ranks, diagonal.size());
  ranks.fail_together([&] {
    if (row < diagonal.size())
      throw InvalidInput(concatenate("cannot divide by the diagonal: it is ",
                                     Utilities::CUDA::read_value(diagonal.data() + row, diagonal.executor()),
                                     " in row ", first + row, " (counted from 0)"));
  });
}

template <typename Number>
void multiply_entries(DeviceVector<Number> &dst, const DeviceVector<Number> &factors,
                      const DeviceVector<Number> &src)
{
  src.require_layout(factors.size(), factors.executor(), "the preconditioned vector");
  dst.require_layout(factors.size(), factors.executor(), "the preconditioner's result");
  parallel_for(dst.executor(), dst.size(),
               entrywise(entry::Multiply{}, dst.data(), factors.data(), src.data()));
}

template void invert_diagonal(DeviceVector<float> &, double, const Communicator &);
template void invert_diagonal(DeviceVector<double> &, double, const Communicator &);
template void multiply_entries(DeviceVector<float> &, const DeviceVector<float> &,
                               const DeviceVector<float> &);
template void multiply_entries(DeviceVector<double> &, const DeviceVector<double> &,
                               const DeviceVector<double> &);
} // namespace fela::internal
