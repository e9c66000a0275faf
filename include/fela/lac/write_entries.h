#pragma once

#include <fela/lac/operator_ref.h>

namespace fela::internal
{
/// Has `write` change a vector's entries through its flat form. Ghosts that were copies of their owners'
/// values are so again afterwards, since a Field may be reading them.
template <typename VectorType, typename Write>
void write_entries(VectorType &v, const Write &write)
{
  if constexpr (requires { v.has_ghost_elements(); })
    if (v.has_ghost_elements())
    {
      write(VectorAccess<VectorType>::flat(v));
      return v.update_ghost_values();
    }
  write(VectorAccess<VectorType>::flat(v));
}

/// Calls `apply(dst, src)` on the flat forms of both.
template <typename VectorType, typename Apply>
void apply_to_entries(VectorType &dst, const VectorType &src, const Apply &apply)
{
  write_entries(dst, [&](auto &result) { apply(result, VectorAccess<VectorType>::flat(src)); });
}
} // namespace fela::internal
