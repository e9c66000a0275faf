#pragma once

// Everything that plain C++ can use. Headers that launch kernels, or that need CUDA's, are included by name.

#include <fela/array/device_memory_2d.h>
#include <fela/array/mirrored_array.h>
#include <fela/array/reduce.h>
#include <fela/base/cuda.h>
#include <fela/driver/linear_solver.h>
#include <fela/fe/assembler.h>
#include <fela/fe/grid_generator.h>
#include <fela/fe/grid_tools.h>
#include <fela/fe/quadrature.h>
#include <fela/fe/vector_tools.h>
#include <fela/io/matrix_market.h>
#include <fela/io/picture.h>
#include <fela/lac/block_linear_operator.h>
#include <fela/lac/permutation.h>
#include <fela/lac/read_write_vector.h>
#include <fela/lac/sparse_matrix.h>
#include <fela/lac/vector.h>
#include <fela/multigrid/amg.h>
#include <fela/preconditioners/block_jacobi.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/ilu.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/preconditioners/saddle_point.h>
#include <fela/solvers/eigenvalue_estimate.h>
#include <fela/solvers/inverse_operator.h>
#include <fela/solvers/null_space.h>
#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_direct.h>
#include <fela/solvers/solver_gmres.h>
#include <fela/solvers/solver_minres.h>
#include <fela/solvers/solver_richardson.h>
