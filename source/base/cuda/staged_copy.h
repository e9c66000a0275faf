#pragma once

#include <fela/base/executor.h>

#include <cstddef>

/// Copies between ordinary host memory and a GPU. The driver stages them on one thread, at a fraction of the
/// bus's speed; here several threads do, each through two pinned slots. Both calls wait for the copy.
namespace fela::internal
{
/// Below this size the driver's own staging is about as fast, and has no threads to wake.
inline constexpr std::size_t least_staged_bytes = std::size_t{8} << 20;

void staged_upload(const Executor &executor, void *dst, const void *src, std::size_t bytes);
void staged_download(const Executor &executor, void *dst, const void *src, std::size_t bytes);
} // namespace fela::internal
