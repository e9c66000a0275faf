#pragma once

#include "base/environment.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <optional>

/// What mpirun or srun tell a process through its environment. It is known before MPI starts, and without it.
namespace fela::internal::launcher
{
inline std::optional<int> first_number(std::initializer_list<const char *> variables)
{
  for (const char *name : variables)
    if (const std::string value = environment(name, ""); !value.empty())
      return std::max(0, std::atoi(value.c_str()));
  return std::nullopt;
}

inline bool has_started_this_process()
{
  return first_number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}).has_value();
}

/// The ranks on a node take its GPUs in turn.
inline int device_among(int n_devices)
{
  return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}).value_or(0) %
         std::max(n_devices, 1);
}

/// The threads that OpenMP offers, cut down to this rank's share of the launcher's cores unless the user has
/// chosen their number.
inline int threads_among(int offered)
{
  const int ranks_on_node = first_number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}).value_or(1);
  if (ranks_on_node <= 1 || first_number({"OMP_NUM_THREADS"}))
    return offered;
  // A rank that is bound to some cores cannot tell from those how many others share them.
  cpu_set_t cores;
  const int n_cores = sched_getaffinity(getppid(), sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : offered;
  return std::clamp(n_cores / ranks_on_node, 1, offered);
}
} // namespace fela::internal::launcher
