#include "performance/problems.h"

#include <fela/driver/inspection.h>
#include <fela/lac/permutation.h>
#include <fela/lac/product_matrix.h>

#include <algorithm>

namespace fela::benchmark
{
namespace
{
using Matrix = CUDAWrappers::SparseMatrix<double>;

double time_product(const Matrix &A, const DeviceVector<double> &x)
{
  DeviceVector<double> y(A.m(), A.executor());
  return time_repeated(A.executor(), [&] { A.vmult(y, x); });
}

const Suite inspection("inspection", "LinearSolver's look at a matrix", [](const Run &run) {
  for (const std::string &name : run.problems(standard_problems))
  {
    Problem problem = load_problem(run, name);
    const Matrix A = problem.matrix();
    const double product = time_product(A, problem.b);
    MatrixFacts facts;
    const double seconds = time_best(run.executor, [&] { facts = inspect(A).facts; });
    run.report({"inspection " + name,
                seconds,
                "5 products or 0.3 ms",
                std::max(5 * product, 3e-4),
                {{"products", seconds / product},
                 {"symmetric", facts.symmetric},
                 {"block_size", facts.block_size}}});
  }
});

const Suite renumbering(
    "renumbering", "giving a random numbering locality, and the product afterwards", [](const Run &run) {
      for (const std::string &name : run.problems({"poisson-q1-128-random"}))
      {
        Problem problem = load_problem(run, name);
        const Matrix A = problem.matrix();
        const auto find_order = [&] {
          return order_for_locality(*A.csr().pattern, problem.block_size).with_blocks(problem.block_size);
        };
        const Permutation order = find_order();
        const Matrix renumbered(order.apply(A.csr()));
        const double before = time_product(A, problem.b);
        run.report({"renumbering " + name,
                    time_best(run.executor, [&] { Matrix(find_order().apply(A.csr())); }),
                    "20 products",
                    20 * before,
                    {{"order_ms", 1e3 * time_best(run.executor, find_order)},
                     {"copy_ms", 1e3 * time_best(run.executor, [&] { order.apply(A.csr()); })}}});
        const auto &tiles = renumbered.product_form().layout->tiles;
        run.report({"renumbered vmult " + name,
                    time_product(renumbered, problem.b),
                    "as numbered",
                    before,
                    {{"segments_a_tile", tiles ? tiles->segments.size() / tiles->n_tiles() : 0},
                     {"most_segments", tiles ? tiles->most_segments : 0}}});
      }
    });
} // namespace
} // namespace fela::benchmark
