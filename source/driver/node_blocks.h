#pragma once

#include <fela/lac/csr.h>
#include <fela/lac/partitioner.h>

namespace fela::internal
{
/// The number of consecutive rows that share their columns, if that is the same nearly everywhere; else 1.
/// Collective, given each rank's rows.
unsigned find_block_size(const CsrPattern &pattern, const Partitioner &rows);

/// Whether all ranks do.
bool owns_whole_nodes(const Partitioner &rows, unsigned block_size);
} // namespace fela::internal
