#pragma once

#include <fela/lac/distributed/vector.h>

/// @file
/// Kernels work on a rank's local values: those that it owns, and then its ghosts. These functions pass
/// between such arrays and distributed vectors, whose own ghosts may be others. They are collective.

namespace fela::internal
{
template <typename T>
Buffer<T> with_ghosts(const T *owned, const Partitioner &partitioner)
{
  Buffer<T> values(partitioner.n_local_indices(), partitioner.executor());
  values.executor().copy(values.data(), owned, partitioner.locally_owned_size() * sizeof(T));
  partitioner.update_ghosts(values.data());
  return values;
}

/// `role` names the vector in errors.
DeviceVector<double> local_values(const DistributedVector<double> &vector, const Partitioner &partitioner,
                                  const char *role);

/// The vector's own local values, with its ghosts updated. They must be the partitioner's.
const DeviceVector<double> &ghosted(const DistributedVector<double> &vector, const Partitioner &partitioner);

/// Gives the vector the owned ones of some local values. Ghosts that are copies follow, and others become
/// zero. If its owners are others, it takes over the partitioner.
void assign_owned(DistributedVector<double> &vector, const DeviceVector<double> &values,
                  const std::shared_ptr<const Partitioner> &partitioner);

/// Throws InvalidInput on all ranks unless each has as many values as local indices.
void require_local_values(const DeviceVector<double> &values, const Partitioner &partitioner,
                          const char *role);
} // namespace fela::internal
