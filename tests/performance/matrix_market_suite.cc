#include "performance/problems.h"
#include "support/scratch_folder.h"

#include <fela/io/matrix_market.h>

namespace fela::benchmark
{
namespace
{
const Suite
    suite("matrix-market", "reading and writing a matrix's text, through the file cache", [](const Run &run) {
      const test::ScratchFolder folder;
      const auto path = folder / "matrix.mtx";
      for (const std::string &name : run.problems({"poisson-q1-64", "poisson-q1-128"}))
      {
        Problem problem = load_problem(run, name);
        const auto A = problem.matrix();
        const auto report = [&](const std::string &action, double seconds) {
          const double gigabytes = 1e-9 * std::filesystem::file_size(path);
          run.report({action + name, seconds, "1 GB/s", gigabytes, {{"GB/s", gigabytes / seconds}}});
        };
        report("write ", time_once(run.executor, [&] { MatrixMarket::write(path, A); }));
        report("read_matrix ",
               time_best(run.executor, [&] { MatrixMarket::read_matrix(path, run.executor); }));
      }
    });
} // namespace
} // namespace fela::benchmark
