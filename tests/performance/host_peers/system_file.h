#pragma once

#include <cstdint>

namespace fela::benchmark
{
/// How the suite hands a system to its peers: these sizes, then the row starts (64 bits), the columns (32
/// bits), the values, the right-hand side, and x, y and z of each node.
struct SystemFileHeader
{
  std::int64_t n_rows;
  std::int64_t n_entries;
  std::int64_t block_size;
};
} // namespace fela::benchmark
