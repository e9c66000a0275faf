#pragma once

#include "matrix_free/cell_operator.h"

#include <fela/multigrid/amg.h>

namespace fela::matrix_free
{
/// The operator as a matrix, for degree 1. Collective.
DistributedMatrix<float> assemble(const CellOperator<float> &A);

/// What algebraic multigrid should know of a space of degree 1. Collective.
PreconditionAMG<float>::AdditionalData describe_for_amg(const Space &space);
} // namespace fela::matrix_free
