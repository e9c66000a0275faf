#include <fela/lac/distributed/vector.h>
#include <fela/lac/read_write_vector.h>

// A distributed vector's values to and from other kinds of vector.

namespace fela
{
namespace LinearAlgebra
{
template <typename Number>
void distributed::Vector<Number>::import_elements(const ReadWriteVector<Number> &host,
                                                  VectorOperation::values operation)
{
  const Partitioner &partitioner = *get_partitioner();
  get_mpi_communicator().fail_together([&] {
    require(host.size() == size(), "cannot import a vector of size ", host.size(), " into one of size ",
            size());
    require(operation == VectorOperation::insert || operation == VectorOperation::add,
            "a device vector imports by insert or add only");
  });
  struct Entry
  {
    size_type index;
    Number value;
  };
  std::map<int, std::vector<Entry>> by_owner;
  const Number *value = host.begin();
  for (const size_type index : host.get_stored_elements().get_index_vector())
    by_owner[partitioner.owner(index)].push_back({index, *value++});

  std::vector<Number> values = owned_part.to_host();
  for (const auto &[sender, received] : get_mpi_communicator().exchange(by_owner))
    for (const Entry &entry : received)
    {
      Number &target = values[partitioner.global_to_local(entry.index)];
      target = operation == VectorOperation::add ? target + entry.value : entry.value;
    }
  Utilities::CUDA::copy_to_dev(values, data(), executor());
  if (ghosts_are_copies)
    update_ghost_values();
}

template <typename Number>
std::vector<Number> distributed::Vector<Number>::gather() const
{
  const Communicator &communicator = get_mpi_communicator();
  std::vector<Number> whole;
  for (const auto &[sender, part] : communicator.exchange<Number>({{0, owned_part.to_host()}}))
    whole.insert(whole.end(), part.begin(), part.end());
  return communicator.broadcast(std::move(whole));
}

template <typename Number>
void ReadWriteVector<Number>::import_elements(const distributed::Vector<Number> &source,
                                              VectorOperation::values operation)
{
  const Communicator &communicator = source.get_mpi_communicator();
  communicator.require(source.size() == size(), "cannot import a vector of size ", source.size(),
                       " into one of size ", size());
  const auto indices = stored.get_index_vector();
  const auto partitioner =
      std::make_shared<Partitioner>(source.locally_owned_size(), indices, communicator, source.executor());
  distributed::Vector<Number> with_ghosts(partitioner);
  with_ghosts.copy_locally_owned_data_from(source);
  with_ghosts.update_ghost_values();

  const std::vector<Number> local = with_ghosts.local().to_host();
  std::vector<Number> wanted;
  wanted.reserve(indices.size());
  for (const size_type index : indices)
    wanted.push_back(local[partitioner->global_to_local(index)]);
  ReadWriteVector packed(values.size());
  packed.values = values;
  packed.import_elements(DeviceVector<Number>(wanted, source.executor()), operation);
  values = std::move(packed.values);
}

template void distributed::Vector<float>::import_elements(const ReadWriteVector<float> &,
                                                          VectorOperation::values);
template void distributed::Vector<double>::import_elements(const ReadWriteVector<double> &,
                                                           VectorOperation::values);
template std::vector<float> distributed::Vector<float>::gather() const;
template std::vector<double> distributed::Vector<double>::gather() const;
template void ReadWriteVector<float>::import_elements(const distributed::Vector<float> &,
                                                      VectorOperation::values);
template void ReadWriteVector<double>::import_elements(const distributed::Vector<double> &,
                                                       VectorOperation::values);
} // namespace LinearAlgebra

template <typename Number>
auto VectorAccess<DistributedVector<Number>>::with_ghosts(std::function<void(Vector &, const Vector &)> vmult,
                                                          const Vector &model)
    -> std::function<void(Flat &, const Flat &)>
{
  return [vmult = std::move(vmult), partitioner = model.get_partitioner(), roomy_dst = Vector(),
          roomy_src = Vector()](Flat &dst, const Flat &src) mutable {
    if (partitioner->n_ghost_indices() == 0)
    {
      Vector arranged = Vector::wrap(partitioner, dst.data());
      vmult(arranged, Vector::wrap(partitioner, src.get_values()));
      return require(arranged.data() == dst.data(), "vmult must not swap its result away");
    }
    roomy_dst.reinit(partitioner, true);
    roomy_src.reinit(partitioner, true);
    roomy_src.owned() = src;
    vmult(roomy_dst, roomy_src);
    dst = std::as_const(roomy_dst).owned();
  };
}

template struct VectorAccess<DistributedVector<float>>;
template struct VectorAccess<DistributedVector<double>>;
} // namespace fela
