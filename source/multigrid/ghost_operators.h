#pragma once

#include "multigrid/ghosts.h"

#include <fela/multigrid/cycle.h>

/// These turn an operator on a rank's local nodes, of `width` unknowns each, into one on the owned nodes. A
/// rank without neighbours gets its operator back.
namespace fela::multigrid
{
/// For an operator whose columns include the ghosts.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>>
reading_ghosts(std::unique_ptr<const LevelOperator<Number>> local, const Nodes &columns, int width);

/// For an operator whose rows include the ghosts: their results are added to their owners'.
template <typename Number>
std::unique_ptr<const LevelOperator<Number>> adding_ghosts(std::unique_ptr<const LevelOperator<Number>> local,
                                                           const Nodes &rows, int width);
} // namespace fela::multigrid
