#include "base/backend.h"

#include <fela/base/exceptions.h>

#ifndef FELA_WITH_CUDA
namespace fela
{
namespace
{
[[noreturn]] void refuse()
{
  throw DeviceError("cannot use a GPU: Fela was built without the CUDA toolkit");
}
} // namespace

int n_cuda_devices()
{
  return 0;
}

std::shared_ptr<internal::Backend> internal::make_cuda_backend(int)
{
  refuse();
}

std::shared_ptr<internal::Backend> internal::make_cuda_backend(CUstream_st *)
{
  refuse();
}

std::shared_ptr<Allocator> internal::make_pinned_allocator()
{
  refuse();
}
} // namespace fela
#endif
