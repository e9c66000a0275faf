#include "performance/array_baselines.h"

#include <fela/array/mirrored_array.h>

namespace fela::benchmark
{
namespace
{
using Shape = std::array<std::size_t, 3>;
constexpr std::size_t n_elements = 100'000'000;

std::string name_of(const Shape &shape)
{
  return concatenate(shape[0] == 1 ? "" : concatenate(shape[0], 'x'), shape[1], 'x', shape[2]);
}

/// The baseline is the time that a copy needs to move as many bytes as are read and written.
template <typename Number>
void time_dimensions(const Run &run, const std::string &type)
{
  const Executor &executor = run.executor;
  const auto values = random_vector<Number>(n_elements, executor);
  Buffer<Number> results(n_elements / 3, executor);
  Buffer<std::int64_t> indices(results.size(), executor);
  for (const Shape &shape : {Shape{1, 10'000, 10'000},
                             {1, 3, n_elements / 3},
                             {1, n_elements / 3, 3},
                             {1, n_elements / 20, 20},
                             {1, n_elements / 100, 100},
                             {464, 464, 464},
                             {5773, 3, 5773}})
    for (int d = shape[0] == 1 ? 1 : 0; d < 3; ++d)
    {
      const View<const Number, 3> input(values.data(), shape);
      Shape kept = shape;
      kept[d] = 1;
      const View<Number, 3> output(results.data(), kept);
      const auto time = [&](const char *name, std::size_t result_bytes, const std::function<void()> &work) {
        run.report(
            compare(concatenate(name, ' ', type, ' ', name_of(shape), " along ", d - (shape[0] == 1)),
                    time_repeated(executor, work),
                    bandwidth_floor(executor, input.size() * sizeof(Number) + output.size() * result_bytes)));
      };
      time("sum", sizeof(Number), [&] { reduce<Reduction::sum>(executor, output, input, d); });
      time("max", sizeof(Number), [&] { reduce<Reduction::max>(executor, output, input, d); });
      time("imin", sizeof(Number) + sizeof(std::int64_t),
           [&] { ireduce<Reduction::min>(executor, output, {indices.data(), kept}, input, d); });
    }
}

template <typename Number>
void time_whole_arrays(const Run &run, const std::string &type)
{
  const Executor &executor = run.executor;
  for (const std::size_t n : {n_elements / 10'000, n_elements / 100, n_elements})
  {
    const auto values = random_vector<Number>(n, executor);
    const auto time = [&](const char *name, Reduction reduction, bool with_index,
                          const std::function<void()> &work) {
      run.report(compare(
          concatenate(name, ' ', type, ' ', n), time_repeated(executor, work),
          time_cub(reduction, with_index, values).value_or(bandwidth_floor(executor, n * sizeof(Number)))));
    };
    time("sum of all", Reduction::sum, false, [&] { reduce_all<Reduction::sum>(executor, values.view()); });
    time("max of all", Reduction::max, false, [&] { reduce_all<Reduction::max>(executor, values.view()); });
    time("imax of all", Reduction::max, true, [&] { ireduce_all<Reduction::max>(executor, values.view()); });
  }
}

void time_mirror(const Run &run)
{
  constexpr std::size_t bytes = std::size_t{256} << 20;
  MirroredArray<std::byte> array(bytes, run.executor);
  std::byte *host = array.host_view().data(), *device = array.device_view().data();
  const auto time = [&](const char *name, void *dst, const void *src, const std::function<void()> &work) {
    const double seconds = time_best(run.executor, work);
    run.report(compare(
        name, seconds,
        time_cuda_memcpy(run.executor, dst, src, bytes).value_or(bandwidth_floor(run.executor, 2.0 * bytes)),
        {{"GB/s", 1e-9 * bytes / seconds}}));
  };
  time("put 256 MiB", device, host, [&] { array.put(); });
  time("get 256 MiB", host, device, [&] { array.get(); });
}

void time_pool_hits(const Run &run)
{
  const Executor &executor = run.executor;
  MemoryPool &pinned = pinned_memory_pool();
  for (const std::size_t bytes : {4 << 10, 4 << 20})
    if (const auto cuda_malloc = time_cuda_malloc(executor, bytes, false))
    {
      run.report(compare(concatenate("pool hit ", bytes >> 10, " KiB"),
                         time_repeated(executor, [&] { executor.deallocate(executor.allocate(bytes)); }),
                         *cuda_malloc));
      run.report(compare(concatenate("pinned pool hit ", bytes >> 10, " KiB"),
                         time_repeated(executor, [&] { pinned.deallocate(pinned.allocate(bytes)); }),
                         *time_cuda_malloc(executor, bytes, true)));
    }
}

const Suite arrays("arrays", "reductions, mirrored arrays and pools beside the copy bandwidth, CUB and CUDA",
                   [](const Run &run) {
                     time_dimensions<float>(run, "float");
                     time_dimensions<double>(run, "double");
                     time_whole_arrays<float>(run, "float");
                     time_whole_arrays<double>(run, "double");
                     time_mirror(run);
                     time_pool_hits(run);
                   });
} // namespace
} // namespace fela::benchmark
