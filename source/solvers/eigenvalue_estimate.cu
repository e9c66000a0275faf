#include "solvers/lanczos.h"

#include <fela/base/hash.h>
#include <fela/solvers/eigenvalue_estimate.h>

#include <algorithm>
#include <cmath>

namespace fela::internal
{
namespace
{
/// Writes down the Lanczos matrix. Nothing stops on the device: the host reads as far as it makes sense.
struct Recorder : LanczosScalars
{
  double *next = nullptr;
  bool start_is_indefinite = false;

  FELA_HOST_DEVICE void use_diagonal() { *next++ = diagonal; }

  FELA_HOST_DEVICE void use_off_diagonal(bool is_indefinite)
  {
    *next++ = is_indefinite || start_is_indefinite ? -1 : off_diagonal;
  }
};

struct StartRecording
{
  Recorder *recorder;
  double *columns;

  FELA_HOST_DEVICE void operator()(const LanczosLengths &squares) const
  {
    *recorder = {};
    recorder->next = columns;
    recorder->start_is_indefinite = shows_indefiniteness(squares);
    recorder->inverse_length = 1 / std::sqrt(squares[0]);
  }
};

/// Scaled so that every eigenvector is equally likely to show, however much the rows differ in size.
template <typename Number>
struct RandomStart
{
  Number *u;
  Pointwise<Number> M;
  std::size_t first_index;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const double size = std::abs(M[i]);
    u[i] = size == 0 ? 0 : static_cast<Number>(hash_to_unit_interval(first_index + i) / std::sqrt(size));
  }
};

struct IgnoreVector
{
  FELA_HOST_DEVICE void operator()(std::size_t, double) const {}
};
} // namespace

template <typename Number>
SpectrumEstimate run_lanczos(const OperatorRef<Number> &A, const OperatorRef<Number> &preconditioner,
                             DeviceVector<Number> &start, std::size_t steps)
{
  Buffer<Recorder> recorder(1, start.executor());
  Buffer<double> columns(2 * steps, start.executor());
  Lanczos<Number> lanczos(A, preconditioner, start);
  lanczos.measure(StartRecording{recorder.data(), columns.data()});
  for (std::size_t step = 0; step < steps; ++step)
    lanczos.step(recorder.data(), IgnoreVector{});
  return spectrum_of_lanczos_matrix(columns.to_host(), epsilon<Number>);
}

template <typename Number>
SpectrumEstimate estimate_spectrum(const OperatorRef<Number> &A, const OperatorRef<Number> &preconditioner,
                                   const DeviceVector<Number> &model, unsigned least_steps)
{
  const auto starts = A.communicator.prefix_sums(model.size());
  const std::size_t n = starts.back(),
                    steps = std::min<std::size_t>(n, std::max(least_steps, safe_lanczos_steps(n)));
  if (n == 0)
    return {};
  DeviceVector<Number> start = uninitialised_like(model);
  parallel_for(model.executor(), model.size(),
               RandomStart<Number>{start.data(), {preconditioner, model}, starts[A.communicator.rank()]});
  return run_lanczos(A, preconditioner, start, steps);
}

template SpectrumEstimate estimate_spectrum(const OperatorRef<float> &, const OperatorRef<float> &,
                                            const DeviceVector<float> &, unsigned);
template SpectrumEstimate estimate_spectrum(const OperatorRef<double> &, const OperatorRef<double> &,
                                            const DeviceVector<double> &, unsigned);
template SpectrumEstimate run_lanczos(const OperatorRef<float> &, const OperatorRef<float> &,
                                      DeviceVector<float> &, std::size_t);
template SpectrumEstimate run_lanczos(const OperatorRef<double> &, const OperatorRef<double> &,
                                      DeviceVector<double> &, std::size_t);
} // namespace fela::internal
