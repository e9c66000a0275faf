// Times set-up plus solve from a dealii::SparseMatrix, by Fela and by deal.II's CG with Trilinos' multigrid.

#include "interop/dealii/discretisation.h"
#include "performance/benchmark.h"
#include "performance/dealii/comparisons.h"

#include <fela/interop/dealii.h>

#include <deal.II/lac/solver_cg.h>
#include <deal.II/lac/trilinos_precondition.h>

#include <cstdio>

namespace fela::benchmark
{
namespace
{
struct Result
{
  double seconds = HUGE_VAL;
  unsigned steps = 0;
};

/// The best of the usual settings. They give the multigrid a constant for each component.
Result time_peer(const test::Discretisation<3> &space, const test::System<3> &system,
                 const Executor &executor)
{
  dealii::TrilinosWrappers::PreconditionAMG::AdditionalData data;
  data.higher_order_elements = space.dofs.get_fe().degree > 1;
  dealii::DoFTools::extract_constant_modes(space.dofs, {}, data.constant_modes);
  Result best;
  for (const double threshold : {1e-4, 0.02})
  {
    data.aggregation_threshold = threshold;
    dealii::SolverControl control(1000, 1e-8 * system.b.l2_norm());
    const double seconds = time_best(executor, [&] {
      dealii::Vector<double> x(system.b.size());
      dealii::TrilinosWrappers::PreconditionAMG multigrid;
      multigrid.initialize(system.A, data);
      dealii::SolverCG<>(control).solve(system.A, x, system.b, multigrid);
    });
    if (seconds < best.seconds)
      best = {seconds, control.last_step()};
  }
  return best;
}

void compare(const char *name, unsigned degree, unsigned n_components, unsigned n_refinements,
             const Executor &executor)
{
  dealii::Triangulation<3> mesh;
  test::make_beam(mesh, 1, n_refinements);
  const test::Discretisation<3> space(mesh, dealii::FESystem<3>(dealii::FE_Q<3>(degree), n_components));
  const test::System<3> system(space, n_components == 1 ? test::dot_of_gradients<3> : test::elasticity<3>);

  Result ours;
  ours.seconds = time_best(executor, [&] {
    dealii::Vector<double> x(system.b.size());
    const Nodes nodes = n_components == 1 ? Nodes() : nodes_of(space.dofs);
    ours.steps = LinearSolver(system.A, nodes, {}, executor).solve(x, system.b).steps;
  });
  const Result theirs = time_peer(space, system, executor);
  std::printf("%-14s %14zu %9.1f %11.1f %8.2f %7u %7u\n", name, std::size_t{system.b.size()},
              1e3 * ours.seconds, 1e3 * theirs.seconds, theirs.seconds / ours.seconds, ours.steps,
              theirs.steps);
}
} // namespace

void compare_solves(const Executor &executor)
{
  std::printf("%-24s %4s %9s %11s %8s %15s\n", executor.name().c_str(), "rows", "Fela/ms", "deal.II/ms",
              "speedup", "steps of each");
  compare("poisson-q1", 1, 1, 5, executor);
  compare("poisson-q2", 2, 1, 4, executor);
  compare("elasticity-q1", 1, 3, 4, executor);
}
} // namespace fela::benchmark
