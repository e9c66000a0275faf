#include "driver/command/job.h"

#include "base/launcher.h"

#include <iostream>

#ifdef FELA_WITH_MPI
#include <mpi.h>

#include <chrono>
#include <thread>

namespace fela::command
{
namespace
{
bool all_arrive_soon(MPI_Comm ranks)
{
  using namespace std::chrono_literals;
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks, &barrier);
  int have_arrived = 0;
  for (auto waited = 0ms; have_arrived == 0 && waited < 3s; waited += 1ms)
  {
    std::this_thread::sleep_for(1ms);
    MPI_Test(&barrier, &have_arrived, MPI_STATUS_IGNORE);
  }
  return have_arrived != 0;
}
} // namespace

Job::Job(int &argc, char **&argv)
{
  if (!internal::launcher::has_started_this_process())
    return;
  mpi.emplace(argc, argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &for_errors);
}

void Job::report_error(const char *message, int status) const
{
  int rank = 0;
  if (mpi)
    MPI_Comm_rank(for_errors, &rank);
  if (mpi && !all_arrive_soon(for_errors))
  {
    std::cerr << concatenate("fela: on rank ", rank, ": ", message, '\n');
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  if (rank == 0)
    std::cerr << "fela: " << message << '\n';
}
} // namespace fela::command
#else
fela::command::Job::Job(int &, char **&) {}

void fela::command::Job::report_error(const char *message, int) const
{
  std::cerr << "fela: " << message << '\n';
}
#endif
