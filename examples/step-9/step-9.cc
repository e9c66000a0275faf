// An adaptive deal.II program whose linear systems Fela solves. The lines marked "Fela" are all that changed.

#include <fela/interop/dealii.h> // Fela

#include <deal.II/base/function.h>
#include <deal.II/base/quadrature_lib.h>
#include <deal.II/dofs/dof_tools.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/grid/grid_generator.h>
#include <deal.II/grid/grid_refinement.h>
#include <deal.II/lac/dynamic_sparsity_pattern.h>
#include <deal.II/lac/sparse_direct.h>
#include <deal.II/numerics/error_estimator.h>

#include <cstdio>
#include <iostream>

namespace
{
using namespace dealii;

/// -Δu = 1 on an L-shaped domain, with u = 0 on the boundary.
class CornerProblem
{
public:
  CornerProblem()
  {
    GridGenerator::hyper_L(mesh);
    mesh.refine_global(3);
  }

  void run(unsigned n_cycles)
  {
    std::puts("cells  unknowns  hanging  steps  integral of u  distance to the direct solution");
    for (unsigned cycle = 0; cycle < n_cycles; ++cycle)
    {
      if (cycle > 0)
        refine();
      set_up();
      assemble();
      const unsigned steps = solve();
      const double distance = distance_to_direct_solution();
      std::printf("%5u %9u %8u %6u %14.9f %9.1e\n", mesh.n_active_cells(), unsigned(dofs.n_dofs()), n_hanging,
                  steps, rhs * solution, distance);
      AssertThrow(distance < 1e-7, ExcMessage("The two solutions differ."));
    }
  }

private:
  unsigned solve()
  {
    fela::LinearSolver solver(matrix);                            // Fela
    const fela::SolveReport report = solver.solve(solution, rhs); // Fela
    constraints.distribute(solution);
    return report.steps;
  }

  void set_up()
  {
    dofs.distribute_dofs(fe);
    constraints.clear();
    DoFTools::make_hanging_node_constraints(dofs, constraints);
    n_hanging = constraints.n_constraints();
    DoFTools::make_zero_boundary_constraints(dofs, constraints);
    constraints.close();

    DynamicSparsityPattern couplings(dofs.n_dofs());
    DoFTools::make_sparsity_pattern(dofs, couplings, constraints, false);
    pattern.copy_from(couplings);
    matrix.reinit(pattern);
    solution.reinit(dofs.n_dofs());
    rhs.reinit(dofs.n_dofs());
  }

  void assemble()
  {
    FEValues<2> values(fe, QGauss<2>(fe.degree + 1), update_values | update_gradients | update_JxW_values);
    const unsigned n = fe.n_dofs_per_cell();
    std::vector<types::global_dof_index> indices(n);
    for (const auto &cell : dofs.active_cell_iterators())
    {
      values.reinit(cell);
      FullMatrix<double> stiffness(n, n);
      Vector<double> load(n);
      for (const unsigned q : values.quadrature_point_indices())
        for (unsigned i = 0; i < n; ++i)
        {
          const Tensor<1, 2> weighted_gradient = values.shape_grad(i, q) * values.JxW(q);
          for (unsigned j = 0; j < n; ++j)
            stiffness(i, j) += weighted_gradient * values.shape_grad(j, q);
          load(i) += values.shape_value(i, q) * values.JxW(q);
        }
      cell->get_dof_indices(indices);
      constraints.distribute_local_to_global(stiffness, load, indices, matrix, rhs);
    }
  }

  void refine()
  {
    Vector<float> errors(mesh.n_active_cells());
    KellyErrorEstimator<2>::estimate(dofs, QGauss<1>(fe.degree + 1), {}, solution, errors);
    GridRefinement::refine_and_coarsen_fixed_number(mesh, errors, 0.3, 0);
    mesh.execute_coarsening_and_refinement();
  }

  double distance_to_direct_solution() const
  {
    SparseDirectUMFPACK direct;
    Vector<double> reference = rhs;
    direct.solve(matrix, reference);
    constraints.distribute(reference);
    reference -= solution;
    return reference.linfty_norm() / solution.linfty_norm();
  }

  Triangulation<2> mesh;
  const FE_Q<2> fe{2};
  DoFHandler<2> dofs{mesh};
  AffineConstraints<double> constraints;
  unsigned n_hanging = 0;
  SparsityPattern pattern;
  SparseMatrix<double> matrix;
  Vector<double> solution, rhs;
};
} // namespace

int main(int argc, char **argv)
try
{
  CornerProblem().run(argc > 1 ? std::stoi(argv[1]) : 5);
}
catch (const std::invalid_argument &)
{
  std::cerr << "Usage: step-9 [CYCLES]\n";
  return 2;
}
catch (const std::exception &error)
{
  std::cerr << "step-9: " << error.what() << '\n';
  return 1;
}
