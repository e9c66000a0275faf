#pragma once

#include <cstddef>
#include <cstdint>

/// Marks a function that kernels call, whichever back end runs them.
#ifdef __CUDACC__
#define FELA_HOST_DEVICE __host__ __device__
#else
#define FELA_HOST_DEVICE
#endif

namespace fela
{
/// A row or column within one process.
using Index = std::int32_t;

/// A position among a matrix's entries, or a count of them.
using Offset = std::int64_t;

/// The most rows or columns that one process can hold; the margin lets kernels round up to whole blocks.
inline constexpr std::size_t max_rows = (std::size_t{1} << 31) - 1024;
} // namespace fela
