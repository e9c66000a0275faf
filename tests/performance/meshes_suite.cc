#include "performance/benchmark.h"

#include <fela/driver/linear_solver.h>
#include <fela/fe/assembler.h>
#include <fela/fe/grid_generator.h>
#include <fela/fe/grid_tools.h>
#include <fela/fe/vector_tools.h>
#include <fela/io/gmsh.h>

#include <cmath>
#include <ranges>

namespace fela::benchmark
{
namespace
{
struct System
{
  Assembler::Matrix A;
  Assembler::Vector b;
  SolverSettings<double> settings;
};

Assembler assembler_for(const DoFHandler &dofs, const BoundaryIds &fixed)
{
  AffineConstraints constraints(dofs);
  VectorTools::interpolate_boundary_values(dofs, fixed, 0.0, constraints);
  constraints.close();
  return {dofs, constraints};
}

/// -Δu = 1 at degree 1.
System poisson(const Mesh &mesh, const BoundaryIds &fixed = BoundaryIds::all())
{
  Assembler assembler = assembler_for(DoFHandler(mesh, FE_Q(1)), fixed);
  System system;
  if (mesh.dimension() == 2)
    assembler.assemble(system.A, system.b, {forms::Diffusion<2>{}, forms::Source<2>{1.0}});
  else
    assembler.assemble(system.A, system.b, {forms::Diffusion<3>{}, forms::Source<3>{1.0}});
  return system;
}

/// A solid that bends under its own weight.
System elasticity(const Mesh &mesh, const BoundaryIds &clamped)
{
  const DoFHandler dofs(mesh, FESystem(FE_Q(1), 3));
  const forms::Source<3, 3> weight{Tensor<1, 3>{0, 0, -1}};
  System system;
  assembler_for(dofs, clamped)
      .assemble(system.A, system.b, {forms::Elasticity<3>::from_young_and_poisson(1, 0.3), weight});
  system.settings.block_size = 3;
  system.settings.coordinates = dofs.support_points();
  return system;
}

double usual_unknowns(const Executor &executor)
{
  return executor.is_cuda() ? 2e6 : 2e6 / 30;
}

std::size_t nearest_count(double x)
{
  return static_cast<std::size_t>(std::lround(x));
}

Mesh square(CellKind kind, const Executor &executor)
{
  return GridGenerator::subdivided_hyper_cube(kind, nearest_count(std::sqrt(usual_unknowns(executor))),
                                              executor);
}

/// A plate about 32 times as wide as it is thick, of hexahedra `stretch` times as wide as they are thick.
Mesh plate(double stretch, int unknowns_per_node, const Executor &executor)
{
  const double slices_per_layer = 32 / stretch;
  const double cells = usual_unknowns(executor) / unknowns_per_node;
  const double layers = std::round(std::cbrt(cells / (slices_per_layer * slices_per_layer)));
  const double slices = std::round(slices_per_layer * layers);
  return GridGenerator::subdivided_hyper_rectangle(
      CellKind::hexahedron, {nearest_count(slices), nearest_count(slices), nearest_count(layers)}, {0, 0, 0},
      {1, 1, layers / (slices * stretch)}, executor);
}

// Plates are held on one side only: with their broad faces fixed, Jacobi's method alone would do.
System poisson_plate(double stretch, const Executor &executor)
{
  const Mesh mesh = plate(stretch, 1, executor);
  return poisson(mesh, mesh.boundary_id("left"));
}

System elastic_plate(double stretch, const Executor &executor)
{
  const Mesh mesh = plate(stretch, 3, executor);
  return elasticity(mesh, mesh.boundary_id("left"));
}

const std::map<std::string, System (*)(const Executor &)> generated_systems{
    {"poisson-quadrilaterals", [](const Executor &e) { return poisson(square(CellKind::quadrilateral, e)); }},
    {"poisson-triangles", [](const Executor &e) { return poisson(square(CellKind::triangle, e)); }},
    {"poisson-plate", [](const Executor &e) { return poisson_plate(1, e); }},
    {"poisson-plate-stretched-20", [](const Executor &e) { return poisson_plate(20, e); }},
    {"elasticity-plate", [](const Executor &e) { return elastic_plate(1, e); }},
    {"elasticity-plate-stretched-10", [](const Executor &e) { return elastic_plate(10, e); }}};

/// On thin plates round-off can keep the residual above the default tolerance. The row then shows that.
SolveReport attempt_solve(const System &system, DeviceVector<double> &x)
try
{
  return LinearSolver(system.A, system.settings).solve(x, system.b);
}
catch (const SolveFailure &failure)
{
  return failure.report;
}

/// The baseline is that of a cube which takes `cube_ns_per_entry`.
Row time_solve(const Executor &executor, const std::string &name, const System &system,
               double cube_ns_per_entry)
{
  DeviceVector<double> x(system.A.m(), executor);
  SolveReport report;
  const double seconds = time_best(executor, [&] {
    x = 0;
    report = attempt_solve(system, x);
  });
  const auto entries = static_cast<double>(system.A.n_nonzero_elements());
  return {report.converged ? name : name + " FAILED",
          seconds,
          "a cube of as many entries",
          1e-9 * cube_ns_per_entry * entries,
          {{"rows", system.A.m()},
           {"steps", report.steps},
           {"residual", report.relative_residual},
           {"amg", report.preconditioner == PreconditionerKind::amg},
           {"ns/entry", 1e9 * seconds / entries}}};
}

void time_meshes(const Run &run)
{
  const Executor &executor = run.executor;
  const auto usual_names = std::views::keys(generated_systems);
  const std::vector<std::string> names = run.problems({usual_names.begin(), usual_names.end()});
  for (const std::string &name : names)
    require(generated_systems.contains(name) || name.ends_with(".msh") || name.ends_with(".msh.gz"), "'",
            name, "' is neither a problem of solve-meshes nor a .msh or .msh.gz file");

  const Mesh cube = GridGenerator::subdivided_hyper_cube(
      CellKind::hexahedron, nearest_count(std::cbrt(usual_unknowns(executor))), executor);
  Row cube_row = time_solve(executor, "poisson-cube", poisson(cube), 0);
  cube_row.baseline_seconds = cube_row.seconds;
  run.report(cube_row);

  const auto report = [&](const std::string &name, const System &system) {
    run.report(time_solve(executor, name, system, cube_row.details.at("ns/entry")));
  };
  for (const std::string &name : names)
  {
    if (generated_systems.contains(name))
    {
      report(name, generated_systems.at(name)(executor));
      continue;
    }
    const Mesh mesh = Gmsh::read_mesh(name, executor);
    for (const int times : {0, 1, 2})
      report(concatenate(std::filesystem::path(name).filename().string(), ", level ", times),
             poisson(GridTools::refine_global(mesh, times)));
  }
}

const Suite
    suite("solve-meshes",
          "set-up plus solve with default settings on squares, plates and the Gmsh files given with --only",
          time_meshes);
} // namespace
} // namespace fela::benchmark
