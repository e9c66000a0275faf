#pragma once

#include "multigrid/row_facts.h"

#include <fela/lac/matrix_product.h>

#include <cstdint>

namespace fela::multigrid
{
/// Turns a tentative prolongation T into (I - ω D⁻¹ A) T, by one damped Jacobi step. The pattern is found
/// once, and serves all later values.
class ProlongationSmoother
{
public:
  /// For a constant mode, A is filtered, and what is dropped goes to the diagonal.
  ProlongationSmoother(const BlockCsr &A, const RowFacts &facts, const CsrPattern &aggregates,
                       bool constant_mode, Index longest_row);

  /// `facts` may be those of the matrix whose mirror() A is.
  BlockCsr smooth(const BlockCsr &A, const RowFacts &facts, const Buffer<double> &row_sums,
                  const BlockCsr &tentative, double damping) const;

  const CsrPattern &pattern() const { return *product.pattern; }
  std::size_t memory_consumption() const { return keeps.bytes() + pattern().bytes(); }

private:
  Buffer<std::uint8_t> keeps;
  EntryFilter filter;
  ProductPattern product;
};

Buffer<double> sum_rows(const BlockCsr &A);
} // namespace fela::multigrid
