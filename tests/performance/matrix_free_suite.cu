#include "performance/baselines.h"
#include "performance/model_problem.h"

#include <fela/fe/boundary_conditions.h>
#include <fela/fe/grid_tools.h>
#include <fela/matrix_free/multigrid.h>
#include <fela/solvers/solver_cg.h>

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;

/// Billions of unknowns a second on an H100, by degree and points: libCEED 1.0's, and the target.
const std::map<std::pair<int, int>, std::pair<double, double>> figures_on_h100{
    {{1, 2}, {5.0, 7.5}}, {{1, 3}, {1.3, 2.5}}, {{2, 3}, {8.1, 16}},  {{2, 4}, {6.3, 12.5}},
    {{3, 4}, {16.5, 33}}, {{3, 5}, {8.5, 17}},  {{4, 5}, {16.9, 34}}, {{4, 6}, {7.7, 20}},
    {{6, 7}, {15.6, 32}}, {{6, 8}, {12.2, 25}}, {{8, 9}, {13.8, 28}}, {{8, 10}, {12.1, 24}}};

Mesh jittered_cube(const Run &run, int n)
{
  return ModelProblem(concatenate("poisson-q1-", n), run.seed, run.executor).mesh();
}

struct Bulge
{
  double size;
  FELA_HOST_DEVICE void operator()(double &x) const { x += size * x * (1 - x); }
};

/// The midpoints move, by up to an eightieth of a cell, and the vertices stay.
Mesh curved_cube(const Run &run, int n)
{
  const Mesh straight = GridTools::with_second_order(jittered_cube(run, n));
  const Mesh::Arrays &given = straight.arrays();
  Mesh::Arrays arrays;
  arrays.kind = given.kind;
  arrays.order = 2;
  arrays.vertices = given.vertices.clone();
  arrays.cell_vertices = given.cell_vertices.clone();
  arrays.midpoints = given.midpoints.clone();
  arrays.material_ids = given.material_ids.clone();
  arrays.boundary_faces = given.boundary_faces.clone();
  parallel_for(run.executor, arrays.midpoints.size(), entrywise(Bulge{0.05 / n}, arrays.midpoints.data()));
  return Mesh(std::move(arrays));
}

template <typename Number>
void time_product(const Run &run, const std::string &name, const DoFHandler &dofs, int n_points,
                  const Physics &physics, std::optional<std::pair<double, double>> peer_and_target = {})
{
  AffineConstraints none(dofs);
  none.close();
  const CUDAWrappers::MatrixFree<3, Number> data(dofs, none, QGauss({CellKind::line}, n_points));
  const MatrixFreeOperator A(data, physics);
  DeviceVector<Number> x(A.n(), run.executor), y(A.m(), run.executor);
  x = 1;
  const double seconds = time_repeated(run.executor, [&] { A.vmult(y, x); });
  const double billions = 1e-9 * static_cast<double>(A.m());
  std::map<std::string, double> details{{"GDoF/s", billions / seconds}};
  Baseline baseline = bandwidth_floor(run.executor, 2e9 * billions * sizeof(Number));
  if (peer_and_target && run.executor.is_cuda())
  {
    baseline = {"libCEED on an H100", billions / peer_and_target->first};
    details["target"] = peer_and_target->second;
  }
  run.report(compare(concatenate(name, " q", dofs.get_fe().degree, ' ', n_points, " points"), seconds,
                     baseline, details));
}

