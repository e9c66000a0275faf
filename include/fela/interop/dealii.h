#pragma once

/// All that a deal.II program needs of Fela. doc/dealii.md shows the uses.

#include <fela/interop/dealii/containers.h>
#include <fela/interop/dealii/for_dealii.h>
#include <fela/interop/dealii/matrix_free.h>
#include <fela/interop/dealii/nodes.h>
#include <fela/interop/solvers.h>
#include <fela/matrix_free/multigrid.h>
#include <fela/solvers/solver_cg.h>
