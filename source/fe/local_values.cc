#include <fela/fe/local_values.h>

namespace fela::internal
{
DeviceVector<double> local_values(const DistributedVector<double> &vector, const Partitioner &partitioner,
                                  const char *role)
{
  vector.require_owners(partitioner, role);
  require_same_executor(vector.executor(), partitioner.executor());
  return DeviceVector<double>(with_ghosts(vector.data(), partitioner));
}

const DeviceVector<double> &ghosted(const DistributedVector<double> &vector, const Partitioner &partitioner)
{
  partitioner.get_mpi_communicator().require(
      vector.get_partitioner()->is_compatible(partitioner),
      "a field's vector must be made from its DoFHandler's partitioner");
  vector.update_ghost_values();
  return vector.local();
}

void assign_owned(DistributedVector<double> &vector, const DeviceVector<double> &values,
                  const std::shared_ptr<const Partitioner> &partitioner)
{
  if (!vector.get_partitioner()->has_same_owners(*partitioner) ||
      vector.executor() != partitioner->executor())
    vector.reinit(partitioner);
  vector.executor().copy(vector.data(), values.data(), vector.locally_owned_size() * sizeof(double));
  if (vector.has_ghost_elements())
    vector.update_ghost_values(); // a Field may be reading them
  else
    vector.zero_out_ghost_values();
}

void require_local_values(const DeviceVector<double> &values, const Partitioner &partitioner,
                          const char *role)
{
  partitioner.get_mpi_communicator().fail_together(
      [&] { values.require_layout(partitioner.n_local_indices(), partitioner.executor(), role); });
}
} // namespace fela::internal