void time_products(const Run &run)
{
  const int side = run.executor.is_cuda() ? 216 : 96;
  for (const std::string &kind : run.problems({"straight", "curved", "float", "helmholtz", "elasticity"}))
    for (int degree = 1; degree <= (kind == "helmholtz" || kind == "elasticity" ? 4 : 8); ++degree)
    {
      const int n = (kind == "elasticity" ? 2 * side / 3 : side) / degree;
      const DoFHandler dofs(kind == "curved" ? curved_cube(run, n) : jittered_cube(run, n),
                            FESystem(FE_Q(degree), kind == "elasticity" ? 3 : 1));
      if (kind == "float")
        time_product<float>(run, kind, dofs, degree + 1, physics::laplace<3>());
      else if (kind == "helmholtz")
        time_product<double>(run, kind, dofs, degree + 1, physics::helmholtz<3>(1.0, 1.0));
      else if (kind == "elasticity")
        time_product<double>(run, kind, dofs, degree + 1, physics::elasticity<3>(1.0, 1.0));
      else
        for (const int n_points : {degree + 1, degree + 2})
        {
          require(kind == "straight" || kind == "curved", "there is no matrix-free problem '", kind, "'");
          std::optional<std::pair<double, double>> figures;
          if (const auto found = figures_on_h100.find({degree, n_points}); found != figures_on_h100.end())
            figures = {found->second.first, kind == "curved" ? found->second.first : found->second.second};
          time_product<double>(run, kind, dofs, n_points, physics::laplace<3>(), figures);
        }
    }
}

struct Poisson
{
  Poisson(const Mesh &mesh, int degree) : dofs(mesh, FE_Q(degree)), constraints(dofs)
  {
    VectorTools::interpolate_boundary_values(dofs, BoundaryIds::all(), 0.0, constraints);
    constraints.close();
  }

  DoFHandler dofs;
  AffineConstraints constraints;
};

/// The name is qDEGREE-CELLS, or qDEGREE-CELLS-REFINEMENTS.
void time_solve(const Run &run, const std::string &name)
{
  std::istringstream parts(name);
  char letter = 0, dash = 0;
  int degree = 0, n = 0, refinements = 0;
  require(parts >> letter >> degree >> dash >> n && letter == 'q' &&
              (parts.eof() || parts >> dash >> refinements),
          "'", name, "' is not like q4-92 or q4-23-2");

  MemoryPool &pool = run.executor.memory_pool();
  const auto bytes_before = static_cast<double>(pool.statistics().bytes_in_use);
  pool.reset_peak();
  const Mesh mesh = GridTools::refine_global(jittered_cube(run, n), refinements);
  std::optional<Poisson> problem;
  std::optional<MatrixFreeOperator<double>> A;
  PreconditionMG<double> mg;
  const double setup_seconds = time_best(run.executor, [&] {
    mg = {};
    A.reset();
    problem.emplace(mesh, degree);
    A.emplace(CUDAWrappers::MatrixFree<3>(problem->dofs, problem->constraints), physics::laplace<3>());
    mg.initialize(*A);
  });

  Vector b, x(A->m(), run.executor);
  Assembler(problem->dofs, problem->constraints).assemble(b, {forms::Source<3>{1.0}});
  SolverControl control(100, 1e-8 * b.l2_norm());
  const double seconds = time_best(run.executor, [&] {
    x = 0;
    SolverCG<Vector>(control).solve(*A, x, b, mg);
  });
  const double peak_bytes = static_cast<double>(pool.statistics().peak_bytes_in_use) - bytes_before;

  Vector residual = b;
  residual *= -1;
  A->vmult_add(residual, x);
  const auto unknowns = static_cast<double>(A->m());
  run.report(compare(name, seconds, {"300 M unknowns a second", unknowns / 300e6},
                     {{"unknowns", unknowns},
                      {"steps", control.last_step()},
                      {"set-up/solve", setup_seconds / seconds},
                      {"bytes/unknown", peak_bytes / unknowns},
                      {"residual", residual.l2_norm() / b.l2_norm()}}));
}

const Suite products("matrix-free", "matrix-free products on jittered hexahedra", time_products);

const Suite solves("matrix-free-solve", "Poisson's equation by matrix-free multigrid", [](const Run &run) {
  const std::vector<std::string> on_gpu{"q4-12", "q4-24", "q4-48", "q4-92", "q4-23-2", "q2-128", "q8-32"};
  for (const std::string &name :
       run.problems(run.executor.is_cuda() ? on_gpu : std::vector<std::string>{"q4-12", "q4-24"}))
    time_solve(run, name);
});
} // namespace
} // namespace fela::benchmark
