#pragma once

#include <fela/lac/block_csr.h>

/// Transposing by host threads, with neither a sort nor a search. The asynchronous host runs the GPU's
/// kernels instead.
namespace fela::internal
{
std::shared_ptr<const CsrPattern> transpose_pattern_on_host(const CsrPattern &pattern);

/// Fills the values of `transposed`, whose pattern may have more or fewer entries than the transpose.
void transpose_values_on_host(const BlockCsr &A, BlockCsr &transposed);

/// Adds A to a matrix whose pattern includes that of A.
void add_on_host(const BlockCsr &A, BlockCsr &sum);
} // namespace fela::internal
