#include <fela/lac/kernels.h>
#include <fela/lac/read_write_vector.h>

#include <algorithm>

namespace fela::LinearAlgebra
{
namespace
{
Buffer<IndexSet::size_type> indices_on_device(const IndexSet &set, const Executor &executor)
{
  return Buffer<IndexSet::size_type>(set.get_index_vector(), executor);
}
} // namespace

template <typename Number>
void CUDAWrappers::Vector<Number>::import_elements(const ReadWriteVector<Number> &host,
                                                   VectorOperation::values operation)
{
  require(host.size() == size(), "cannot import a vector of size ", host.size(), " into one of size ",
          size());
  require(operation == VectorOperation::insert || operation == VectorOperation::add,
          "a device vector imports by insert or add only");
  const bool is_complete = host.locally_owned_size() == size();
  if (is_complete && operation == VectorOperation::insert)
    return Utilities::CUDA::copy_to_dev(host, data(), executor());

  const Vector given(host, executor());
  if (is_complete)
    return add(1, given);
  const auto indices = indices_on_device(host.get_stored_elements(), executor());
  if (operation == VectorOperation::insert)
    kernel::set_permutated(indices.data(), data(), given.data(), given.size(), executor());
  else
    kernel::add_permutated(indices.data(), data(), given.data(), given.size(), executor());
}

template <typename Number>
void ReadWriteVector<Number>::import_elements(const CUDAWrappers::Vector<Number> &device,
                                              VectorOperation::values operation)
{
  require(device.size() == size(), "cannot import a vector of size ", device.size(), " into one of size ",
          size());
  const Executor &executor = device.executor();
  Buffer<Number> gathered;
  if (values.size() < size())
  {
    gathered = Buffer<Number>(values.size(), executor);
    const auto indices = indices_on_device(stored, executor);
    CUDAWrappers::kernel::gather(gathered.data(), indices.data(), device.data(), values.size(), executor);
  }
  const Number *source = gathered.empty() ? device.data() : gathered.data();

  const auto combine = [&](const auto &op) {
    std::vector<Number> given(values.size());
    Utilities::CUDA::copy_to_host(source, given, executor);
    std::ranges::transform(values, given, values.begin(), op);
  };
  switch (operation)
  {
  case VectorOperation::insert:
    return Utilities::CUDA::copy_to_host(source, values, executor);
  case VectorOperation::add:
    return combine(Sum<Number>{});
  case VectorOperation::min:
    return combine(Min<Number>{});
  case VectorOperation::max:
    return combine(Max<Number>{});
  default:
    throw InvalidInput("a host vector imports by insert, add, min or max only");
  }
}

template void CUDAWrappers::Vector<float>::import_elements(const ReadWriteVector<float> &,
                                                           VectorOperation::values);
template void CUDAWrappers::Vector<double>::import_elements(const ReadWriteVector<double> &,
                                                            VectorOperation::values);
template class ReadWriteVector<float>;
template class ReadWriteVector<double>;
} // namespace fela::LinearAlgebra
