#pragma once

#include <fela/lac/csr.h>

namespace fela::internal
{
/// The number of consecutive rows that share their columns, if that is the same nearly everywhere; else 1.
unsigned find_block_size(const CsrPattern &pattern);
} // namespace fela::internal
