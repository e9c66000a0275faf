#pragma once

#include <fela/fe/dof_handler.h>
#include <fela/lac/matrix_product.h>

namespace fela::internal
{
/// For each row of `cells`, the nodes of its cells. A host's thread has room for a bit for every node, which
/// makes this several times as fast as a general product of patterns. The executor must not be asynchronous.
ProductPattern unite_on_host(const CsrPattern &cells, const DoFHandler &dofs);
} // namespace fela::internal
