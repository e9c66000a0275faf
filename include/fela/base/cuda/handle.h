#pragma once

#include <fela/base/cuda/check.h>
#include <fela/base/executor.h>

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <memory>
#include <optional>

/// For your own calls of NVIDIA's libraries. Link with fela::cuda.
namespace fela
{
inline void check_cuda(cublasStatus_t status, const char *action)
{
  if (status != CUBLAS_STATUS_SUCCESS)
    internal::throw_device_failure(action, cublasGetStatusString(status),
                                   status == CUBLAS_STATUS_ALLOC_FAILED);
}

inline void check_cuda(cusparseStatus_t status, const char *action)
{
  if (status != CUSPARSE_STATUS_SUCCESS)
    internal::throw_device_failure(action, cusparseGetErrorString(status),
                                   status == CUSPARSE_STATUS_ALLOC_FAILED);
}

inline void check_cuda(cusolverStatus_t status, const char *action)
{
  if (status != CUSOLVER_STATUS_SUCCESS)
    internal::throw_device_failure(action, concatenate("cuSOLVER status ", static_cast<int>(status)),
                                   status == CUSOLVER_STATUS_ALLOC_FAILED);
}

namespace internal
{
/// Destroys a library's opaque pointer, and ignores the status: the runtime may have shut down.
template <auto destroy>
struct Destroy
{
  /// A handle must end with the device current that it began with; a descriptor has none.
  std::optional<int> device;

  template <typename Pointer>
  void operator()(Pointer pointer) const noexcept
  {
    if (device)
      clean_up_on(*device, [pointer] { destroy(pointer); });
    else
      destroy(pointer);
  }
};

template <typename Pointer, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroy<destroy>>;

template <typename Pointer, auto create, auto set_stream, auto destroy>
Owner<Pointer, destroy> create_handle(const Executor &executor, const char *action)
{
  require(executor.is_cuda(), "cannot ", action, " on ", executor.name());
  const DeviceScope scope(executor.device());
  Pointer handle = nullptr;
  check_cuda(create(&handle), action);
  Owner<Pointer, destroy> owner(handle, {executor.device()});
  check_cuda(set_stream(handle, executor.stream()), action);
  return owner;
}

inline auto create_cusolver_handle(const Executor &executor)
{
  return create_handle<cusolverDnHandle_t, cusolverDnCreate, cusolverDnSetStream, cusolverDnDestroy>(
      executor, "start cuSOLVER");
}
} // namespace internal

namespace Utilities::CUDA
{
/// Handles of cuBLAS, cuSPARSE and dense cuSOLVER that work on an executor's stream. Its device must be
/// the current one when you use them.
class Handle
{
  Executor home;
  internal::Owner<cublasHandle_t, cublasDestroy> cublas;
  internal::Owner<cusparseHandle_t, cusparseDestroy> cusparse;
  internal::Owner<cusolverDnHandle_t, cusolverDnDestroy> cusolver;

public:
  explicit Handle(const Executor &executor = default_executor())
      : home(executor),
        cublas(internal::create_handle<cublasHandle_t, cublasCreate, cublasSetStream, cublasDestroy>(
            executor, "start cuBLAS")),
        cusparse(
            internal::create_handle<cusparseHandle_t, cusparseCreate, cusparseSetStream, cusparseDestroy>(
                executor, "start cuSPARSE")),
        cusolver(internal::create_cusolver_handle(executor))
  {}

  const Executor &executor() const { return home; }

  cublasHandle_t const cublas_handle = cublas.get();
  cusparseHandle_t const cusparse_handle = cusparse.get();
  cusolverDnHandle_t const cusolver_dn_handle = cusolver.get();
};
} // namespace Utilities::CUDA
} // namespace fela
