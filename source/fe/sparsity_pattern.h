#pragma once

#include <fela/fe/dof_handler.h>
#include <fela/lac/csr.h>

namespace fela::internal
{
/// Which nodes, and which unknowns, of two spaces share a cell.
struct SparsityPattern
{
  SparsityPattern(const DoFHandler &test_dofs, const DoFHandler &trial_dofs);

  std::shared_ptr<const CsrPattern> of_nodes;
  std::shared_ptr<const CsrPattern> of_dofs;
  Index longest_row = 0; ///< Of the nodes.
};
} // namespace fela::internal
