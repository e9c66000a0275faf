#include "performance/baselines.h"

#include <numeric>

namespace fela::benchmark
{
namespace
{
struct Operation
{
  std::string name;
  int passes; ///< Vectors read plus vectors written.
  std::function<void()> call;
};

template <typename Number>
void time_operations(const Run &run, std::size_t n, const std::string &suffix)
{
  const Executor &executor = run.executor;
  auto u = random_vector<Number>(n, executor, 1);
  const auto v = random_vector<Number>(n, executor, 2), w = random_vector<Number>(n, executor, 3);
  const Number a = 1e-9;
  const auto floor = [&](const Operation &op) {
    return bandwidth_floor(executor, 1.0 * op.passes * n * sizeof(Number));
  };

  const std::vector<Operation> with_cublas{{"dot", 2, [&] { u *w; }},
                                           {"l1_norm", 1, [&] { u.l1_norm(); }},
                                           {"l2_norm", 1, [&] { u.l2_norm(); }},
                                           {"add_and_dot", 4, [&] { u.add_and_dot(a, v, w); }}};
  for (const Operation &op : with_cublas)
  {
    const double seconds = time_repeated(executor, op.call);
    run.report(compare(op.name + suffix, seconds, time_cublas(op.name, u, v, w).value_or(floor(op)),
                       {{"share_of_copy", floor(op).seconds / seconds}}));
  }
  if (n < 100'000'000)
    return;

  const std::vector<Operation> others{{"linfty_norm", 1, [&] { u.linfty_norm(); }},
                                      {"mean_value", 1, [&] { u.mean_value(); }},
                                      {"norm_sqr", 1, [&] { u.norm_sqr(); }},
                                      {"u *= a", 2, [&] { u *= 1 + a; }},
                                      {"u /= a", 2, [&] { u /= 1 + a; }},
                                      {"add(a)", 2, [&] { u.add(a); }},
                                      {"add(a, v)", 3, [&] { u.add(a, v); }},
                                      {"add(a, v, b, w)", 4, [&] { u.add(a, v, a, w); }},
                                      {"sadd", 3, [&] { u.sadd(0.5, a, v); }},
                                      {"equ", 2, [&] { u.equ(2, v); }},
                                      {"scale", 3, [&] { u.scale(v); }},
                                      {"u = s", 1, [&] { u = a; }}};
  for (const Operation &op : others)
    run.report(compare(op.name + suffix, time_repeated(executor, op.call), floor(op)));
}

const Suite vectors("vectors", "vector operations beside cuBLAS and the copy bandwidth", [](const Run &run) {
  for (const std::size_t n : {1'000, 100'000, 1'000'000, 10'000'000, 100'000'000})
  {
    time_operations<double>(run, n, concatenate(" double ", n));
    time_operations<float>(run, n, concatenate(" float ", n));
  }
});

const Suite
    transfers("transfers", "copies from and to ordinary host memory beside cudaMemcpy", [](const Run &run) {
      for (const std::size_t megabytes : {4, 16, 640})
      {
        std::vector<double> host(megabytes << 17);
        std::iota(host.begin(), host.end(), 0.0);
        Buffer<double> device(host.size(), run.executor);
        const auto time = [&](const char *name, auto move, void *dst, const void *src) {
          const double seconds =
              time_best(run.executor, [&] { (run.executor.*move)(dst, src, device.bytes()); });
          run.report(compare(concatenate(name, ' ', megabytes, " MiB"), seconds,
                             time_cuda_memcpy(run.executor, dst, src, device.bytes())
                                 .value_or(bandwidth_floor(run.executor, 2.0 * device.bytes())),
                             {{"GB/s", 1e-9 * device.bytes() / seconds}}));
        };
        time("upload", &Executor::upload, device.data(), host.data());
        time("download", &Executor::download, host.data(), device.data());
      }
    });
} // namespace
} // namespace fela::benchmark
