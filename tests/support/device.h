#pragma once

#include <fela/base/executor.h>

#include <cstdlib>
#include <string_view>

namespace fela::test
{
/// The exit status that CTest shows as skipped.
inline constexpr int skipped = 77;

/// Whether FELA_DEVICE asks for a GPU on a machine that has none.
inline bool requested_device_is_missing()
{
  const char *device = std::getenv("FELA_DEVICE");
  return device != nullptr && std::string_view(device).starts_with("cuda") && n_cuda_devices() == 0;
}
} // namespace fela::test
