#include "performance/dealii/comparisons.h"

#include <deal.II/base/mpi.h>

#include <iostream>
#include <string>

int main(int argc, char **argv)
{
  const std::string chosen = argc > 1 ? argv[1] : "";
  if (argc > 2 || (!chosen.empty() && chosen != "assembly" && chosen != "solve"))
  {
    std::cerr << "Usage: fela-benchmark-dealii [assembly | solve]\n";
    return 2;
  }
  const fela::Executor executor = fela::Executor::host();
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, executor.n_threads());
  if (chosen != "solve")
    fela::benchmark::compare_assembly(executor);
  if (chosen != "assembly")
    fela::benchmark::compare_solves(executor);
}
