#pragma once

#include <fela/fe/affine_constraints.h>

namespace fela::internal
{
/// Leaves each rank with the lines of its local unknowns, of those that these refer to, and so on, whichever
/// rank added them. Returns a partitioner that has all these unknowns; the given one, if that does.
/// Collective.
std::shared_ptr<const Partitioner> share_lines(AffineConstraints::Lines &lines,
                                               const std::shared_ptr<const Partitioner> &partitioner);
} // namespace fela::internal
