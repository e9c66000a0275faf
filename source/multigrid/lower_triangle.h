#pragma once

#include "multigrid/row_facts.h"

/// For a symmetric A = L + D + Lᵀ, the Galerkin product Pᵀ A P is S + Sᵀ with S = Pᵀ (L + D / 2) P, which
/// takes half the work.
namespace fela::multigrid
{
/// The entries of each row up to its diagonal, or none for a row that is longer than `longest_row`. The
/// result is empty if a sample of the entries shows that the matrix is not symmetric after all.
Buffer<Index> lower_lengths_if_symmetric(const BlockCsr &A, const RowFacts &facts, Index longest_row);

/// The pattern of S + Sᵀ.
std::shared_ptr<const CsrPattern> join_with_transpose(const CsrPattern &S);

BlockCsr add_transpose(const BlockCsr &S, const std::shared_ptr<const CsrPattern> &joined_pattern);
} // namespace fela::multigrid
