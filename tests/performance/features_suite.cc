#include "performance/baselines.h"
#include "performance/model_problem.h"

#include <fela/driver/linear_solver.h>
#include <fela/fe/boundary_conditions.h>
#include <fela/fe/grid_tools.h>
#include <fela/fe/vector_tools.h>
#include <fela/io/data_out.h>
#include <fela/io/picture.h>
#include <fela/lac/permutation.h>
#include <fela/multigrid/amg.h>
#include <fela/preconditioners/block_jacobi.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/ilu.h>

#include <unistd.h>

// Finds the features that nobody has tuned. A floor counts each input and result once, so a feature that
// sorts or iterates stays well above it; compare a feature across sizes, and with its neighbours.

namespace fela::benchmark
{
namespace
{
using Vector = DeviceVector<double>;
using Matrix = CUDAWrappers::SparseMatrix<double>;

/// Times the features of one problem.
struct Survey
{
  const Run &run;
  std::string problem;

  void operator()(const std::string &feature, double bytes, const std::function<void()> &work) const
  {
    run.report(compare(concatenate(problem, ' ', feature), time_best(run.executor, work),
                       bandwidth_floor(run.executor, bytes)));
  }
};

double bytes_of(const Matrix &A)
{
  return static_cast<double>(A.csr().pattern->bytes() + A.csr().values.bytes());
}

void time_matrices(const Survey &time, Problem &problem)
{
  const Executor &executor = time.run.executor;
  Matrix A = problem.matrix();
  const CsrMatrix<double> &csr = A.csr();
  const double matrix = bytes_of(A), values = static_cast<double>(csr.values.bytes());
  Vector x = problem.b, y = x;
  time("copy from CSR", 2 * matrix,
       [&] { Matrix(A.m(), A.n(), csr.pattern->row_starts, csr.pattern->columns, csr.values, executor); });
  const Buffer<double> new_values = csr.values.clone();
  time("update_values", 2 * values, [&] { A.update_values(new_values); });
  time("scale", 2 * values, [&] { A *= 1; });
  time("vmult", matrix, [&] { A.vmult(y, x); });
  time("Tvmult", matrix, [&] { A.Tvmult(y, x); });
  time("residual", matrix, [&] { A.residual(y, x, problem.b); });
  time("matrix_norm_square", matrix, [&] { A.matrix_norm_square(x); });
  time("l1_norm", matrix, [&] { A.l1_norm(); });
  time("linfty_norm", values, [&] { A.linfty_norm(); });
  time("frobenius_norm", values, [&] { A.frobenius_norm(); });
  time("is_symmetric", matrix, [&] { A.is_symmetric(); });
  time("diagonal", matrix - values, [&] { A.diagonal(); });
  time("transpose", 2 * matrix, [&] { A.transpose(); });
  std::optional<Permutation> order;
  time("order_for_locality", matrix - values, [&] { order = order_for_locality(*csr.pattern); });
  time("permute", 2 * matrix, [&] { order->apply(csr); });
}

void time_preconditioners(const Survey &time, Problem &problem)
{
  const Matrix A = problem.matrix();
  const double matrix = bytes_of(A), vector = 8.0 * static_cast<double>(A.m());
  Vector y = problem.b;
  const auto set_up_and_apply =
      [&]<typename Preconditioner>(const std::string &name, double bytes, Preconditioner M,
                                   const typename Preconditioner::AdditionalData &data) {
        time(name + " set-up", matrix, [&] {
          M.initialize(A, data);
          M.vmult(y, problem.b);
        });
        time(name, bytes, [&] { M.vmult(y, problem.b); });
      };
  set_up_and_apply("Jacobi", 3 * vector, PreconditionJacobi<Matrix>(), {});
  set_up_and_apply("block Jacobi 3", 5 * vector, PreconditionBlockJacobi<Matrix>(), {3});
  set_up_and_apply("block Jacobi 64", 66 * vector, PreconditionBlockJacobi<Matrix>(), {64});
  set_up_and_apply("Chebyshev 4", 3 * matrix, PreconditionChebyshev<Matrix>(), {4, 30});
  set_up_and_apply("multicolour ILU", matrix, CUDAWrappers::PreconditionILU<double>(),
                   {EliminationOrder::multicolour});
  set_up_and_apply("AMG", 2 * matrix, PreconditionAMG<double>(), {});
}

/// The floor of a solve is taken as 20 passes over the matrix, and that of a set-up as 5.
template <typename Number>
void time_solver(const Survey &time, const std::string &precision, const Problem &problem)
{
  const Executor &executor = time.run.executor;
  const CsrPattern &pattern = *problem.csr.pattern;
  const CUDAWrappers::SparseMatrix<Number> A(pattern.n_rows, pattern.n_rows, pattern.row_starts,
                                             pattern.columns, problem.csr.values, executor);
  const auto matrix = static_cast<double>(pattern.bytes() + A.csr().values.bytes());
  std::optional<LinearSolver<Number>> solver;
  DeviceVector<Number> x(A.m(), executor);
  const auto b = random_vector<Number>(A.m(), executor);
  const auto solve = [&] {
    x = 0;
    solver->solve(x, b);
  };
  time(precision + " set-up and solve", 25 * matrix, [&] {
    solver.emplace(A);
    solve();
  });
  time(precision + " 20 more solves", 400 * matrix, [&] {
    for (int i = 0; i < 20; ++i)
      solve();
  });
}

void time_discretisation(const Survey &time, const ModelProblem &model)
{
  const Mesh &mesh = model.mesh();
  const auto geometry =
      static_cast<double>(mesh.arrays().vertices.bytes() + mesh.arrays().cell_vertices.bytes());
  time("refine_global", 9 * geometry, [&] { GridTools::refine_global(mesh); });
  time("with_second_order", 4 * geometry, [&] { GridTools::with_second_order(mesh); });
  time("transform", 2 * geometry, [&] { GridTools::transform(std::identity(), mesh); });
  time("partition_along_curve", geometry, [&] { GridTools::partition_along_curve(mesh, 8); });

  DoFHandler dofs(mesh, model.element());
  const double vector = 8.0 * static_cast<double>(dofs.n_dofs());
  const double unknowns = 3 * vector + static_cast<double>(dofs.cell_nodes().bytes());
  time("DoFHandler", geometry + unknowns, [&] { dofs = DoFHandler(mesh, model.element()); });

  AffineConstraints fixed(dofs), periodic(dofs);
  time("boundary values", vector, [&] {
    fixed = AffineConstraints(dofs);
    VectorTools::interpolate_boundary_values(dofs, model.fixed_boundary(), 1.0, fixed);
    fixed.close();
  });
  time("periodicity", vector, [&] {
    periodic = AffineConstraints(dofs);
    DoFTools::make_periodicity_constraints(dofs, 0, 1, 0, periodic);
    periodic.close();
  });

  Matrix A;
  Vector u;
  Assembler(dofs, fixed).assemble(A, u, model.terms());
  for (const auto &[name, constraints] : {std::pair{"fixed", &fixed}, {"periodic", &periodic}})
  {
    Assembler assembler(dofs, *constraints);
    time(concatenate(name, " assembly"), bytes_of(A),
         [&] { Assembler(dofs, *constraints).assemble(A, u, model.terms()); });
    time(concatenate(name, " reassembly"), bytes_of(A), [&] { assembler.assemble(A, u, model.terms()); });
    time(concatenate(name, " right-hand side"), geometry + unknowns,
         [&] { assembler.assemble(u, {model.terms().back()}); });
    time(concatenate(name, " distribute"), vector, [&] { constraints->distribute(u); });
  }
  time("compute_norms", geometry + unknowns, [&] { VectorTools::compute_norms(dofs, u); });

  const auto file = std::filesystem::temp_directory_path() / concatenate("fela-benchmark-", getpid());
  time("write_vtu", geometry + vector, [&] {
    DataOut out(mesh);
    out.add_data_vector(dofs, u, "u");
    out.write_vtu(file);
  });
  time("write_sparsity_picture", bytes_of(A) / 3, [&] { write_sparsity_picture(file, *A.csr().pattern); });
  std::filesystem::remove(file);
}

void time_features(const Run &run)
{
  for (const std::string &name : run.problems(
           {"poisson-q1-6", "poisson-q1-24", run.executor.is_cuda() ? "poisson-q1-110" : "poisson-q1-50"}))
  {
    const Survey time{run, name};
    const ModelProblem model(name, run.seed, run.executor);
    Problem problem = model.system();
    time_matrices(time, problem);
    time_preconditioners(time, problem);
    time_solver<double>(time, "double", problem);
    time_solver<float>(time, "float", problem);
    time_discretisation(time, model);
  }
}

const Suite suite("features", "one call of each feature, beside the time that its bytes need", time_features);
} // namespace
} // namespace fela::benchmark
