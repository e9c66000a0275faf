#pragma once

#include <fela/lac/operator_ref.h>

namespace fela::internal
{
/// Brings ghosts that are copies of their owners' values up to date, since a Field may be reading them.
template <typename VectorType>
void renew_ghosts(const VectorType &v)
{
  if constexpr (requires { v.has_ghost_elements(); })
    if (v.has_ghost_elements())
      v.update_ghost_values();
}

/// Has `write` change a vector's entries through its flat form, and then renews its ghosts.
template <typename VectorType, typename Write>
void write_entries(VectorType &v, const Write &write)
{
  write(VectorAccess<VectorType>::flat(v));
  renew_ghosts(v);
}

/// Calls `apply(dst, src)` on the flat forms of both.
template <typename VectorType, typename Apply>
void apply_to_entries(VectorType &dst, const VectorType &src, const Apply &apply)
{
  write_entries(dst, [&](auto &result) { apply(result, VectorAccess<VectorType>::flat(src)); });
}

/// The same for an operator that all ranks of a partitioner take part in.
template <typename Owners, typename VectorType, typename Apply>
void apply_to_entries(const Owners &owners, VectorType &dst, const VectorType &src, const Apply &apply)
{
  require_shared_alike(owners, dst);
  require_shared_alike(owners, src);
  apply_to_entries(dst, src, apply);
}
} // namespace fela::internal
