#pragma once

#include <fela/fe/term.h>

namespace fela::internal
{
/// The shape functions that a term uses on one side. A right-hand side has the constant 1 as its only trial
/// function.
struct TermSide
{
  int degree = 0;
  int n_nodes = 1;
  Parts parts;

  FELA_HOST_DEVICE int n_dofs() const { return n_nodes * parts.n_components; }
  FELA_HOST_DEVICE int n_parts() const { return parts.count * parts.n_components; }
};

/// The element matrices of a form on a run of items, each row by row.
Buffer<double> compute_element_matrices(const Term &form, const IntegrationDomain &domain,
                                        const TermSide &test, const TermSide &trial, Index first_item,
                                        Index n_items);
} // namespace fela::internal
