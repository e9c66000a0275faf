#include "performance/dealii/comparisons.h"

#include <deal.II/base/mpi.h>

#include <iostream>
#include <map>
#include <string>

int main(int argc, char **argv)
{
  using namespace fela::benchmark;
  const std::map<std::string, void (*)(const fela::Executor &)> comparisons{
      {"assembly", compare_assembly}, {"matrix-free", compare_matrix_free}, {"solve", compare_solves}};
  if (argc > 2 || (argc == 2 && !comparisons.contains(argv[1])))
  {
    std::cerr << "Usage: fela-benchmark-dealii [assembly | matrix-free | solve]\n";
    return 2;
  }
  const std::string chosen = argc == 2 ? argv[1] : "";
  const fela::Executor executor = fela::Executor::host();
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, executor.n_threads());
  for (const auto &[name, compare] : comparisons)
    if (chosen.empty() || chosen == name)
      compare(executor);
}
