#pragma once

#include <fela/base/communicator.h>

#include <optional>

namespace fela::command
{
/// The processes that mpirun has started together, or this one alone. MPI starts only in the first case.
class Job
{
public:
  Job(int &argc, char **&argv);

  /// Prints the message of an error once. If the error has not reached all ranks, it ends them.
  void report_error(const char *message, int status) const;

private:
  std::optional<Utilities::MPI::MPI_InitFinalize> mpi;
#ifdef FELA_WITH_MPI
  FelaMpiComm for_errors{}; ///< The other ranks may be in the middle of anything on other communicators.
#endif
};
} // namespace fela::command
