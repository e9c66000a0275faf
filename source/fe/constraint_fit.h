#pragma once

#include <fela/fe/affine_constraints.h>

namespace fela::internal
{
/// Throws InvalidInput on all ranks unless the constraints are on these unknowns.
inline void require_fit(const DoFHandler &dofs, const AffineConstraints &constraints)
{
  dofs.get_mesh().communicator().fail_together([&] {
    require(constraints.n_dofs() == dofs.n_dofs(), "the set of constraints is for ", constraints.n_dofs(),
            " unknowns, not ", dofs.n_dofs());
    require(constraints.partitioner()->is_compatible(*dofs.partitioner()),
            "the set of constraints shares out its unknowns otherwise than the DoFHandler");
    require_same_executor(constraints.executor(), dofs.executor());
  });
}
} // namespace fela::internal
