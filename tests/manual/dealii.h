#pragma once

// The context of the blocks in a deal.II program. They see only the header of Fela that the page names.

#include "manual/context.h"

// After GoogleTest, one of whose functions has the name of a macro of deal.II.
#include "interop/dealii/discretisation.h"

#include <fela/interop/dealii.h>

#include <deal.II/lac/block_sparse_matrix.h>
#include <deal.II/lac/solver_cg.h>

namespace manual
{
using namespace dealii;

constexpr int dim = 2;

inline const Triangulation<dim> &beam()
{
  static Triangulation<dim> mesh;
  if (mesh.n_cells() == 0)
    fela::test::make_beam(mesh, 2, 2);
  return mesh;
}

/// The Laplacian in each component, on a mesh with hanging nodes.
template <int n_components>
struct Program : InScratchFolder
{
  void check() const
  {
    Vector<double> residual(solution.size()), free = solution;
    constraints.set_zero(free);
    EXPECT_LT(system_matrix.residual(residual, free, system_rhs), 1e-7 * system_rhs.l2_norm());
  }

  const fela::test::Discretisation<dim> discretisation{beam(), FESystem<dim>(FE_Q<dim>(2), n_components)};
  const fela::test::System<dim> system{discretisation, fela::test::dot_of_gradients<dim>};

  const Mapping<dim> &mapping = discretisation.mapping;
  const DoFHandler<dim> &dof_handler = discretisation.dofs;
  const AffineConstraints<double> &constraints = discretisation.constraints;
  const SparseMatrix<double> &system_matrix = system.A;
  const Vector<double> &system_rhs = system.b;
  Vector<double> solution = Vector<double>(system_rhs.size());
  SolverControl control{100, 1e-10};
};

using Context = Program<1>;

namespace dealii_md::your_matrices_in_fela_s_solver
{
struct Context : Program<1>
{
  fela::LinearSolver<SparseMatrix<double>> solver{system_matrix};
};
} // namespace dealii_md::your_matrices_in_fela_s_solver

namespace dealii_md::systems_of_equations
{
using Context = Program<dim>;
}

namespace dealii_md::fela_s_multigrid_on_your_vectors
{
struct Context : Program<dim>
{
  Context()
  {
    pattern.block(0, 0).copy_from(system.pattern);
    pattern.collect_sizes();
    matrix.reinit(pattern);
    discretisation.assemble(fela::test::dot_of_gradients<dim>, matrix.block(0, 0), b);
  }

  BlockSparsityPattern pattern{1, 1};
  BlockSparseMatrix<double> matrix;
  Vector<double> &x = solution, b = solution;
  const ComponentMask velocity_mask{dim, true};
};
} // namespace dealii_md::fela_s_multigrid_on_your_vectors
} // namespace manual
