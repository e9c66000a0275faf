#include <fela/base/cuda/check.h>

#include <cudaTypedefs.h>

bool fela::internal::has_context(int device) noexcept
{
  // Only the driver can tell, and Fela must load where there is none, so it is not linked.
  static const auto get_state = [] {
    void *function = nullptr;
    cudaGetDriverEntryPointByVersion("cuDevicePrimaryCtxGetState", &function, 7000, cudaEnableDefault,
                                     nullptr);
    return reinterpret_cast<PFN_cuDevicePrimaryCtxGetState_v7000>(function);
  }();
  unsigned flags = 0;
  int is_active = 0;
  return get_state == nullptr || get_state(device, &flags, &is_active) != CUDA_SUCCESS || is_active != 0;
}
