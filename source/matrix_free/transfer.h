#pragma once

#include "matrix_free/cell_operator.h"
#include "matrix_free/coarsening.h"

namespace fela::matrix_free
{
/// A level of multigrid. Its equations are divided by their diagonal.
struct ScaledLevel
{
  CellOperator<float> A;
  Buffer<float> inverse_diagonal; ///< At the local unknowns; ones on the last level.
};

/// Gives the fine level of a cycle its prolongation, which interpolates, and its restriction, the transpose.
/// They borrow the work arrays of both levels.
void add_transfers(multigrid::Level<float> &level, const ScaledLevel &fine, const ScaledLevel &coarse,
                   const Coarsening &coarsening);
} // namespace fela::matrix_free
