#include "performance/baselines.h"
#include "performance/model_problem.h"

#include <fela/fe/boundary_conditions.h>

namespace fela::benchmark
{
namespace
{
/// Everything between a mesh and a system with its boundary values eliminated.
struct Discretisation
{
  explicit Discretisation(const ModelProblem &problem)
      : dofs(problem.mesh(), problem.element()), assembler(constrained(problem))
  {
    assembler.assemble(A, b, problem.terms());
  }

  Assembler constrained(const ModelProblem &problem) const
  {
    AffineConstraints constraints(dofs);
    VectorTools::interpolate_boundary_values(dofs, problem.fixed_boundary(), 0.0, constraints);
    constraints.close();
    return {dofs, constraints, problem.quadrature()};
  }

  DoFHandler dofs;
  Assembler assembler;
  Assembler::Matrix A;
  Assembler::Vector b;
};

const std::map<std::string, double> targets_on_h100{{"assemble poisson-q1-128", 25e-3},
                                                    {"reassemble poisson-q1-128", 6e-3},
                                                    {"reassemble elasticity-q1-80", 20e-3}};

void time_assembly(const Run &run, const std::string &name)
{
  const Executor &executor = run.executor;
  const ModelProblem problem(name, run.seed, executor);
  MemoryPool &pool = executor.memory_pool();
  const auto bytes_before = static_cast<double>(pool.statistics().bytes_in_use);
  pool.reset_peak();
  const double first_seconds = time_best(executor, [&] { const Discretisation discarded(problem); });
  Discretisation system(problem);
  const double next_seconds =
      time_best(executor, [&] { system.assembler.assemble(system.A, system.b, problem.terms()); });
  const double peak_bytes = static_cast<double>(pool.statistics().peak_bytes_in_use) - bytes_before;

  const auto matrix_bytes = static_cast<double>(system.A.memory_consumption());
  const auto report = [&](const std::string &label, double seconds,
                          const std::map<std::string, double> &details) {
    const bool has_target = executor.is_cuda() && targets_on_h100.contains(label);
    run.report(compare(label, seconds,
                       has_target ? Baseline{"target on an H100", targets_on_h100.at(label)}
                                  : bandwidth_floor(executor, matrix_bytes),
                       details));
  };
  report("assemble " + name, first_seconds,
         {{"rows", system.A.m()}, {"peak/matrix", peak_bytes / matrix_bytes}});
  report("reassemble " + name, next_seconds,
         {{"ns/cell", 1e9 * next_seconds / static_cast<double>(problem.mesh().n_cells())}});
}

const Suite assembly("assembly",
                     "from a mesh to a matrix and right-hand side, and again with the pattern kept",
                     [](const Run &run) {
                       for (const std::string &name : run.problems(standard_problems))
                         time_assembly(run, name);
                     });
} // namespace
} // namespace fela::benchmark
