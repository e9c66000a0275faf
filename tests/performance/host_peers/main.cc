// Times hypre and ML on one system, for `fela-benchmark host-peers`, which starts it under mpirun.

#include "performance/host_peers/peer.h"

#include <malloc.h>
#include <mpi.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>

namespace fela::benchmark
{
namespace
{
/// Once all ranks have got here.
std::chrono::steady_clock::time_point now()
{
  MPI_Barrier(MPI_COMM_WORLD);
  return std::chrono::steady_clock::now();
}

/// Adds to a trial's settings what its fastest round gave.
void time_trial(const OwnedSystem &system, nlohmann::json &trial)
{
  const Peer peer = trial.at("peer") == "hypre" ? make_hypre(system, trial) : make_ml(system, trial);
  double best = HUGE_VAL;
  for (int round = 0; round < trial.value("rounds", 4); ++round)
  {
    std::vector times{now()};
    trial["steps"] = peer.run([&] { times.push_back(now()); });
    if (const double seconds = std::chrono::duration<double>(times[2] - times[0]).count(); seconds < best)
    {
      trial["seconds"] = best = seconds;
      trial["setup_seconds"] = std::chrono::duration<double>(times[1] - times[0]).count();
    }
  }
  trial["residual"] = system.relative_residual(peer.solution());
}
} // namespace
} // namespace fela::benchmark

int main(int argc, char **argv)
try
{
  if (argc != 3)
  {
    std::cerr
        << "Usage: fela-benchmark-peers SYSTEM TRIALS.json\nThe results are added to the second file.\n";
    return 2;
  }
  // Freed memory stays with the process, as in Fela's pool, so that later rounds pay for no page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);

  MPI_Init(&argc, &argv);
  const fela::benchmark::OwnedSystem system(argv[1]);
  auto trials = nlohmann::json::parse(std::ifstream(argv[2]));
  for (nlohmann::json &trial : trials)
    fela::benchmark::time_trial(system, trial);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    std::ofstream(argv[2]) << trials;
  MPI_Finalize();
}
catch (const std::exception &error)
{
  std::cerr << "fela-benchmark-peers: " << error.what() << '\n';
  return 2;
}
